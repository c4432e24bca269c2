#pragma once

#include <string>
#include <vector>

#include <yoke/core/progress.hpp>
#include <yoke/geo/gis/layer.hpp>

namespace yoke::geo::detail::gis {

struct PointColumns {
  /// For the points' own coordinates. A third that is not a field's name is their height.
  std::vector<std::string> names;
  /// Whether the user gave the names, and so may have meant fields by them.
  bool are_chosen = false;
  std::string crs;  ///< The points are reprojected to it.
};

/// A layer of points as CSV, with a line for each feature below the header: the coordinates, and
/// then the fields. So it is read and screened as any table is. A field that is named as a
/// coordinate is left out if it is the same, and otherwise gets the suffix "_field".
std::string csv_of_points(const VectorLayer& layer, const PointColumns& columns,
                          const ProgressCallback& progress);

}  // namespace yoke::geo::detail::gis
