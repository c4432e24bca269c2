#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>

namespace yoke::geo::detail {

/// Sets one site's row of numbers, given the sum of its neighbours' rows under their kriging
/// weights and the variance that they explain.
using SequentialStep =
    std::function<void(std::size_t site, std::span<double> row, double explained)>;

/// Visits the sites after the first `given` in a maximin order, and kriges each from its nearest
/// among the given sites and those that were visited. `rows` has some numbers for each site.
/// Throws SingularNeighbors.
void krige_in_sequence(std::span<const table::Site> sites, std::size_t given,
                       const CovarianceTable& covariance, std::size_t neighbors,
                       std::span<double> rows, const SequentialStep& step, const Device& device,
                       const ProgressCallback& progress);

}  // namespace yoke::geo::detail
