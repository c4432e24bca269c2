#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo::detail::report {

/// A value at a place on a map.
struct Sample {
  double x;
  double y;
  double value;
};

/// Lays places flat. Of three coordinates it drops the one that varies least, and on the sphere it
/// cuts the globe open where there are no places.
class Projection {
 public:
  /// For all of these sets at once. Each has the same two or three coordinates.
  Projection(std::span<const Places* const> sets, Distance distance);

  /// The numbers of the coordinates that run across the map, and up it.
  [[nodiscard]] std::size_t across() const { return dropped_ == 0 ? 1 : 0; }
  [[nodiscard]] std::size_t up() const { return dropped_ == 2 ? 1 : 2; }
  /// That of the coordinate that the map looks along, if there are three.
  [[nodiscard]] std::size_t dropped() const { return dropped_; }

  /// Leaves out the rows with a number that is not finite.
  [[nodiscard]] std::vector<Sample> samples(const Places& places,
                                            std::span<const double> values) const;

 private:
  std::size_t dropped_ = 2;
  std::optional<double> west_;  ///< If longitudes must be moved, they go into the turn from here.
};

}  // namespace yoke::geo::detail::report
