#pragma once

#include <cstddef>
#include <vector>

#include <yoke/geo/planner/workload.hpp>

namespace yoke::geo::detail {

/// How large a program may be. Past it, resources of nearly equal proportions are pooled, and
/// neighbouring steps are joined.
struct ProgramSize {
  std::size_t resources = 0;
  std::size_t cells = 0;  ///< Resources times steps.
};

struct LpSolution {
  double objective = 0;
  double seconds = 0;            ///< The end of the last step.
  std::vector<PerKernel> tasks;  ///< What each resource runs over all steps.
  bool exact = true;             ///< Whether the program was solved whole.
};

/// Solves the linear program of Nesi, Legrand and Schnorr (ICPP 2021), which docs/internals-geo.md
/// states. A resource is given by its tasks a second; each kernel that is needed must have one.
/// `last_row` is as in size_of_tile.
LpSolution solve_program(const std::vector<PerKernel>& resources, std::size_t side,
                         ProgramSize limit, double last_row = 1);

/// The same over all the workers of a cluster that check_nodes accepts, whole if that takes no more
/// than a second or two.
LpSolution solve_program(const Cluster& cluster, std::size_t side, double last_row = 1);

}  // namespace yoke::geo::detail
