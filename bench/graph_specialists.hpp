#pragma once

#include <filesystem>
#include <span>

#include "graph_cells.hpp"

namespace yoke::bench {

/// Prints the time of five algorithms beside that of GPU codes which are each written for one of
/// them, on the real graphs in `folder` and on kron-22, road-22 and urand-22, which it is given.
void print_beside_specialists(const std::filesystem::path& folder,
                              std::span<const Workload> generated);

}  // namespace yoke::bench
