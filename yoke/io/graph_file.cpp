#include <chrono>
#include <utility>

#include <yoke/core/detail/row_sort.hpp>
#include <yoke/io/formats/bipartite.hpp>
#include <yoke/io/formats/declared_graph.hpp>
#include <yoke/io/formats/detect.hpp>
#include <yoke/io/formats/edge_list.hpp>
#include <yoke/io/formats/into_arcs.hpp>
#include <yoke/io/formats/parallel_read.hpp>
#include <yoke/io/formats/part_readers.hpp>
#include <yoke/io/formats/unite_ids.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/io/streams/compression.hpp>

namespace yoke::io {
namespace {

using detail::EdgeListNotes;
using detail::Mirroring;
using detail::ParsedEntries;
using detail::ReaderGroup;
using detail::RequiredShape;

void check_options(const ReadGraphOptions& options) {
  if (options.directed && options.undirected)
    throw InputError("give --directed or --undirected, not both");
  if (options.decimal_mark != 0 && options.decimal_mark != '.' && options.decimal_mark != ',') {
    throw InputError("the decimal mark must be a point or a comma");
  }
}

/// An option that would do nothing is refused, lest its user believe that it did.
void check_options_apply(const std::string& file, GraphFormat format,
                         const ReadGraphOptions& options) {
  if (format == GraphFormat::edge_list) return;
  if (!options.columns.empty() && format != GraphFormat::graphml && format != GraphFormat::gml)
    throw InputError(file, "is not an edge list, so it has no --columns");
  if (options.decimal_mark != 0)
    throw InputError(file, "is not an edge list, so it takes no --decimal");
  if (options.similarity == Similarity::e_value || options.similarity == Similarity::bit_score)
    throw InputError(file, "is not an edge list, so its --weights can only be similarities");
  if (options.bipartite && format != GraphFormat::matrix_market && format != GraphFormat::npz) {
    throw InputError(file, "is neither an edge list nor a matrix, so it cannot be --bipartite");
  }
  if (format != GraphFormat::adjacency && format != GraphFormat::sif && !options.vertices.empty()) {
    throw InputError(file, "declares its own vertices; --vertices is for edge and neighbour lists");
  }
}

RequiredShape shape_for(const ReadGraphOptions& options) {
  return options.bipartite ? RequiredShape::any : RequiredShape::square;
}

ParsedEntries read_text(const detail::Text& text, GraphFormat format,
                        const ReadGraphOptions& options, EdgeListNotes& notes) {
  check_options_apply(text.name(), format, options);
  switch (format) {
    case GraphFormat::matrix_market:
      notes.is_matrix = true;
      return detail::read_matrix_market(text, shape_for(options), options.weights,
                                        {.general = options.directed});
    case GraphFormat::dimacs:
      return detail::read_dimacs(text, options.weights);
    case GraphFormat::metis:
      return detail::read_metis(text, options.weights);
    case GraphFormat::adjacency:
      return detail::read_adjacency(text, options);
    case GraphFormat::sif:
      return detail::read_sif(text, options);
    case GraphFormat::graphml:
      return detail::read_graphml(text, options, notes);
    case GraphFormat::gml:
      return detail::read_gml(text, options, notes);
    default:
      return detail::read_edge_list(text, options, notes);
  }
}

ParsedEntries read_npz_graph(const detail::Bytes& bytes, const ReaderGroup& readers,
                             const ReadGraphOptions& options) {
  check_options_apply(bytes.name(), GraphFormat::npz, options);
  if (options.bipartite) return detail::read_npz(bytes, RequiredShape::any, options.weights);
  if (auto sorted = detail::read_sorted_npz(bytes, options.weights, options.directed)) {
    return std::move(*sorted);
  }
  ParsedEntries parsed = detail::read_npz(bytes, RequiredShape::square, options.weights);
  // The format has no way to declare symmetry, so the entries must show it.
  if (options.directed || !detail::lists_both_ways(parsed.entries, readers)) return parsed;
  parsed.mirroring = Mirroring::both_ways;
  const Index* const rows = parsed.entries.row_of.data();
  const Index* const columns = parsed.entries.column_of.data();
  parsed.listed = detail::sum_over(readers.host(), parsed.entries.row_of.size(),
                                   [=](std::size_t i) { return rows[i] >= columns[i]; });
  return parsed;
}

ParsedEntries list_edges(const std::filesystem::path& path, const ReaderGroup& readers,
                         ReadGraphOptions options, EdgeListNotes& notes) {
  // The readers only need to know which weights to refuse.
  if (options.weights == Weights::strengths) options.weights = Weights::non_negative;
  detail::Bytes bytes(path, readers.host());
  const std::string extension = detail::extension_of(path);
  GraphFormat format = options.format;
  if (format == GraphFormat::npz ||
      (format == GraphFormat::automatic && (detail::is_zip(bytes) || extension == ".npz"))) {
    notes.is_matrix = true;
    return read_npz_graph(bytes, readers, options);
  }
  const detail::Text text(std::move(bytes), options.progress, readers);
  std::vector<std::string> guesses;
  if (format == GraphFormat::automatic)
    format = detail::detect_format(text, extension, options, guesses);
  ParsedEntries parsed = read_text(text, format, options, notes);
  parsed.warnings.insert(parsed.warnings.begin(), guesses.begin(), guesses.end());
  return parsed;
}

/// Throws the error at once if the weights are needed, or if it could not be thrown later.
std::string deferred_weight_error(const std::string& error, const ReadGraphOptions& options,
                                  const ReaderGroup& readers) {
  if (error.empty() || options.weights == Weights::ignore || options.repeats == Repeats::count)
    return "";
  if (options.weights != Weights::keep || !readers.is_alone()) throw InputError(error);
  return error;
}

/// Takes rows that the file holds in order as they are, and sorts any other entries.
void make_arcs(const std::string& name, ParsedEntries& parsed, const ReadGraphOptions& options,
               const ReaderGroup& readers, const ChooseDevice& choose, GraphShare& graph) {
  Coo& entries = parsed.entries;
  const Weights weights = graph.file.arcs.weight_error.empty() ? options.weights : Weights::ignore;
  const bool mirrors = parsed.mirroring == Mirroring::one_way;
  const GraphSize size{.vertices = entries.rows,
                       .arcs = entries.column_of.size() * (mirrors ? 2 : 1),
                       .weighted = weights != Weights::ignore && !entries.values.empty(),
                       .directed = parsed.mirroring == Mirroring::directed,
                       .is_sorted = !parsed.offsets.empty() && !mirrors && readers.is_alone() &&
                                    options.repeats != Repeats::count};
  const Device device = choose ? choose(size) : readers.host();
  if (!size.is_sorted) {
    if (!parsed.offsets.empty()) entries.row_of = yoke::detail::expand_offsets(parsed.offsets);
    return sort_into_arcs(name, std::move(entries), parsed.mirroring, options.repeats, weights,
                          readers, device, graph);
  }
  Csr<double> rows{entries.rows, entries.cols, std::move(parsed.offsets),
                   std::move(entries.column_of), std::move(entries.values)};
  graph.arcs = {{0, entries.rows}, std::move(rows).move_to(device)};
  graph.all_arcs = size.arcs;
  graph.weighted = size.weighted;
  graph.file.directed = size.directed;
}

}  // namespace

GraphShare detail::read_graph_part(const std::filesystem::path& path, const ReaderGroup& readers,
                                   const ReadGraphOptions& options, const ChooseDevice& choose) {
  check_options(options);
  const std::string name = path == "-" ? "standard input" : path.string();
  const auto start = std::chrono::steady_clock::now();
  EdgeListNotes notes;
  ParsedEntries parsed = read_in_parallel(path, readers, [&](const ReaderGroup& parsers) {
    return list_edges(path, parsers, options, notes);
  });
  const std::chrono::duration<double> parsing = std::chrono::steady_clock::now() - start;

  // The first part may have read the file alone.
  const std::string weight_error = deferred_weight_error(
      readers->all_gather_v<std::string>(readers->rank() == 0 ? notes.weight_error : ""), options,
      readers);
  if (!weight_error.empty()) parsed.warnings.push_back(weight_error);
  const bool bipartite = options.bipartite || readers->any(notes.bipartite);
  if (bipartite && !options.vertices.empty()) {
    throw InputError(name, "is bipartite, and --vertices cannot say on which side an id is");
  }
  if (bipartite && readers->any(notes.is_matrix)) {
    separate_rows_and_columns(name, parsed, readers.host());
  } else if (bipartite) {
    replicate_ids(parsed, readers);
    separate_sides(parsed, readers);
  }
  if (options.directed) {
    parsed.mirroring = Mirroring::directed;
  } else if ((options.undirected || bipartite) && parsed.mirroring == Mirroring::directed) {
    parsed.mirroring = Mirroring::one_way;
  }

  GraphShare graph{.file = {.ids = std::move(parsed.ids),
                            .listed_edges = parsed.listed,
                            .parse_seconds = parsing.count(),
                            .warnings = std::move(parsed.warnings)},
                   .id_starts = std::move(parsed.id_starts)};
  graph.file.arcs.weight_error = weight_error;
  make_arcs(name, parsed, options, readers, choose, graph);
  return graph;
}

GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options) {
  return detail::whole_file(detail::read_graph_part(path, host, options));
}

GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options, const ChooseDevice& choose) {
  return detail::whole_file(detail::read_graph_part(path, host, options, choose));
}

}  // namespace yoke::io
