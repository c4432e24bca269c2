#pragma once

#include <span>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>

namespace yoke::geo::detail {

/// For each site, an estimate of the diagonal of the correlation matrix's inverse: one over the
/// share of the variance that the site's neighbours leave unexplained. It says how much a change in
/// the matrix, by rounding or by a nugget, moves the likelihood. It is from 1 to 1e16.
std::vector<double> precision_diagonal_of(std::span<const table::Site> sites,
                                          const CovarianceTable& covariance, const Device& host);

}  // namespace yoke::geo::detail
