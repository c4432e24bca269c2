#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/geometry/sites.hpp>

namespace yoke::geo::detail {

/// A site that repeats the one before it, with no noise to tell the two apart. Rounding might let a
/// factorisation get past it.
std::optional<std::size_t> noiseless_repeat(std::span<const table::Site> sites,
                                            const CovarianceTable& covariance);

/// Throws NotPositiveDefinite, naming `site` and the one that it is most correlated with.
[[noreturn]] void throw_singular(const Sites& sites, std::size_t site,
                                 const CovarianceTable& covariance, const RowNames& names);

}  // namespace yoke::geo::detail
