#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/io/output_file.hpp>

namespace yoke::geo {

/// The types of task that take nearly all of an evaluation's time.
enum class Kernel : std::uint8_t { generate, potrf, trsm, syrk, gemm };

inline constexpr std::array all_kernels{Kernel::generate, Kernel::potrf, Kernel::trsm, Kernel::syrk,
                                        Kernel::gemm};

/// A node's workers that are alike: its CPU cores, say, or its GPUs.
struct Workers {
  std::size_t count = 1;
  /// What one task takes on one of them, in the order of Kernel. None if they cannot run it.
  std::array<std::optional<double>, all_kernels.size()> seconds;

  std::optional<double>& operator[](Kernel kernel) {
    return seconds[static_cast<std::size_t>(kernel)];
  }
  const std::optional<double>& operator[](Kernel kernel) const {
    return seconds[static_cast<std::size_t>(kernel)];
  }
};

/// Some nodes that are alike. Each is one MPI rank.
struct NodeKind {
  std::string name;
  std::size_t count = 1;
  std::size_t memory = 0;  ///< The bytes that each has for tiles; 0 for no limit.
  std::vector<Workers> workers;
};

/// Machines, as the planner sees them. The nodes are numbered from 0 in the order of their kinds.
struct Cluster {
  std::size_t tile = 0;  ///< The side of the tiles that were timed.
  /// What a node can send, and at the same time receive.
  double network_bytes_per_second = 0;
  std::vector<NodeKind> nodes;
};

/// Throws InputError with the file, the key and the cause.
Cluster read_cluster(const std::filesystem::path& path);
/// Commits the file.
void write_cluster(io::OutputFile& file, const Cluster& cluster);

}  // namespace yoke::geo
