#pragma once

#include <cstdint>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/fit/climb.hpp>
#include <yoke/geo/fit/objective.hpp>
#include <yoke/geo/sites.hpp>

namespace yoke::geo::detail::fitting {

/// What fits to ever larger subsets have found.
struct Starts {
  /// With their frames; more than one only if the subsets could not tell which is highest. There
  /// are none if the data are few, or the subsets saw no correlation to speak of.
  std::vector<Peak> peaks;
  std::uint64_t evaluations = 0;
};

Starts find_starts(FitContext& context, const Observations& data, const Sites& sites);

/// The highest maximum that can be reached from `starts` or, without any, from a coarse grid.
/// Throws NotPositiveDefinite if no shape that it tries can be evaluated.
Peak search(const FitContext& context, Objective& objective, const std::vector<Peak>& starts);

}  // namespace yoke::geo::detail::fitting
