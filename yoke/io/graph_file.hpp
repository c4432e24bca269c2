#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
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
};

/// What the caller will do with the weights, so that a bad one is refused with its line.
enum class Weights : std::uint8_t { keep, non_negative, ignore };

struct ReadGraphOptions {
  GraphFormat format = GraphFormat::automatic;
  /// Every edge holds both ways, whatever the format says.
  bool undirected = false;
  /// A list of ids that are vertices even if no edge names them.
  std::filesystem::path vertices;
  /// Whether an edge list's first row names its columns; if unset, the row itself decides.
  std::optional<bool> header;
  /// An edge list's source, target and perhaps weight columns, by name or by number from 1.
  std::vector<std::string> columns;
  Repeats repeats = Repeats::min;
  Weights weights = Weights::keep;
  ProgressCallback progress;
};

struct GraphFile {
  /// Entry (i, j) is the arc from i to j. An undirected graph has each edge in both directions.
  Csr<double> arcs;
  bool directed = true;
  VertexIds ids;
  Offset listed_edges = 0;
  /// How many of the listed edges repeated an earlier one and were merged into it.
  Offset merged_edges = 0;
  /// The time until the file was a list of entries, before they were sorted into rows.
  double parse_seconds = 0;
  /// What was odd about the file, but did not stop it being read.
  std::vector<std::string> warnings;
};

/// Reads a graph, perhaps compressed, with the threads and memory of `host`. The path "-" is
/// standard input. Throws InputError with the file, line and cause.
GraphFile read_graph(const std::filesystem::path& path, const Device& host,
                     const ReadGraphOptions& options = {});

}  // namespace yoke::io
