// Edge lists: SNAP, KONECT, Graphalytics, NetworkX, Gephi, CSV and TSV. Each row is one edge.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/attributes.hpp>
#include <yoke/io/formats/edge_layout.hpp>
#include <yoke/io/formats/edge_list.hpp>
#include <yoke/io/formats/named_graph.hpp>
#include <yoke/io/formats/similarities.hpp>
#include <yoke/io/text/marked_lines.hpp>
#include <yoke/io/text/plain_entry.hpp>

namespace yoke::io::detail {
namespace {

bool is_total_label(std::string_view cell) {
  constexpr std::size_t longest = 12;
  if (cell.empty() || cell.size() > longest || !contains("tTgGsS", cell.front())) return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return is_one_of(lower_case(cell), {"total", "totals", "grand total", "subtotal", "sum"});
}

class EdgeReader {
 public:
  EdgeReader(const Text& text, const TableHead& head, const EdgeLayout& layout, const IdKeys& keys,
             const ReadGraphOptions& options)
      : text_(text),
        dialect_(head.dialect()),
        layout_(layout),
        columns_(layout.columns),
        keys_(keys),
        options_(options),
        marked_(text, head,
                {.width = layout.width,
                 .first_id = std::min(columns_.source, columns_.target),
                 .last_id = std::max(columns_.source, columns_.target),
                 .number = layout.weight_key ? std::nullopt : columns_.weight,
                 .has_header = !layout.names.empty()},
                options.comments) {}

  [[nodiscard]] std::string_view body() const { return marked_.body(); }

  /// How many rows there are, or with `both_ways`, how many of them say that they hold both ways.
  [[nodiscard]] Offset count(std::string_view chunk, bool both_ways) const {
    Offset found = 0;
    for (Rows rows = rows_of(chunk); rows.next();) {
      if (!repeats_header(rows) && (!both_ways || says_both_ways(rows))) ++found;
    }
    return found;
  }

  /// With `is_mixed`, a row that holds both ways gives two entries.
  void read(std::string_view chunk, bool is_mixed, EntrySink<Key>& sink) const {
    Rows rows = rows_of(chunk);
    const bool is_plain = columns_.source == 0 && columns_.target == 1 &&
                          columns_.weight.value_or(2) == 2 && !is_mixed && !dialect_.dictionaries;
    if (!is_plain) {
      while (rows.next()) read_row(rows, is_mixed, sink);
      return;
    }
    const std::size_t used = columns_.weight ? 3 : 2;
    const PlainForm form{.has_value = columns_.weight.has_value(),
                         .least_value = least_weight(options_.weights),
                         .unused_fields = std::max(layout_.width, used) - used};
    const auto add = [&](Key from, Key to, double weight) { sink.add(from, to, weight); };
    for_each_entry(rows, form, add, [&] { read_row(rows, false, sink); });
  }

 private:
  [[nodiscard]] Rows rows_of(std::string_view chunk) const {
    return {text_, chunk, dialect_, marked_.test()};
  }

  void read_row(const Rows& rows, bool is_mixed, EntrySink<Key>& sink) const {
    if (repeats_header(rows)) return;
    if (!options_.literal_ids) refuse_total(rows);
    const Field source = rows.required(columns_.source, "source");
    const Field target = rows.required(columns_.target, "target");
    check_width(rows);
    const Key from = keys_.key(rows, source);
    const Key to = keys_.key(rows, target);
    const double value = columns_.weight ? weight(rows) : 1;
    sink.add(from, to, value);
    if (is_mixed && says_both_ways(rows) && !keys_.same_id(from, to)) sink.add(to, from, value);
  }

  /// Files that were joined end to end repeat their header, which may be marked as a comment.
  [[nodiscard]] bool repeats_header(const Rows& rows) const {
    const auto has_name = [&](std::size_t column) {
      std::string_view cell = rows[column].raw;
      if (cell == layout_.names[column]) return true;
      return column == 0 && is_comment(cell, dialect_) && trim(cell.substr(1)) == layout_.names[0];
    };
    return !layout_.names.empty() && has_name(columns_.target) && has_name(columns_.source);
  }

  /// A spreadsheet's row of totals has a label first. Among text ids, it is the last row.
  void refuse_total(const Rows& rows) const {
    if (!is_total_label(rows[0].raw)) return;
    const std::string_view below = text_.from(rows.rest().data());
    const bool is_last = below.find_first_not_of(" \t\r\n,;") == std::string_view::npos;
    if (!is_last && !marked_.ids_are_numbers() && !is_total_label(rows[1].raw)) return;
    rows.fail(
        fmt::format("the row {} seems to sum up the others; remove it, or give --literal-ids "
                    "if it is an edge",
                    shown(rows[0].raw)));
  }

  [[nodiscard]] bool says_both_ways(const Rows& rows) const {
    const std::string_view cell = rows[*columns_.direction].raw;
    if (const auto both_ways = holds_both_ways(cell)) return *both_ways;
    if (!options_.literal_ids) refuse_total(rows);
    rows.fail(
        fmt::format("{} says neither that this edge is directed nor that it is undirected; "
                    "--directed or --undirected decides for all edges",
                    shown(cell)));
  }

