#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/geometry/sites.hpp>

namespace yoke::geo::detail {
namespace {

/// Longitudes may start anywhere, as those from 20 to 380 of ocean grids do.
constexpr double max_longitude = 540;

struct IndexedPoint {
  Point point;
  std::size_t row;
};

bool is_complete(const Places& places, std::size_t row) {
  const auto finite = [row](const Column& column) { return std::isfinite(column.values[row]); };
  return std::ranges::all_of(places.coordinates, finite) &&
         std::ranges::all_of(places.covariates, finite) &&
         (!places.has_time() || finite(places.time));
}

void require_on_earth(const Places& places, std::size_t row, const RowNames& names) {
  const double longitude = places.coordinates[0].values[row];
  const double latitude = places.coordinates[1].values[row];
  if (std::abs(longitude) <= max_longitude && std::abs(latitude) <= 90) return;
  throw InputError(
      fmt::format("{}: longitude {} and latitude {} are not a place on the Earth; "
                  "great-circle distance takes degrees, longitude first",
                  names.of(row), longitude, latitude));
}

struct BoundingBox {
  explicit BoundingBox(const Point& first) : low(first), high(first) {}

  void include(const Point& point) {
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }

  [[nodiscard]] std::size_t longest_axis() const {
    const Point sides{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
    return std::ranges::max_element(sides) - sides.begin();
  }

  Point low;
  Point high;
};

/// Puts first the half of the sites that is nearer to `end`, across their longest side, and returns
/// its size. That is all of them only if they all coincide.
std::size_t halve(std::span<IndexedPoint> sites, const Point& end) {
  BoundingBox box(sites.front().point);
  for (const IndexedPoint& site : sites.subspan(1)) box.include(site.point);
  if (box.low == box.high) {
    std::ranges::sort(sites, {}, &IndexedPoint::row);
    return sites.size();
  }

  const std::size_t axis = box.longest_axis();
  const bool upwards = end[axis] - box.low[axis] <= box.high[axis] - end[axis];
  const auto before = [axis, upwards](const Point& a, const Point& b) {
    return a[axis] == b[axis] ? a < b : (a[axis] < b[axis]) == upwards;
  };
  std::size_t half = sites.size() / 2;
  std::ranges::nth_element(sites, sites.begin() + half, before, &IndexedPoint::point);

  // Sites that coincide stay on one side.
  const auto is_median = [median = sites[half].point](const IndexedPoint& site) {
    return site.point == median;
  };
  half -= std::ranges::partition(sites.first(half), std::not_fn(is_median)).size();
  return half > 0 ? half : sites.size() - std::ranges::partition(sites, is_median).size();
}

/// Halves the sites over and over, and visits in order the segments of at most `shortest`, each
/// with the point at which the curve came to it. Unlike a curve through a fixed grid, this one
/// follows clusters to any depth, and a surface in space.
template <class Visit>
void lay_curve(std::span<IndexedPoint> sites, std::size_t shortest, Point& end, Visit visit) {
  const std::size_t half = sites.size() <= shortest ? sites.size() : halve(sites, end);
  if (half == sites.size()) {
    visit(sites, end);
    end = sites.back().point;
    return;
  }
  lay_curve(sites.first(half), shortest, end, visit);
  lay_curve(sites.subspan(half), shortest, end, visit);
}

void sort_along_curve(std::span<IndexedPoint> sites, const Device& host) {
  std::vector<std::pair<std::span<IndexedPoint>, Point>> segments;
  Point end = std::ranges::min(sites, {}, &IndexedPoint::point).point;
  lay_curve(sites, std::max<std::size_t>(sites.size() / 12, 2048), end,
            [&](std::span<IndexedPoint> segment, const Point& start) {
              segments.emplace_back(segment, start);
              // Whatever the order of the rows, the next segment starts from the same point.
              std::swap(*std::ranges::max_element(segment, {}, &IndexedPoint::point),
                        segment.back());
            });
  yoke::detail::for_each_task(host, segments.size(), [&](std::size_t i) {
    lay_curve(segments[i].first, 1, segments[i].second, [](auto&&...) {});
  });
}

/// Calls `visit(begin, end)` for each run of sites that are `alike`.
template <class Alike, class Visit>
void for_each_run_of_sites(std::size_t count, Alike alike, Visit visit) {
  for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
    for (end = begin + 1; end < count && alike(begin, end);) ++end;
    visit(begin, end);
  }
}

void add_times(Sites& sites, const std::vector<double>& times) {
  for_each_run_of_sites(
      sites.size(),
      [&](std::size_t i, std::size_t j) { return sites.points[i] == sites.points[j]; },
      [&](std::size_t begin, std::size_t end) {
        std::ranges::sort(std::span(sites.rows).subspan(begin, end - begin), {},
                          [&](std::size_t row) { return std::pair(times[row], row); });
      });
  sites.times.reserve(sites.size());
  for (const std::size_t row : sites.rows) sites.times.push_back(times[row]);
}

Sites by_variable(const Sites& places, const Observations& data) {
  Sites sites;
  const auto add_place = [&](std::size_t begin, std::size_t end) {
    const std::size_t first = sites.size();
    bool has_replicates = false;
    for (std::size_t variable = 0; variable < data.variables(); ++variable) {
      const std::size_t before = sites.size();
      for (std::size_t i = begin; i < end; ++i) {
        if (std::isnan(data.variable(variable).values[places.rows[i]])) continue;
        sites.points.push_back(places.points[i]);
        sites.rows.push_back(places.rows[i]);
        if (!places.times.empty()) sites.times.push_back(places.times[i]);
        sites.variables.push_back(static_cast<std::int32_t>(variable));
        sites.samples.push_back(static_cast<std::int32_t>(i));
      }
      has_replicates |= sites.size() > before + 1;
    }
    if (has_replicates) return;
    std::ranges::fill(std::span(sites.samples).subspan(first), static_cast<std::int32_t>(begin));
  };
  for_each_run_of_sites(
      places.size(), [&](std::size_t i, std::size_t j) { return places.coincide(i, j); },
      add_place);
  return sites;
}

}  // namespace

std::vector<table::Site> Sites::all() const {
  std::vector<table::Site> list;
  list.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) list.push_back((*this)[i]);
  return list;
}

