#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/covariance/lookup.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo::detail {

inline constexpr double earth_radius_km = 6371;

/// Cartesian, in the units of distance. The axes that are not used are 0.
using Point = std::array<double, 3>;

inline double squared_distance(const Point& a, const Point& b) {
  const double x = a[0] - b[0];
  const double y = a[1] - b[1];
  const double z = a[2] - b[2];
  return x * x + y * y + z * z;
}

/// Places along a space-filling curve, so that any run of them lies close together, and places that
/// coincide are next to each other, in order of time and then of variable.
struct Sites {
  std::vector<Point> points;
  std::vector<std::size_t> rows;  ///< The row of the places that each point came from.
  // Each of these is empty if the data have no such thing. See table::Site.
  std::vector<double> times;
  std::vector<std::int32_t> variables;
  std::vector<std::int32_t> samples;
  std::vector<double> error_variances;

  [[nodiscard]] std::size_t size() const { return points.size(); }
  [[nodiscard]] std::size_t variable_of(std::size_t i) const {
    return variables.empty() ? 0 : variables[i];
  }
  [[nodiscard]] table::Site operator[](std::size_t i) const {
    return {points[i][0],
            points[i][1],
            points[i][2],
            times.empty() ? 0 : times[i],
            error_variances.empty() ? 0 : error_variances[i],
            variables.empty() ? 0 : variables[i],
            samples.empty() ? -1 : samples[i]};
  }
  [[nodiscard]] std::vector<table::Site> all() const;
  /// In place and time.
  [[nodiscard]] bool coincide(std::size_t i, std::size_t j) const {
    return points[i] == points[j] && (times.empty() || times[i] == times[j]);
  }
};

/// Rows as the user knows them: by the lines of a file, or else by number.
struct RowNames {
  std::string file;
  std::vector<std::uint64_t> lines;

  /// Such as "line 7".
  [[nodiscard]] std::string alone(std::size_t row) const;
  /// Such as "soil.csv:7".
  [[nodiscard]] std::string of(std::size_t row) const;
};

/// Throws InputError for columns of unequal length, and for too many or too few coordinates.
void check_shape(const Places& places, Distance distance);
/// Throws InputError unless the two have as many coordinates and covariates, and a time alike.
void check_alike(const Places& observed, const Places& wanted);

/// Each place has one point, whether its longitude is -180 or 180, and whatever it is at a pole.
Point on_sphere(double longitude, double latitude);
/// Of a row of places whose shape has been checked.
Point point_of(const Places& places, std::size_t row, Distance distance);

/// Leaves out the rows in which a coordinate, a time or a covariate is not finite. Throws
/// InputError for columns of unequal length, too many or too few coordinates, or a latitude past 90
/// degrees.
Sites sites_of(const Places& places, Distance distance, const Device& host,
               const RowNames& names = {});

/// The same, but throws InputError for a row that would be left out.
Sites whole_sites_of(const Places& places, Distance distance, const Device& host);

/// A site for each value of each variable, with its error variance. The values at one place and
/// time are of one sample, unless a variable is there twice; then each row is a sample.
Sites sites_of(const Observations& data, Distance distance, const Device& host,
               const RowNames& names = {});

/// The diagonal of the smallest box around the points.
double extent_of(const Sites& sites);

}  // namespace yoke::geo::detail
