// One id may have several spellings. Data frames and NumPy write a column of integers as
// floating-point numbers, R writes 100000 as 1e+05, and macOS writes an accent apart from its
// letter. Every part of a reader group has all the ids, so each comes to the same result by itself.

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/canonical_ids.hpp>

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

void rename_vertices(std::span<const Index> renamed, VertexIds ids, const Device& host,
                     ParsedEntries& parsed) {
  Coo& entries = parsed.entries;
  for (const std::span<Index> ends : {entries.row_of.span(), entries.column_of.span()}) {
    for_each_index(host, ends.size(), [=](std::size_t i) { ends[i] = renamed[ends[i]]; });
  }
  parsed.ids = std::move(ids);
  entries.rows = entries.cols = parsed.ids.size();
}

void canonicalise_whole_ids(const Text& text, ParsedEntries& parsed) {
  const Device& host = text.host();
  if (parsed.ids.are_integers()) return;
  const auto values = values_of(parsed.ids, host);
  if (!values) return;

  Index odd = 0;
  while (is_plain_integer(parsed.ids.text(odd))) ++odd;
  parsed.warnings.push_back(fmt::format("{}: every id is a whole number, so {} is read as {}",
                                        text.name(), shown(parsed.ids.text(odd)),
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
  rename_vertices(renamed.span(), ids_with(ascending, host), host, parsed);
}

void merge_unicode_forms(const Device& host, ParsedEntries& parsed) {
  const VertexIds& ids = parsed.ids;
  if (ids.are_integers()) return;
  Buffer<bool> is_composed(host, ids.size());
  const Offset others = sum_over(host, ids.size(), [&](std::size_t vertex) {
    const std::string id = ids.text(static_cast<Index>(vertex));
    is_composed.data()[vertex] = composed(id) == id;
    return !is_composed.data()[vertex];
  });
  if (others == 0) return;

  Buffer<Index> same_as(host, ids.size());
  Buffer<Index> kept(host, ids.size());
  Buffer<Index> renamed(host, ids.size());
  std::unordered_map<std::string, Index> first_of_form;
  Index count = 0;
  for (Index vertex = 0; vertex < ids.size(); ++vertex) {
    Index same = vertex;
    if (!is_composed.data()[vertex]) {
      const std::string form = composed(ids.text(vertex));
      const auto found = ids.find(form);
      same = found ? *found : first_of_form.emplace(form, vertex).first->second;
    }
    same_as.data()[vertex] = same;
    if (same != vertex) continue;
    renamed.data()[vertex] = count;
    kept.data()[count++] = vertex;
  }
  if (count == ids.size()) return;
  for (Index& vertex : same_as.span()) vertex = renamed.data()[vertex];
  rename_vertices(same_as.span(), ids.subset(kept.span().first(count), host), host, parsed);
}

}  // namespace yoke::io::detail
