#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/report/rows.hpp>

namespace yoke::geo {
namespace {

constexpr double full_circle = 360;

/// One side of a box.
struct BoxSide {
  double start = 0;
  double end = 0;
  /// Longitudes past this go round, so that the grid is written in the same range as the data.
  double seam = std::numeric_limits<double>::infinity();

  [[nodiscard]] double length() const { return end - start; }

  [[nodiscard]] double node(std::size_t i, std::size_t count) const {
    const double share = count == 1 ? 0.5 : static_cast<double>(i) / static_cast<double>(count - 1);
    const double place = std::lerp(start, end, share);
    return place > seam ? place - full_circle : place;
  }
};

BoxSide side_of(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return {least, most};
}

/// Leaves out the widest gap between the longitudes, if that is clearly wider than the one beyond
/// their ends. So data from all round the globe keep their usual edges.
BoxSide arc_of(std::vector<double> longitudes) {
  const BoxSide plain = side_of(longitudes);
  for (double& east : longitudes) east = plain.start + std::fmod(east - plain.start, full_circle);
  std::ranges::sort(longitudes);
  BoxSide gap;
  for (std::size_t i = 1; i < longitudes.size(); ++i) {
    const BoxSide next{longitudes[i - 1], longitudes[i]};
    if (next.length() > gap.length()) gap = next;
  }
  const double outer_gap = plain.start + full_circle - longitudes.back();
  if (gap.length() <= std::max(2 * outer_gap, outer_gap + full_circle / 12)) {
    return {plain.start, longitudes.back()};
  }
  double seam = plain.start + full_circle;
  if (plain.start >= 0 && plain.end <= full_circle) seam = full_circle;
  if (plain.start >= -180 && plain.end <= 180) seam = 180;
  return {gap.end, gap.start + full_circle, seam};
}

std::vector<BoxSide> box_of(const Places& data, Distance distance) {
  if (data.size() == 0) throw InputError("a grid needs some places to span");
  std::vector<BoxSide> box;
  for (const Column& column : data.coordinates) {
    const bool is_longitude = box.empty() && distance == Distance::great_circle;
    box.push_back(is_longitude ? arc_of(column.values) : side_of(column.values));
  }
  return box;
}

}  // namespace

Extent extent_around(const Places& data, Distance distance) {
  const std::vector<BoxSide> box = box_of(data, distance);
  if (box.size() < 2) throw InputError("an extent takes two coordinates");
  return {box[0].start, box[1].start, box[0].end, box[1].end};
}

void check_grid(const GridShape& shape, const Model& model, const Device& host) {
  if (!model.covariates.empty()) {
    throw InputError("--grid",
                     fmt::format("a grid has no values of {}, which the model needs; give places "
                                 "that have them with --at, or make a map with --cell and --raster",
                                 fmt::join(model.covariates, ", ")));
  }
  if (shape.size() != model.coordinates.size()) {
    throw InputError(
        "--grid", fmt::format("the model has {} coordinate{}, so give as many numbers, such as {}",
                              model.coordinates.size(), model.coordinates.size() == 1 ? "" : "s",
                              fmt::join(GridShape(model.coordinates.size(), 50), "x")));
  }
  // A node's coordinates and results, and its place in the order of the work.
  constexpr double node_bytes = 12 * sizeof(double);
  double nodes = 1;  // The product may pass 2^64.
  for (const std::size_t count : shape) nodes *= static_cast<double>(count);
  if (nodes * node_bytes <= static_cast<double>(host.memory().available())) return;
  throw InputError(
      "--grid",
      fmt::format("{:.0f} nodes need about {:.3g} GiB, and {} is available; give fewer", nodes,
                  nodes * node_bytes / 0x1p30, format_bytes(host.memory().available())));
}

GridShape grid_shape_for(std::size_t nodes, const Places& data, Distance distance) {
  const std::vector<BoxSide> box = box_of(data, distance);
  GridShape shape(box.size(), 1);
  const auto spacing = [&](std::size_t axis) {
    return box[axis].length() / static_cast<double>(shape[axis]);
  };
  for (std::size_t count = 1; count < nodes;) {
    std::size_t coarsest = 0;
    for (std::size_t axis = 1; axis < box.size(); ++axis) {
      if (spacing(axis) > spacing(coarsest)) coarsest = axis;
    }
    count += count / shape[coarsest]++;
  }
  return shape;
}

Places grid_over(const Places& data, const GridShape& shape, Distance distance) {
  const std::vector<BoxSide> box = box_of(data, distance);
  if (shape.size() != box.size()) throw InputError("a grid needs a size for each coordinate");
  const std::size_t nodes =
      std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
  Places grid;
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis < box.size(); stride *= shape[axis++]) {
    std::vector<double> values(nodes);
    for (std::size_t i = 0; i < nodes; ++i) {
      values[i] = box[axis].node(i / stride % shape[axis], shape[axis]);
    }
    grid.coordinates.push_back({data.coordinates[axis].name, std::move(values)});
  }
  return grid;
}

Places prediction_grid(const Places& data, const Model& model, const GridShape& shape,
                       const Device& host) {
  check_grid(shape, model, host);
  return grid_over(data, shape, model.form.distance);
}

Places places_to_map(const Places& data, Distance distance) {
  constexpr std::size_t grid_nodes = 10'000;
  constexpr std::size_t max_own_places = 5'000;
  const std::vector<std::size_t> far = detail::report::far_rows(data, distance).rows;
  const std::size_t most =
      data.covariates.empty() ? detail::report::max_rows_mapped : max_own_places;
  Places some = rows_of(data, detail::report::some_rows(data.size(), most, far));
  Column time = std::move(some.time);
  if (data.covariates.empty())
    some = grid_over(some, grid_shape_for(grid_nodes, some, distance), distance);
  if (!data.has_time() || time.values.empty()) return some;
  time.values.assign(some.size(), detail::report::Quantiles(time.values).at(0.5));
  some.time = std::move(time);
  return some;
}

}  // namespace yoke::geo