  /// A row of another width has its fields in other columns, unless it only leaves the last empty.
  void check_width(const Rows& rows) const {
    if (rows.size() == layout_.width) return;
    if (dialect_.dictionaries && layout_.names.empty()) {
      rows.fail(
          "this row is not `source target {attributes}`; if ids hold blanks, give NetworkX a "
          "tab for its delimiter");
    }
    const bool has_header = !layout_.names.empty();
    const bool by_blanks = dialect_.separator == Dialect::blanks;
    if (!has_header && !options_.columns.empty()) return;
    if (rows.size() < layout_.width && !by_blanks) return;
    if (columns_.weight) std::ignore = rows.required(*columns_.weight, "weight");
    rows.fail(fmt::format(
        "this row has {} fields, but the {} has {}; {}", rows.size(),
        has_header ? "header" : "first row", layout_.width,
        has_header ? "put quotes around a field that holds the separator"
                   : "choose --columns, give --header yes if the first row is no edge, or "
                     "give --format adjacency if the rows are lists of neighbours"));
  }

  [[nodiscard]] double weight(const Rows& rows) const {
    const std::string_view field = rows[*columns_.weight].raw;
    if (layout_.weight_key) return weight_among_attributes(rows, field);
    if (layout_.names.empty() && options_.columns.empty() && !field.empty() && !is_number(field) &&
        (!is_digit(field.front()) || field.find_first_of("-/:") != std::string_view::npos)) {
      rows.fail(
          fmt::format("the weight {} is not a number; if this column is not a weight, give "
                      "--columns 1,2, or --format sif if the middle one is a relation",
                      shown(field)));
    }
    return weight_at(rows, *columns_.weight, options_.weights);
  }

  /// As in NetworkX, an edge without the attribute weighs 1.
  [[nodiscard]] double weight_among_attributes(const Rows& rows, std::string_view field) const {
    const auto attributes = parse_attributes(field);
    if (!attributes)
      rows.fail(fmt::format("{} is not a whole dictionary of attributes", shown(field)));
    const auto found = std::ranges::find(*attributes, *layout_.weight_key, &Attribute::key);
    if (found == attributes->end()) return 1;
    Rows value(text_, found->value, {.separator = '\n', .comment_marks = ""});
    if (!value.next()) rows.fail("the weight is missing");
    return weight_at(value, 0, options_.weights);
  }

  const Text& text_;
  Dialect dialect_;
  const EdgeLayout& layout_;
  const EdgeColumns& columns_;
  const IdKeys& keys_;
  const ReadGraphOptions& options_;
  MarkedLines marked_;
};

/// A file with fewer edges than it declares is refused if it stops within a line. If it stops after
/// one, it is a sample that someone took on purpose.
void check_declared_edges(const Text& text, Offset declared, ParsedEntries& parsed) {
  if (parsed.listed >= declared) return;
  const std::string cause = fmt::format(
      "the file ends after {} of the {} edges that its header declares; it seems to be cut off",
      parsed.listed, declared);
  if (!text.ends_cleanly()) text.fail_at_end(cause);
  parsed.warnings.push_back(text.note_at_end(cause));
}

void drop_unit_weights(Coo& entries, const ReaderGroup& readers) {
  const double* const values = entries.values.data();
  const auto is_other = [=](std::size_t i) { return values[i] != 1; };
  if (!readers->any(sum_over(readers.host(), entries.values.size(), is_other) > 0))
    entries.values = {};
}

}  // namespace

ParsedEntries read_edge_list(const Text& text, const ReadGraphOptions& given,
                             EdgeListNotes& notes) {
  TableHead head(text, Dialect::blanks, {}, given.quotes);
  const ReadGraphOptions options = with_implied_columns(text, head, given);
  EdgeLayout layout = find_edge_layout(text, head, options);
  if (options.directed || options.undirected) layout.columns.direction.reset();
  notes = {layout.declared.bipartite, layout.columns.weight_error};
  const NamedGraph graph(text, head.dialect(), options);
  const EdgeReader reader(text, head, layout, graph.keys(), options);
  const std::vector<std::string_view> parts = text.chunks(reader.body(), head.dialect().quotes);

  const auto rows_in_all = [&](bool both_ways) {
    if (!layout.columns.direction) return Offset{0};
    return Chunks(text, parts, [&](auto chunk) { return reader.count(chunk, both_ways); })
        .in_group.total;
  };
  const Offset two_way_rows = rows_in_all(true);
  const Offset rows = two_way_rows > 0 ? rows_in_all(false) : 0;
  const bool is_mixed = two_way_rows < rows;

  const Chunks chunks(text, parts,
                      [&](auto chunk) { return count_lines(chunk) * (is_mixed ? 2 : 1); });
  const bool keep_values = layout.columns.weight && options.weights != Weights::ignore;
  ParsedEntries parsed =
      graph.finish(collect_entries<Key>(text, chunks, keep_values, [&](std::size_t i, auto& sink) {
        reader.read(parts[i], is_mixed, sink);
      }));
  if (is_mixed) {
    parsed.listed = rows;
  } else if (two_way_rows > 0 || layout.declared.undirected) {
    parsed.mirroring = Mirroring::one_way;
  }
  if (layout.weight_key) drop_unit_weights(parsed.entries, text.readers());
  settle_similarities(text, options.similarity, parsed.entries);
  parsed.warnings.insert(parsed.warnings.begin(), layout.warnings.begin(), layout.warnings.end());
  // A file that declares its number of edges has said where they start.
  if (!options.header && layout.names.empty() && !layout.declared.is_konect &&
      layout.declared.edges != parsed.listed) {
    refuse_possible_header(text, head, {layout.columns.source, layout.columns.target}, parsed);
  }
  check_declared_edges(text, layout.declared.edges.value_or(0), parsed);
  return parsed;
}

}  // namespace yoke::io::detail
