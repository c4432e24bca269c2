#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <yoke/core/detail/hash.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/report/rows.hpp>

namespace yoke::geo::detail::report {

std::vector<std::size_t> some_rows(std::size_t count, std::size_t most,
                                   std::span<const std::size_t> leave_out) {
  std::vector<std::size_t> rows;
  const std::size_t runs = std::min(count, most);
  for (std::size_t run = 0; run < runs; ++run) {
    // A fixed step could fall in with the lines of a grid.
    const std::size_t first = count * run / runs;
    const std::size_t row = first + yoke::detail::mix(run, 1) % (count * (run + 1) / runs - first);
    if (!std::ranges::binary_search(leave_out, row)) rows.push_back(row);
  }
  return rows;
}

Quantiles::Quantiles(std::vector<double> values) : sorted_(std::move(values)) {
  std::erase_if(sorted_, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(sorted_);
}

double Quantiles::at(double share) const {
  if (sorted_.empty()) return NAN;
  return sorted_[std::lround(share * static_cast<double>(sorted_.size() - 1))];
}

FarRows far_rows(const Places& places, Distance distance) {
  constexpr std::size_t least_rows = 20;
  constexpr std::size_t rows_for_middle = 10'001;
  if (places.size() < least_rows) return {};
  check_shape(places, distance);
  Point middle{};
  for (std::size_t axis = 0; axis < middle.size(); ++axis) {
    std::vector<double> along;
    for (const std::size_t row : some_rows(places.size(), rows_for_middle)) {
      along.push_back(point_of(places, row, distance)[axis]);
    }
    middle[axis] = Quantiles(std::move(along)).at(0.5);
  }
  const auto distance_of = [&](std::size_t row) {
    return std::sqrt(squared_distance(point_of(places, row, distance), middle));
  };
  std::vector<double> outermost(places.size());
  for (std::size_t row = 0; row < places.size(); ++row)
    outermost[row] = std::fmax(distance_of(row), 0);
  const std::size_t most = std::max<std::size_t>(places.size() / 50, 2);
  std::ranges::partial_sort(outermost, outermost.begin() + static_cast<std::ptrdiff_t>(most) + 1,
                            std::greater());

  FarRows far;
  for (std::size_t count = 1; count <= most; ++count) {
    if (outermost[count] > 0 && outermost[count - 1] > 3 * outermost[count])
      far.reach = outermost[count];
  }
  for (std::size_t row = 0; row < places.size() && far.reach > 0; ++row) {
    if (!(distance_of(row) > 2 * far.reach)) continue;
    far.rows.push_back(row);
    far.distances.push_back(distance_of(row));
  }
  return far;
}

}  // namespace yoke::geo::detail::report
