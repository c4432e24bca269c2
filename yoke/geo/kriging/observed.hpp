#pragma once

#include <vector>

#include <yoke/geo/geometry/sites.hpp>

namespace yoke::geo::detail {

/// The sites of the observations. Throws InputError for numbers that are missing or too large, and
/// for unscreened data that the default rules refuse.
Sites checked_sites(const Observations& data, const RowNames& names, Distance distance,
                    const Device& host);

/// The value at each site. Throws InputError, with its row, for one that the transform cannot take.
std::vector<double> values_at(const Sites& sites, const Observations& data, Transform transform);

/// Throws InputError if the spreads or the names of the coordinates suggest different units.
void require_one_unit(const Places& places, Distance distance);

}  // namespace yoke::geo::detail
