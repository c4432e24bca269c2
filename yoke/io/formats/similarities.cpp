#include <algorithm>
#include <cmath>

#include <yoke/io/formats/column_names.hpp>
#include <yoke/io/formats/similarities.hpp>

namespace yoke::io::detail {
namespace {

/// The columns of `-outfmt 6` and 7, which DIAMOND and MMseqs2 write too: two ids, the identity,
/// seven counts and positions, the E-value and the bit score. Any others follow those.
bool is_blast_hit(const HeadRow& row) {
  constexpr std::size_t width = 12;
  return row.fields.size() >= width &&
         std::all_of(row.fields.begin() + 3, row.fields.begin() + 10, is_plain_integer) &&
         is_number(row[2]) && is_number(row[10]) && is_number(row[11]);
}

bool is_e_value_name(std::string_view name) {
  return is_one_of(lower_case(name), {"evalue", "e-value", "e_value", "e.value"});
}

/// Whether a header has two ids and then a value, which only times may follow.
bool names_triples(std::span<const HeadRow> rows) {
  if (rows.size() < 2 || rows[0].fields.size() < 3 || rows[0].has_number()) return false;
  const ColumnNames& names = rows[0].fields;
  const auto is_measure = [](std::string_view name) {
    return name.empty() || is_weight_name(name) || is_time_name(name);
  };
  const std::vector<ColumnPair> ends = likely_ends(names);
  return (ends.empty() || ends == std::vector{ColumnPair(0, 1)}) && !is_measure(names[0]) &&
         !is_measure(names[1]) && !is_time_name(names[2]) && !is_vertex_name(names[2]) &&
         std::all_of(names.begin() + 3, names.end(), [](auto& name) { return is_time_name(name); });
}

}  // namespace

ReadGraphOptions with_implied_columns(const Text& text, const TableHead& head,
                                      ReadGraphOptions options) {
  if (!options.columns.empty()) return options;
  const std::span<const HeadRow> rows = head.rows();
  if (options.triples && names_triples(rows)) {
    options.columns = {"1", "2", "3"};
    if (options.similarity == Similarity::automatic && is_e_value_name(rows[0][2])) {
      options.similarity = Similarity::e_value;
    }
  }
  if (options.similarity == Similarity::none || !options.columns.empty()) return options;
  const bool has_header =
      rows.size() > 1 && !rows.front().has_number() && is_e_value_name(rows.front()[10]);
  if (rows.empty() || !is_blast_hit(rows[has_header ? 1 : 0])) {
    if (options.similarity != Similarity::bit_score) return options;
    throw InputError(text.name(),
                     "does not have the 12 columns of BLAST's table, so it has no bit scores; "
                     "choose the ids and the score with --columns");
  }
  if (options.similarity == Similarity::automatic) options.similarity = Similarity::e_value;
  options.columns = {"1", "2", options.similarity == Similarity::e_value ? "11" : "12"};
  options.header = options.header.value_or(has_header);
  if (options.comments == Handling::refuse) options.comments = Handling::drop;
  return options;
}

void settle_similarities(const Text& text, Similarity kind, Coo& entries) {
  double* const values = entries.values.data();
  const ReaderGroup& readers = text.readers();
  if (kind == Similarity::automatic) {
    const auto is_tiny = [=](std::size_t i) { return values[i] > 0 && values[i] < 1e-10; };
    const Offset tiny = readers->sum(sum_over(text.host(), entries.values.size(), is_tiny));
    if (4 * tiny <= readers->sum(entries.values.size())) return;
    throw InputError(text.name(),
                     "many weights are below 1e-10, as E-values are, of which the least are the "
                     "best; give --weights evalue, or --weights similarity if more is better");
  }
  if (kind != Similarity::e_value) return;
  if (!readers->any(!entries.values.empty()) && readers->any(!entries.row_of.empty())) {
    throw InputError(text.name(), "has no column of E-values; choose one with --columns");
  }
  // BLAST writes 0 for the smallest, so they need a ceiling. This is the one in mcl's protocols.
  constexpr double ceiling = 200;
  for_each_index(text.host(), entries.values.size(), [=](std::size_t i) {
    values[i] = values[i] >= 1 ? 0 : std::min(-std::log10(values[i]), ceiling);
  });
}

}  // namespace yoke::io::detail
