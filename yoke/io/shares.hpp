#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <yoke/core/group.hpp>
#include <yoke/core/row_block.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/io/matrix_file.hpp>

/// Reading under MPI, where each rank parses and holds only its share. All ranks of the group call
/// these with the same arguments. Ranks that see different files are refused.
namespace yoke::io {

/// Which ranks hold a graph's ids.
enum class IdPlacement : std::uint8_t {
  replicated,  ///< Every rank has them all.
  /// Each has a block of them, for DistributedIds. They are still replicated if they are a range of
  /// integers, which takes no memory, and for a bipartite graph, GraphML and GML.
  divided,
};

struct GraphShare {
  /// As `read_graph` gives it, with the whole graph's ids, counts and warnings, but with no arcs.
  GraphFile file;
  RowBlock<double> arcs;
  Offset all_arcs = 0;
  bool weighted = false;
  /// If the ids are divided, the first vertex of each rank's block, and then the end. `file.ids` is
  /// then this rank's block alone.
  std::vector<Index> id_starts;
};

GraphShare read_graph_share(const std::filesystem::path& path, const Group& ranks,
                            const ReadGraphOptions& options = {},
                            IdPlacement ids = IdPlacement::replicated);

struct MatrixShare {
  RowBlock<double> block;
  std::vector<std::string> warnings;  ///< Those of the whole file.
};

/// As `read_matrix`. Each rank gets about the same number of rows and entries together.
MatrixShare read_matrix_share(const std::filesystem::path& path, const Group& ranks,
                              const ReadMatrixOptions& options = {});

}  // namespace yoke::io
