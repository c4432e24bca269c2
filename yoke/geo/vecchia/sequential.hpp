#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>

namespace yoke::geo::detail {

inline std::size_t most_neighbors(std::size_t neighbors) {
  return std::max(neighbors, std::min<std::size_t>(8 * neighbors, 480));
}

/// Sets one site's row of numbers, given the sum of its neighbours' rows under their kriging
/// weights and the variance that they explain.
using SequentialStep =
    std::function<void(std::size_t site, std::span<double> row, double explained)>;

/// Visits the sites after the first `given` in a maximin order, and kriges each from its nearest
/// among the given sites and those that were visited. `rows` has some numbers for each site.
///
/// The errors of the first sites pass to all the others, so those have more neighbours: the first
/// 256 have `most_neighbors`, and each fourfold in rank halves the number. Throws
/// SingularNeighbors.
void krige_in_sequence(std::span<const table::Site> sites, std::size_t given,
                       const CovarianceTable& covariance, std::size_t neighbors,
                       std::span<double> rows, const SequentialStep& step, const Device& device,
                       const ProgressCallback& progress);

}  // namespace yoke::geo::detail
