#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/arcs.hpp>
#include <yoke/io/handling.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

enum class GraphFormat : std::uint8_t {
  automatic,
  matrix_market,
  edge_list,
  dimacs,
  metis,
  npz,
  adjacency,
  sif,
  graphml,
  gml,
};

/// What the caller will do with the weights. That decides how repeated edges merge, and lets a bad
/// weight be refused with its line.
enum class Weights : std::uint8_t {
  keep,          ///< Not known yet: see Arcs. Ranks that read a share get the least of repeats.
  non_negative,  ///< They are lengths, so a repeated edge has the least.
  ignore,
  strengths,  ///< They are amounts of 0 or more, so a repeated edge has the sum.
  amounts,    ///< The same, but they may be negative.
  lengths,       ///< As `non_negative`, but they may be negative.
};

/// How an edge list's weights become similarities, for a caller that needs more to be better.
/// Unless `columns` are chosen, any but `none` recognises the tabular output of BLAST.
enum class Similarity : std::uint8_t {
  none,       ///< The caller does not need similarities.
  automatic,  ///< BLAST's E-values; else the weights, which are refused if they look like E-values.
  as_given,
  e_value,    ///< Minus the logarithm to base 10 of each weight, from 0 to 200.
  bit_score,  ///< That column of BLAST's.
};

struct ReadGraphOptions {
  GraphFormat format = GraphFormat::automatic;
  /// Every edge holds both ways, whatever the file declares.
  bool undirected = false;
  /// Every edge holds only as it is listed, whatever the file declares.
  bool directed = false;
  /// The sources and the targets have separate ids, which become `left:ID` and `right:ID`. In a
  /// matrix they are its rows and its columns. Such a graph is undirected, unless `directed` is
  /// set.
  bool bipartite = false;
  /// A list of ids that are vertices even if no edge names them.
  std::filesystem::path vertices;
  /// Whether an edge list's first row names its columns; if unset, the row itself must show it.
  std::optional<bool> header;
  /// An edge list's source, target and perhaps weight columns, by name or by number from 1.
  std::vector<std::string> columns;
  /// For lines that start with `#` or `%`, and otherwise look like rows.
  Handling comments = Handling::refuse;
  /// Whether double quotes enclose fields, even if those then hold lines that look like rows.
  std::optional<bool> quotes;
  /// Even `NA`, `Total` and `1.23457E+11` are ids.
  bool literal_ids = false;
  /// That of an edge list's weights, '.' or ','; if 0, the weights themselves must show it.
  char decimal_mark = 0;
  /// How the weights of a repeated edge merge; if unset, as `weights` calls for.
  std::optional<Repeats> repeats;
  Weights weights = Weights::keep;
  Similarity similarity = Similarity::none;
  /// The third column of a table is its weight under any name, if the others can only be its ids.
  bool triples = false;
  ProgressCallback progress;
};

struct GraphFile {
  /// Entry (i, j) is the arc from i to j. An undirected graph has each edge in both directions.
  Arcs arcs;
  bool directed = true;
  VertexIds ids;
  Offset listed_edges = 0;
  /// How many of the listed edges repeated an earlier one and were merged into it.
  Offset merged_edges = 0;
  /// The rule by which their weights were merged.
  Repeats repeats = Repeats::min;
  /// The time until the file was a list of entries, before they were sorted into rows.
  double parse_seconds = 0;
  /// What was odd about the file, but did not stop it being read.
  std::vector<std::string> warnings;
};

/// Reads a graph, perhaps compressed, with the threads and memory of `host`. The path "-" is
/// standard input. Throws InputError with the file, line and cause.
///
/// ```
/// const GraphFile file = read_graph("trips.csv", host, {.columns = {"from", "to", "km"}});
/// const std::optional<Index> paris = file.ids.find("Paris");
/// ```
GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options = {});

/// What is known of a graph once its file has been parsed.
struct GraphSize {
  Index vertices = 0;
  Offset arcs = 0;  ///< Before repeats are merged.
  bool weighted = false;
  bool directed = true;
  bool is_sorted = false;  ///< The file holds the graph's rows as they are.
};

using ChooseDevice = std::function<Device(const GraphSize&)>;

/// The same, but the edges are sorted on the device that `choose` returns, once they are parsed,
/// and the arcs are left there. If that is a GPU without the room to sort them, they stay on the
/// host.
///
/// ```
/// GraphFile file = read_graph("web.txt", gpu.host(), {}, [&](const GraphSize&) { return gpu; });
/// const graph::Graph graph(std::move(file.arcs), gpu, {.directed = file.directed});
/// ```
GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options, const ChooseDevice& choose);

}  // namespace yoke::io
