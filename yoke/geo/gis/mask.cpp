#include <algorithm>
#include <cmath>
#include <utility>

#include <yoke/geo/gis/layer.hpp>
#include <yoke/geo/gis/mask.hpp>

namespace yoke::geo::detail::gis {
namespace {

std::vector<std::uint8_t> burnt(const std::vector<Owned>& polygons, const CellGrid& grid) {
  const Session session;
  const int columns = static_cast<int>(grid.columns);
  const int rows = static_cast<int>(grid.rows);
  const Owned canvas(gdal().create(gdal().driver("MEM"), "", columns, rows, 1, type_byte, nullptr),
                     gdal().close);
  const auto require = [](bool is_done) {
    if (!is_done) throw InputError("the mask cannot be laid over the map: " + last_failure());
  };
  require(canvas != nullptr);
  std::vector<Handle> handles(polygons.size());
  std::ranges::transform(polygons, handles.begin(), &Owned::get);
  const std::vector<double> ones(handles.size(), 1);
  const int band = 1;
  // A map may run past the meridian at which the polygons' longitudes start again.
  for (const double turn : {0.0, 360.0, -360.0}) {
    std::array<double, 6> geotransform = grid.geotransform();
    geotransform[0] += turn;
    gdal().set_geotransform(canvas.get(), geotransform.data());
    require(gdal().rasterise(canvas.get(), 1, &band, static_cast<int>(handles.size()),
                             handles.data(), nullptr, nullptr, ones.data(), nullptr, nullptr,
                             nullptr) == 0);
    if (!is_in_degrees(grid.crs)) break;
  }
  std::vector<std::uint8_t> cells(grid.size());
  require(gdal().band_io(gdal().band(canvas.get(), band), io_read, 0, 0, columns, rows,
                         cells.data(), columns, rows, type_byte, 0, 0) == 0);
  return cells;
}

}  // namespace

Mask::Mask(const std::filesystem::path& path) {
  if (!is_vector_file(path)) {
    crs_ = raster_.emplace(CovariateRaster{"mask", path}).crs();
    return;
  }
  const VectorLayer layer(path, polygon_kind);
  crs_ = layer.crs();
  layer.for_each_feature([&](Handle, Handle geometry) {
    if (geometry == nullptr) return;
    polygons_.emplace_back(gdal().without_curves(geometry, 0, nullptr), gdal().destroy_geometry);
  });
  if (polygons_.empty()) throw InputError(path.string(), "it has no polygon");
}

void Mask::reproject(const std::string& map_crs) {
  const Reprojection to_map(crs_, map_crs);
  if (raster_) {
    extent_ = to_map(raster_->extent());
    return;
  }
  extent_ = {INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const Owned& polygon : polygons_) {
    to_map.move_geometry(polygon.get());
    Envelope box{};
    gdal().envelope(polygon.get(), &box);
    extent_ = {std::min(extent_.west, box.west), std::min(extent_.south, box.south),
               std::max(extent_.east, box.east), std::max(extent_.north, box.north)};
  }
}

std::vector<std::uint8_t> Mask::covers(const CellGrid& grid) const {
  if (!raster_) return burnt(polygons_, grid);
  std::vector<double> x(grid.size());
  std::vector<double> y(grid.size());
  for (std::size_t cell = 0; cell < grid.size(); ++cell) {
    x[cell] = grid.x_of(cell);
    y[cell] = grid.y_of(cell);
  }
  std::vector<std::uint8_t> cells;
  cells.reserve(grid.size());
  for (const double value :
       raster_->values_at({{{"x", std::move(x)}, {"y", std::move(y)}}}, grid.crs)) {
    cells.push_back(static_cast<std::uint8_t>(std::abs(value) > 0));
  }
  return cells;
}

}  // namespace yoke::geo::detail::gis
