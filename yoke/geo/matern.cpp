#include <algorithm>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/matern.hpp>
#include <yoke/geo/runtime/engine.hpp>

namespace yoke::geo {

double matern(double x, double smoothness) {
  Parameterisation({}).check({.smoothness = smoothness});
  if (!(x >= 0)) throw InputError(fmt::format("a distance cannot be {}", x));
  return Covariance().families().front()->correlation(x, {&smoothness, 1});
}

std::vector<double> covariances(const Places& rows, const Places& columns,
                                const Parameters& parameters, Distance distance,
                                const Device& device, const Covariance& covariance,
                                Anisotropy anisotropy) {
  using detail::Sites;
  using detail::Tile;
  using yoke::detail::Blocks;
  if (rows.coordinates.size() != columns.coordinates.size() ||
      rows.has_time() != columns.has_time()) {
    throw InputError("the two sets of places have different numbers of coordinates");
  }
  const Form form{.distance = distance, .covariance = covariance, .anisotropy = anisotropy};
  const detail::CovarianceTable correlation({form, domain_of(rows)}, parameters);
  const Sites down = detail::whole_sites_of(rows, distance, device.host());
  const Sites across = detail::whole_sites_of(columns, distance, device.host());
  device.host().memory().require(down.size() * across.size() * sizeof(double));
  std::vector<double> result(down.size() * across.size());
  if (result.empty()) return result;

  // The result is for the host, so one tile at a time is as fast as it can be fetched.
  const std::size_t side = std::min<std::size_t>(std::max(down.size(), across.size()), 1024);
  detail::Engine engine({.sites = side}, {.tile = side}, device);
  engine.use(correlation.lookup(), correlation.coefficients());
  const auto points_of = [&](const Sites& sites, const Blocks& blocks, std::size_t i) {
    Tile tile = engine.make_points(detail::padded(blocks.end(i) - blocks.begin(i)));
    std::vector<detail::table::Site> some;
    for (std::size_t k = blocks.begin(i); k < blocks.end(i); ++k) some.push_back(sites[k]);
    detail::write_points(tile, some, correlation.lookup(), 0);
    return tile;
  };
  const double scale = correlation.unit();
  const Blocks row_blocks{down.size(), side};
  const Blocks column_blocks{across.size(), side};
  for (std::size_t i = 0; i < row_blocks.count(); ++i) {
    const Tile row_points = points_of(down, row_blocks, i);
    for (std::size_t j = 0; j < column_blocks.count(); ++j) {
      const Tile column_points = points_of(across, column_blocks, j);
      Tile tile = engine.make_tile(row_points.rows(), column_points.rows());
      engine.run(1, [&] {
        engine.generate(tile, row_points, column_points, detail::Format::doubles, {});
      });
      tile.read([&](const detail::TileView& entries) {
        for (std::size_t b = column_blocks.begin(j); b < column_blocks.end(j); ++b) {
          for (std::size_t a = row_blocks.begin(i); a < row_blocks.end(i); ++a) {
            result[down.rows[a] * across.size() + across.rows[b]] =
                scale * entries.doubles()[b % side * tile.rows() + a % side];
          }
        }
      });
    }
  }
  return result;
}

}  // namespace yoke::geo
