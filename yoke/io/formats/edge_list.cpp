// Edge lists: SNAP, KONECT, Graphalytics, CSV and TSV. Each row is one edge.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/edge_columns.hpp>
#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/text/plain_entry.hpp>

namespace yoke::io::detail {
namespace {

class EdgeReader {
 public:
  EdgeReader(const EdgeColumns& columns, const IdKeys& keys, const ReadGraphOptions& options)
      : columns_(columns),
        keys_(keys),
        weights_(options.weights),
        is_chosen_(!options.columns.empty()),
        has_sure_header_(names_both_ends(columns.names)) {}

  void read(Rows& rows, EntrySink<Key>& sink) const {
    const bool is_in_order =
        columns_.source == 0 && columns_.target == 1 && columns_.weight.value_or(2) == 2;
    if (!is_in_order) {
      while (rows.next()) read_row(rows, sink);
      return;
    }
    const std::size_t used = columns_.weight ? 3 : 2;
    const PlainForm form{.has_value = columns_.weight.has_value(),
                         .least_value = least_weight(weights_),
                         .unused_fields = std::max(columns_.width, used) - used};
    const auto add = [&](Key from, Key to, double weight) { sink.add(from, to, weight); };
    for_each_entry(rows, form, add, [&] { read_row(rows, sink); });
  }

 private:
  void read_row(const Rows& rows, EntrySink<Key>& sink) const {
    const Field source = rows.required(columns_.source, "source");
    const Field target = rows.required(columns_.target, "target");
    // Files that were joined end to end repeat their header.
    if (has_sure_header_ && source.raw == columns_.names[columns_.source] &&
        target.raw == columns_.names[columns_.target]) {
      return;
    }
    if (!is_chosen_ && (rows[2].raw.starts_with("{'") || rows[2].raw == "{}") &&
        columns_.names.empty()) {
      rows.fail(
          "this row ends in NetworkX's attributes; save the graph with write_weighted_edgelist, or "
          "give --columns 1,2 to do without them");
    }
    check_width(rows);
    sink.add(keys_.key(rows, source), keys_.key(rows, target), columns_.weight ? weight(rows) : 1);
  }

  /// A row of another width has its fields in other columns, unless it only leaves the last empty.
  void check_width(const Rows& rows) const {
    if (rows.size() == columns_.width) return;
    const bool has_header = !columns_.names.empty();
    const bool by_blanks = rows.dialect().separator == Dialect::blanks;
    if (!has_header && (is_chosen_ || (columns_.weight && !by_blanks))) return;
    if (rows.size() < columns_.width && !by_blanks) return;
    if (columns_.weight) std::ignore = rows.required(*columns_.weight, "weight");
    rows.fail(fmt::format("this row has {} fields, but the {} has {}; {}", rows.size(),
                          has_header ? "header" : "first row", columns_.width,
                          has_header ? "put quotes around a field that holds the separator"
                                     : "choose --columns, or give --format adjacency if the rows "
                                       "are lists of neighbours"));
  }

  [[nodiscard]] double weight(const Rows& rows) const {
    const std::string_view field = rows[*columns_.weight].raw;
    if (columns_.names.empty() && !is_chosen_ && !field.empty() && !is_number(field) &&
        (!is_digit(field.front()) || field.find_first_of("-/:") != std::string_view::npos)) {
      rows.fail(
          fmt::format("the weight {} is not a number; if this column is not a weight, give "
                      "--columns 1,2",
                      shown(field)));
    }
    return weight_at(rows, *columns_.weight, weights_);
  }

  const EdgeColumns& columns_;
  const IdKeys& keys_;
  Weights weights_;
  bool is_chosen_;
  bool has_sure_header_;
};

/// SNAP's files declare "# Nodes: 7115 Edges: 103689". One with fewer edges is refused if it stops
/// within a line; if it stops after one, it may be a sample that someone took on purpose.
void check_declared_edges(const Text& text, const TableHead& head, Listing& listing) {
  for (const std::string_view comment : head.comments()) {
    const auto words = split_words(comment);
    if (words.size() != 4 || words[0] != "Nodes:" || words[2] != "Edges:") continue;
    const Offset declared = parse_unsigned(words[3]).value_or(0);
    if (listing.listed >= declared) return;
    const std::string cause = fmt::format(
        "the file ends after {} of the {} edges that its header declares; it seems to be cut off",
        listing.listed, declared);
    if (!text.ends_cleanly()) text.fail_at_end(cause);
    listing.warnings.push_back(text.note_at_end(cause));
  }
}

/// Whether the first row is `VERTICES EDGES`, or Matrix Market's `ROWS COLUMNS ENTRIES`.
bool counts_the_rest(const HeadRow& first, const Listing& listing) {
  constexpr Offset fewest_beyond_chance = 5;
  const Offset vertices = parse_unsigned(first[0]).value_or(0);
  const Offset edges =
      parse_unsigned(first[first[0] == first[1] ? first.fields.size() - 1 : 1]).value_or(0);
  return edges >= fewest_beyond_chance && edges + 1 == listing.listed &&
         vertices + 2 >= listing.ids.size();
}

/// Whether no other edge has either of the first row's ids, as none would have a header's names.
bool stands_apart(const Text& text, const HeadRow& first, const EdgeColumns& columns,
                  const Listing& listing) {
  if (listing.listed < 3 || is_number(first[columns.source])) return false;
  const Index source = listing.ids.find(first[columns.source]).value_or(0);
  const Index target = listing.ids.find(first[columns.target]).value_or(0);
  const Index* const from = listing.entries.row_of.data();
  const Index* const to = listing.entries.column_of.data();
  const auto touches = [=](std::size_t i) {
    return from[i] == source || from[i] == target || to[i] == source || to[i] == target;
  };
  return text.team().sum(sum_over(text.host(), listing.entries.row_of.size(), touches)) == 1;
}

void doubt_first_edge(const Text& text, const HeadRow& first, const EdgeColumns& columns,
                      Listing& listing) {
  const char* doubt = nullptr;
  if (counts_the_rest(first, listing)) doubt = "it could be the counts of vertices and edges";
  if (stands_apart(text, first, columns, listing)) doubt = "no other edge has either of its ids";
  if (doubt == nullptr) return;
  listing.warnings.push_back(text.note(
      first.start,
      fmt::format("this row is read as an edge, though {}; --header yes or no settles it", doubt)));
}

}  // namespace

Listing read_edge_list(const Text& text, const ReadGraphOptions& options) {
  TableHead head(text);
  const EdgeColumns columns = find_edge_columns(text, head, options);
  const NamedGraph graph(text, head.dialect(), options.vertices);
  const EdgeReader reader(columns, graph.keys(), options);
  const Chunks chunks(text, text.chunks(head.body(), true), count_lines);
  const bool keep_values = columns.weight && options.weights != Weights::ignore;
  Listing listing =
      graph.finish(collect_entries<Key>(text, chunks, keep_values, [&](std::size_t i, auto& sink) {
        Rows rows(text, chunks.parts[i], head.dialect());
        reader.read(rows, sink);
      }));
  listing.warnings.insert(listing.warnings.begin(), columns.warnings.begin(),
                          columns.warnings.end());
  if (!options.header && columns.names.empty() && !head.rows().empty()) {
    doubt_first_edge(text, head.rows().front(), columns, listing);
  }
  check_declared_edges(text, head, listing);
  return listing;
}

}  // namespace yoke::io::detail