std::string RowNames::alone(std::size_t row) const {
  return row < lines.size() ? fmt::format("line {}", lines[row]) : fmt::format("row {}", row + 1);
}

std::string RowNames::of(std::size_t row) const {
  if (file.empty()) return alone(row);
  return row < lines.size() ? fmt::format("{}:{}", file, lines[row]) : file + ": " + alone(row);
}

void check_shape(const Places& places, Distance distance) {
  const std::size_t count = places.coordinates.size();
  if (distance == Distance::great_circle && count != 2) {
    throw InputError("great-circle distance takes two coordinates: longitude, then latitude");
  }
  if (count < 1 || count > 3) {
    throw InputError(fmt::format("a place has one to three coordinates, not {}", count));
  }
  const auto check_length = [&](const Column& column) {
    if (column.values.size() == places.size()) return;
    throw InputError(fmt::format("'{}' has {} values, but there are {} places", column.name,
                                 column.values.size(), places.size()));
  };
  std::ranges::for_each(places.coordinates, check_length);
  std::ranges::for_each(places.covariates, check_length);
  if (places.has_time()) check_length(places.time);
}

void check_alike(const Places& observed, const Places& wanted) {
  if (observed.has_time() != wanted.has_time()) {
    throw InputError(
        observed.has_time()
            ? fmt::format("the observations have the time '{}', but the places have none",
                          observed.time.name)
            : "the places have a time, but the observations have none");
  }
  if (observed.time.is_date != wanted.time.is_date && wanted.size() > 0) {
    throw InputError(fmt::format("the observations' times are {}, but the places' are {}",
                                 observed.time.is_date ? "dates" : "numbers",
                                 wanted.time.is_date ? "dates" : "numbers"));
  }
  if (observed.coordinates.size() == wanted.coordinates.size() &&
      observed.covariates.size() == wanted.covariates.size()) {
    return;
  }
  throw InputError(fmt::format(
      "the observations have {} coordinates and {} covariates, but the places have {} and {}",
      observed.coordinates.size(), observed.covariates.size(), wanted.coordinates.size(),
      wanted.covariates.size()));
}

Point on_sphere(double longitude, double latitude) {
  constexpr double degree = std::numbers::pi / 180;
  const double east = (longitude - 360 * std::floor((longitude + 180) / 360)) * degree;
  const double ring = std::abs(latitude) == 90 ? 0 : earth_radius_km * std::cos(latitude * degree);
  return {ring * std::cos(east), ring * std::sin(east),
          earth_radius_km * std::sin(latitude * degree)};
}

Point point_of(const Places& places, std::size_t row, Distance distance) {
  Point point{};
  for (std::size_t axis = 0; axis < places.coordinates.size(); ++axis) {
    point[axis] = places.coordinates[axis].values[row];
  }
  return distance == Distance::euclidean ? point : on_sphere(point[0], point[1]);
}

Sites sites_of(const Places& places, Distance distance, const Device& host, const RowNames& names) {
  check_shape(places, distance);
  std::vector<IndexedPoint> unordered;
  unordered.reserve(places.size());
  for (std::size_t row = 0; row < places.size(); ++row) {
    if (!is_complete(places, row)) continue;
    if (distance == Distance::great_circle) require_on_earth(places, row, names);
    unordered.push_back({point_of(places, row, distance), row});
  }
  if (unordered.empty()) return {};

  sort_along_curve(unordered, host);
  Sites sites;
  sites.points.reserve(unordered.size());
  sites.rows.reserve(unordered.size());
  for (const IndexedPoint& site : unordered) {
    sites.points.push_back(site.point);
    sites.rows.push_back(site.row);
  }
  if (places.has_time()) add_times(sites, places.time.values);
  return sites;
}

Sites sites_of(const Observations& data, Distance distance, const Device& host,
               const RowNames& names) {
  Sites sites = sites_of(data.places, distance, host, names);
  if (data.variables() > 1) sites = by_variable(sites, data);
  for (std::size_t i = 0; i < sites.size() && !data.error_variances.empty(); ++i) {
    sites.error_variances.push_back(
        data.error_variances[sites.variable_of(i)].values[sites.rows[i]]);
  }
  return sites;
}

Sites whole_sites_of(const Places& places, Distance distance, const Device& host) {
  check_shape(places, distance);
  for (std::size_t row = 0; row < places.size(); ++row) {
    if (!is_complete(places, row))
      throw InputError(fmt::format("place {} lacks a number", row + 1));
  }
  return sites_of(places, distance, host);
}

double extent_of(const Sites& sites) {
  if (sites.points.empty()) return 0;
  BoundingBox box(sites.points.front());
  for (const Point& point : sites.points) box.include(point);
  return std::sqrt(squared_distance(box.low, box.high));
}

}  // namespace yoke::geo::detail
