#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/fit.hpp>
#include <yoke/geo/geometry/sites.hpp>

namespace yoke::geo::detail::fitting {

/// The subsets to fit before this many points, smallest first; none if the points are few.
std::vector<std::size_t> subset_sizes(std::size_t points);

/// About `size` of some rows that are in order along a curve: clusters all over the region, which
/// keep the short distances that determine the nugget and the shape, and single points between them
/// for the range.
std::vector<std::size_t> choose_rows(const std::vector<std::size_t>& rows, std::size_t size);

/// Covariates that these rows cannot tell apart are left out. None if even that cannot be fitted.
std::optional<Observations> subset_of(const Observations& data,
                                      const std::vector<std::size_t>& rows, const Form& form,
                                      const Device& host);

/// A plan that was given is for all the data, and a subset gets its own.
Execution execution_for(Execution execution, std::size_t points);

}  // namespace yoke::geo::detail::fitting
