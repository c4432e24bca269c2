// Data frames and NumPy write a column of integers as floating-point numbers, and R writes 100000
// as 1e+05. Every part of a team has all the ids, so each comes to the same result by itself.

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/whole_ids.hpp>

namespace yoke::io::detail {
namespace {

/// Each vertex's id as a number, if all have one.
std::optional<Buffer<std::int64_t>> values_of(const VertexIds& ids, const Device& host) {
  if (!parse_whole(ids.text(0))) return std::nullopt;
  Buffer<std::int64_t> values(host, ids.size());
  for (Index vertex = 0; vertex < ids.size(); ++vertex) {
    const auto value = parse_whole(ids.text(vertex));
    if (!value) return std::nullopt;
    values.data()[vertex] = *value;
  }
  return values;
}

VertexIds ids_with(std::span<const std::int64_t> ascending, const Device& host) {
  Buffer<Offset> starts(host, ascending.size() + 1, 0);
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    starts.data()[i + 1] = starts.data()[i] + fmt::format_int(ascending[i]).size();
  }
  Buffer<char> characters(host, starts.span().back());
  for_each_index(host, ascending.size(), [&](std::size_t i) {
    const fmt::format_int digits(ascending[i]);
    std::copy_n(digits.data(), digits.size(), characters.data() + starts.data()[i]);
  });
  return VertexIds::listed(std::move(characters), std::move(starts), VertexIds::Order::numeric);
}

}  // namespace

void respell_whole_ids(const Text& text, Listing& listing) {
  const Device& host = text.host();
  if (listing.ids.are_integers()) return;
  const auto values = values_of(listing.ids, host);
  if (!values) return;

  Index odd = 0;
  while (is_plain_integer(listing.ids.text(odd))) ++odd;
  listing.warnings.push_back(fmt::format("{}: every id is a whole number, so {} is read as {}",
                                         text.name(), shown(listing.ids.text(odd)),
                                         values->get(odd)));

  Buffer<std::int64_t> distinct = values->copy_to(host);
  std::ranges::sort(distinct.span());
  distinct.resize(distinct.size() - std::ranges::unique(distinct.span()).size());
  const std::span<const std::int64_t> ascending = distinct.span();
  Buffer<Index> renamed(host, values->size());
  for_each_index(host, renamed.size(), [&](std::size_t vertex) {
    const auto place = std::ranges::lower_bound(ascending, values->data()[vertex]);
    renamed.data()[vertex] = static_cast<Index>(place - ascending.begin());
  });

  Coo& entries = listing.entries;
  for (const std::span<Index> ends : {entries.row_of.span(), entries.column_of.span()}) {
    for_each_index(host, ends.size(), [&](std::size_t i) { ends[i] = renamed.data()[ends[i]]; });
  }
  listing.ids = ids_with(ascending, host);
  entries.rows = entries.cols = listing.ids.size();
}

}  // namespace yoke::io::detail
