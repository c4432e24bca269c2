#include <algorithm>
#include <chrono>
#include <utility>

#include <yoke/core/row_sharing.hpp>
#include <yoke/io/compression.hpp>
#include <yoke/io/formats/detect.hpp>
#include <yoke/io/formats/listing.hpp>
#include <yoke/io/formats/teamwork.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/io/parts.hpp>

namespace yoke::io {
namespace {

using detail::Listing;
using detail::Shape;
using detail::Sides;
using detail::Team;

/// An option that would do nothing is refused, lest its user believe that it did.
void check_options_apply(const std::string& file, GraphFormat format,
                         const ReadGraphOptions& options) {
  if (format == GraphFormat::edge_list) return;
  if (!options.columns.empty())
    throw InputError(file, "is not an edge list, so it has no --columns");
  if (format != GraphFormat::adjacency && !options.vertices.empty()) {
    throw InputError(file, "declares its own vertices; --vertices is for edge and neighbour lists");
  }
}

Listing read_text(const detail::Text& text, GraphFormat format, const ReadGraphOptions& options) {
  check_options_apply(text.name(), format, options);
  switch (format) {
    case GraphFormat::matrix_market:
      return detail::read_matrix_market(text, Shape::square, options.weights);
    case GraphFormat::dimacs:
      return detail::read_dimacs(text, options.weights);
    case GraphFormat::metis:
      return detail::read_metis(text, options.weights);
    case GraphFormat::adjacency:
      return detail::read_adjacency(text, options);
    default:
      return detail::read_edge_list(text, options);
  }
}

Listing list_edges(const std::filesystem::path& path, const Team& team,
                   const ReadGraphOptions& options) {
  detail::Bytes bytes(path, team.host());
  const std::string extension = detail::extension_of(path);
  GraphFormat format = options.format;
  if (format == GraphFormat::npz ||
      (format == GraphFormat::automatic && (detail::is_zip(bytes) || extension == ".npz"))) {
    check_options_apply(bytes.name(), GraphFormat::npz, options);
    Listing listing = detail::read_npz(bytes, Shape::square, options.weights);
    // The format has no way to declare symmetry, so the entries must show it.
    if (detail::lists_both_ways(listing.entries, team)) listing.sides = Sides::both_ways;
    return listing;
  }
  const detail::Text text(std::move(bytes), options.progress, team);
  std::vector<std::string> guesses;
  if (format == GraphFormat::automatic)
    format = detail::detect_format(text, extension, options, guesses);
  Listing listing = read_text(text, format, options);
  listing.warnings.insert(listing.warnings.begin(), guesses.begin(), guesses.end());
  return listing;
}

bool lists_loops(const Coo& entries, const Team& team) {
  const Index* const rows = entries.row_of.data();
  const Index* const columns = entries.column_of.data();
  return team.any(detail::sum_over(team.host(), entries.row_of.size(),
                                   [=](std::size_t i) { return rows[i] == columns[i]; }) > 0);
}

Offset count_loops(const RowBlock<double>& arcs, const Team& team) {
  const Offset* const starts = arcs.rows.offsets.data();
  const Index* const columns = arcs.rows.columns.data();
  const Index first = arcs.starts[team.rank()];
  return team.sum(detail::sum_over(team.host(), arcs.rows.rows, [=](std::size_t row) {
    return std::binary_search(columns + starts[row], columns + starts[row + 1], first + row);
  }));
}

/// Sums of the same weights in two orders can differ in the last bit; this makes them agree.
RowBlock<double> made_symmetric(RowBlock<double> arcs, const Team& team) {
  Csr<double>& own = arcs.rows;
  return team.compress({own.cols, own.cols, yoke::detail::rows_of_entries(arcs, team.rank()),
                        std::move(own.columns), std::move(own.values)},
                       {Repeats::min, true});
}

void sort_into_arcs(Coo entries, Sides sides, Repeats repeats, const Team& team,
                    GraphShare& graph) {
  const Offset listed = team.sum(entries.row_of.size());
  const bool mirror = sides == Sides::one_way;
  const bool has_loops = mirror && lists_loops(entries, team);
  const bool sums_weights = repeats == Repeats::sum && team.any(!entries.values.empty());
  graph.arcs = team.compress(std::move(entries), {repeats, mirror});
  graph.all_arcs = team.sum(graph.arcs.rows.entries());
  graph.weighted = team.any(!graph.arcs.rows.values.empty());
  const Offset loops = has_loops ? count_loops(graph.arcs, team) : 0;
  graph.file.merged_edges = listed - (mirror ? (graph.all_arcs + loops) / 2 : graph.all_arcs);
  if (sides == Sides::both_ways && sums_weights && graph.file.merged_edges > 0) {
    graph.arcs = made_symmetric(std::move(graph.arcs), team);
  }
}

}  // namespace

GraphShare detail::read_graph_part(const std::filesystem::path& path, const Team& team,
                                   const ReadGraphOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Listing listing = list_together(
      path, team, [&](const Team& readers) { return list_edges(path, readers, options); });
  const std::chrono::duration<double> parsing = std::chrono::steady_clock::now() - start;

  const bool ignores_weights = options.weights == Weights::ignore;
  if (ignores_weights) listing.entries.values = {};
  if (options.undirected && listing.sides == Sides::directed) listing.sides = Sides::one_way;
  // Mirroring a file that has both directions already would count every edge twice.
  if (listing.sides == Sides::one_way && lists_both_ways(listing.entries, team)) {
    listing.sides = Sides::both_ways;
  }

  GraphShare graph{.file = {.directed = listing.sides == Sides::directed,
                            .ids = std::move(listing.ids),
                            .listed_edges = listing.listed,
                            .parse_seconds = parsing.count(),
                            .warnings = std::move(listing.warnings)}};
  sort_into_arcs(std::move(listing.entries), listing.sides,
                 ignores_weights ? Repeats::min : options.repeats, team, graph);
  return graph;
}

GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options) {
  GraphShare whole = detail::read_graph_part(path, host, options);
  whole.file.arcs = std::move(whole.arcs.rows);
  return std::move(whole.file);
}

}  // namespace yoke::io
