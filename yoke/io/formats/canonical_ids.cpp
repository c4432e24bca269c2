// One id may have several spellings. Data frames and NumPy write a column of integers as
// floating-point numbers, R writes 100000 as 1e+05, and macOS writes an accent apart from its
// letter.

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
  if (ids.size() > 0 && !parse_whole(ids.text(0))) return std::nullopt;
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
  const ReaderGroup& readers = text.readers();
  if (!readers->any(!parsed.ids.are_integers())) return;
  const auto values = values_of(parsed.ids, host);
  if (readers->any(!values) || !values) return;

  std::string own_odd;
  for (Index vertex = 0; own_odd.empty() && vertex < parsed.ids.size(); ++vertex) {
    if (!is_plain_integer(parsed.ids.text(vertex))) own_odd = parsed.ids.text(vertex);
  }
  std::vector<std::string> odd = readers->all_to_all_v(std::vector(readers->size(), own_odd));
  std::erase(odd, "");
  const std::string first_odd = std::ranges::min(odd);
  parsed.warnings.push_back(fmt::format("{}: every id is a whole number, so {} is read as {}",
                                        text.name(), shown(first_odd),
                                        parse_whole(first_odd).value_or(0)));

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

bool has_uncomposed_id(const VertexIds& ids, const Device& host) {
  const auto is_uncomposed = [&](std::size_t vertex) {
    const std::string id = ids.text(static_cast<Index>(vertex));
    return composed(id) != id;
  };
  return !ids.are_integers() && sum_over(host, ids.size(), is_uncomposed) > 0;
}

Buffer<Index> chosen_forms(const VertexIds& ids, const Device& host) {
  Buffer<Index> chosen(host, ids.size());
  const Index undecided = ids.size();
  for_each_index(host, ids.size(), [&](std::size_t i) {
    const auto vertex = static_cast<Index>(i);
    const std::string id = ids.text(vertex);
    const std::string form = composed(id);
    chosen.data()[vertex] = form == id ? vertex : ids.find(form).value_or(undecided);
  });
  std::unordered_map<std::string, Index> first_of_form;
  for (Index vertex = 0; vertex < ids.size(); ++vertex) {
    if (chosen.data()[vertex] != undecided) continue;
    chosen.data()[vertex] = first_of_form.emplace(composed(ids.text(vertex)), vertex).first->second;
  }
  return chosen;
}

void merge_unicode_forms(const Device& host, ParsedEntries& parsed) {
  const VertexIds& ids = parsed.ids;
  if (!has_uncomposed_id(ids, host)) return;
  Buffer<Index> same_as = chosen_forms(ids, host);
  Buffer<Index> kept(host, ids.size());
  Buffer<Index> renamed(host, ids.size());
  Index count = 0;
  for (Index vertex = 0; vertex < ids.size(); ++vertex) {
    if (same_as.data()[vertex] != vertex) continue;
    renamed.data()[vertex] = count;
    kept.data()[count++] = vertex;
  }
  if (count == ids.size()) return;
  for (Index& vertex : same_as.span()) vertex = renamed.data()[vertex];
  rename_vertices(same_as.span(), ids.subset(kept.span().first(count), host), host, parsed);
}

}  // namespace yoke::io::detail
