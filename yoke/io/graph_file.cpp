#include <algorithm>
#include <chrono>
#include <utility>

#include <yoke/core/row_sort.hpp>
#include <yoke/io/compression.hpp>
#include <yoke/io/formats/detect.hpp>
#include <yoke/io/formats/listing.hpp>
#include <yoke/io/graph_file.hpp>

namespace yoke::io {
namespace {

using detail::Listing;
using detail::Shape;
using detail::Sides;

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

Listing list_edges(const std::filesystem::path& path, const Device& host,
                   const ReadGraphOptions& options) {
  detail::Bytes bytes(path, host);
  const std::string extension = detail::extension_of(path);
  GraphFormat format = options.format;
  if (format == GraphFormat::npz ||
      (format == GraphFormat::automatic && (detail::is_zip(bytes) || extension == ".npz"))) {
    check_options_apply(bytes.name(), GraphFormat::npz, options);
    Listing listing = detail::read_npz(bytes, Shape::square, options.weights);
    // The format has no way to declare symmetry, so the entries must show it.
    if (detail::lists_both_ways(listing.entries, host)) listing.sides = Sides::both_ways;
    return listing;
  }
  const detail::Text text(std::move(bytes), options.progress);
  std::vector<std::string> guesses;
  if (format == GraphFormat::automatic)
    format = detail::detect_format(text, extension, options, guesses);
  Listing listing = read_text(text, format, options);
  listing.warnings.insert(listing.warnings.begin(), guesses.begin(), guesses.end());
  return listing;
}

Offset count_listed_loops(const Coo& entries, const Device& host) {
  const Index* const rows = entries.row_of.data();
  const Index* const columns = entries.column_of.data();
  return detail::sum_over(host, entries.row_of.size(),
                          [=](std::size_t i) { return rows[i] == columns[i]; });
}

Offset count_loops(const Csr<double>& arcs, const Device& host) {
  const Offset* const starts = arcs.offsets.data();
  const Index* const columns = arcs.columns.data();
  return detail::sum_over(host, arcs.rows, [=](std::size_t row) {
    return std::binary_search(columns + starts[row], columns + starts[row + 1], row);
  });
}

/// Sums of the same weights in two orders can differ in the last bit; this makes them agree.
Csr<double> made_symmetric(Csr<double> arcs, const Device& host) {
  return compress({arcs.rows, arcs.cols, yoke::detail::expand_offsets(arcs.offsets),
                   std::move(arcs.columns), std::move(arcs.values)},
                  {Repeats::min, true}, host);
}

void sort_into_arcs(Coo entries, Sides sides, Repeats repeats, const Device& host,
                    GraphFile& graph) {
  const Offset listed = entries.row_of.size();
  const bool mirror = sides == Sides::one_way;
  const bool has_loops = mirror && count_listed_loops(entries, host) > 0;
  const bool sums_weights = repeats == Repeats::sum && !entries.values.empty();
  graph.arcs = compress(std::move(entries), {repeats, mirror}, host);
  const Offset arcs = graph.arcs.entries();
  const Offset distinct =
      mirror ? (arcs + (has_loops ? count_loops(graph.arcs, host) : 0)) / 2 : arcs;
  graph.merged_edges = listed - distinct;
  if (sides == Sides::both_ways && sums_weights && graph.merged_edges > 0) {
    graph.arcs = made_symmetric(std::move(graph.arcs), host);
  }
}

}  // namespace

GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const Device cpu = host.host();
  Listing listing = list_edges(path, cpu, options);
  const std::chrono::duration<double> parsing = std::chrono::steady_clock::now() - start;

  const bool ignores_weights = options.weights == Weights::ignore;
  if (ignores_weights) listing.entries.values = {};
  if (options.undirected && listing.sides == Sides::directed) listing.sides = Sides::one_way;
  // Mirroring a file that has both directions already would count every edge twice.
  if (listing.sides == Sides::one_way && detail::lists_both_ways(listing.entries, cpu)) {
    listing.sides = Sides::both_ways;
  }

  GraphFile graph{.directed = listing.sides == Sides::directed,
                  .ids = std::move(listing.ids),
                  .listed_edges = listing.listed,
                  .parse_seconds = parsing.count(),
                  .warnings = std::move(listing.warnings)};
  sort_into_arcs(std::move(listing.entries), listing.sides,
                 ignores_weights ? Repeats::min : options.repeats, cpu, graph);
  return graph;
}

}  // namespace yoke::io
