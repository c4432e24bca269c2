#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/gis/map_frame.hpp>
#include <yoke/geo/gis/table_source.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail::gis {
namespace {

/// Of a cell: by how much an extent may pass a whole number of them through rounding.
constexpr double cell_rounding = 1e-6;

/// Outwards, to multiples of a cell, so that maps of one region line up. A point on the edge
/// between two cells belongs to the one east or south of it.
Extent snapped(const Extent& extent, double width, double height, bool holds_points) {
  const double slack = holds_points ? cell_rounding : -cell_rounding;
  return {std::floor(extent.west / width + cell_rounding) * width,
          std::floor(extent.south / height - slack) * height,
          std::ceil(extent.east / width + slack) * width,
          std::ceil(extent.north / height - cell_rounding) * height};
}

std::set<std::string> levels_observed(const Column& factor, const Column& variable) {
  std::set<std::string> levels;
  for (std::size_t row = 0; row < factor.values.size() && levels.size() < factor.levels.size();
       ++row) {
    const double code = factor.values[row];
    if (code >= 0 && code < static_cast<double>(factor.levels.size()) &&
        !std::isnan(variable.values.at(row))) {
      levels.insert(factor.levels[static_cast<std::size_t>(code)]);
    }
  }
  return levels;
}

bool overlap(const Extent& map, const Extent& data, bool in_degrees) {
  const auto meets = [&](double turn) {
    return map.west <= data.east + turn && data.west + turn <= map.east;
  };
  return map.south <= data.north && data.south <= map.north &&
         (meets(0) || (in_degrees && (meets(360) || meets(-360))));
}

}  // namespace

MapFrame::MapFrame(const Observations& data, const Model& model, const MapOptions& options)
    : data_(data), is_on_sphere_(model.form.distance == Distance::great_circle) {
  if (!options.mask.empty()) mask_.emplace(options.mask);
  for (const Column& observed : data.places.covariates) {
    const auto raster =
        std::ranges::find(options.gis.rasters, observed.name, &CovariateRaster::name);
    if (raster == options.gis.rasters.end()) refuse_without_raster(observed.name);
    covariates_.push_back({RasterReader(*raster, options.missing_markers),
                           levels_observed(observed, data.variable(options.prediction.variable))});
  }
  settle_systems(model, options.gis.crs);
  lay_out(model, options);
}

void MapFrame::settle_systems(const Model& model, const std::string& chosen) {
  require_system_of(model, data_);
  data_crs_ = data_.crs.empty() ? model.crs : data_.crs;
  if (data_crs_.empty()) {
    std::vector<std::string> of_files;
    if (mask_) of_files.push_back(mask_->crs());
    for (const Covariate& covariate : covariates_) of_files.push_back(covariate.raster.crs());
    data_crs_ = chosen.empty() ? assumed_system(of_files, model.form.distance, warnings_) : chosen;
    distance_in_system(data_crs_, model.form.distance);
    require_within_system(data_.places, data_crs_);
  }
  grid_.crs = chosen.empty() ? data_crs_ : chosen;
  to_data_.emplace(grid_.crs, data_crs_);
  if (mask_) mask_->reproject(grid_.crs);
}

void MapFrame::lay_out(const Model& model, const MapOptions& options) {
  grid_.width = options.cell.front();
  grid_.height = options.cell.back();
  const Extent around_data =
      Reprojection(data_crs_, grid_.crs)(extent_around(data_.places, model.form.distance));
  Extent extent = snapped(mask_ ? mask_->extent() : around_data, grid_.width, grid_.height, !mask_);
  if (mask_ && mask_->is_raster()) extent = mask_->extent();
  extent = options.extent.value_or(extent);

  const double columns =
      std::max(std::ceil((extent.east - extent.west) / grid_.width - cell_rounding), 1.0);
  const double rows =
      std::max(std::ceil((extent.north - extent.south) / grid_.height - cell_rounding), 1.0);
  constexpr double max_side = 1e6;
  constexpr double max_cells = 4e9;
  if (!(std::max(columns, rows) <= max_side && columns * rows <= max_cells)) {
    throw InputError("--cell", fmt::format("the map would have {:.6g} by {:.6g} cells, and can "
                                           "have a million on a side and 4 billion in "
                                           "all; it is {:.6g} by {:.6g} in its own units, so give "
                                           "a larger cell or a smaller --extent",
                                           columns, rows, extent.east - extent.west,
                                           extent.north - extent.south));
  }
  grid_.west = extent.west;
  grid_.north = extent.north;
  grid_.columns = static_cast<std::size_t>(columns);
  grid_.rows = static_cast<std::size_t>(rows);
  if (overlap(extent, around_data, is_on_sphere_)) return;
  warnings_.push_back(
      fmt::format("the map lies outside the data, whose extent is {:.8g},{:.8g},{:.8g},{:.8g} "
                  "(west, south, east, north)",
                  around_data.west, around_data.south, around_data.east, around_data.north));
}

std::vector<std::string> MapFrame::axes() const {
  return to_data_->is_identity() ? names_of(data_.places.coordinates) : axes_of_system(grid_.crs);
}

Places MapFrame::places_in(const CellGrid& strip) {
  const std::vector<Column>& own = data_.places.coordinates;
  Places places{{{own[0].name, std::vector<double>(strip.size(), NAN)},
                 {own[1].name, std::vector<double>(strip.size(), NAN)}}};
  std::vector<double>& x = places.coordinates[0].values;
  std::vector<double>& y = places.coordinates[1].values;
  const std::vector<std::uint8_t> is_inside =
      mask_ ? mask_->covers(strip) : std::vector<std::uint8_t>(strip.size(), 1);
  for (std::size_t cell = 0; cell < strip.size(); ++cell) {
    if (is_inside[cell] == 0) continue;
    x[cell] = strip.x_of(cell);
    y[cell] = strip.y_of(cell);
  }
  (*to_data_)(x, y);
  for (std::size_t cell = 0; cell < strip.size(); ++cell) {
    if (is_on_sphere_ && std::abs(y[cell]) > 90) x[cell] = NAN;
    if (!std::isnan(x[cell])) ++cells_in_mask_;
  }
  for (std::size_t i = 0; i < covariates_.size(); ++i)
    places.covariates.push_back(covariate_at(i, places));
  return places;
}

/// Levels that the data lack are counted here, so that the whole map has one warning of them.
Column MapFrame::covariate_at(std::size_t index, const Places& places) {
  Covariate& covariate = covariates_[index];
  const std::vector<double>& x = places.coordinates[0].values;
  Column column = covariate.raster.column_like(data_.places.covariates[index],
                                               covariate.raster.values_at(places, data_crs_));
  std::vector<bool> is_known;
  is_known.reserve(column.levels.size());
  for (const std::string& level : column.levels) {
    is_known.push_back(covariate.known_levels.contains(level));
  }
  for (std::size_t cell = 0; cell < x.size(); ++cell) {
    double& value = column.values[cell];
    if (std::isnan(value)) {
      if (!std::isnan(x[cell])) ++covariate.lacking;
    } else if (!is_known.empty() && !is_known[static_cast<std::size_t>(value)]) {
      if (covariate.unseen++ == 0)
        covariate.an_unseen_level = column.levels[static_cast<std::size_t>(value)];
      value = NAN;
    }
  }
  return column;
}

std::vector<std::string> MapFrame::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const Covariate& covariate : covariates_) {
    const auto add = [&](std::uint64_t count, const std::string& cause) {
      if (count == 0) return;
      all.push_back(fmt::format("{}: no prediction for {} of the {} cells, where '{}' {}",
                                covariate.raster.source().file.string(), count, cells_in_mask_,
                                covariate.raster.source().name, cause));
    };
    add(covariate.lacking, "has no data");
    add(covariate.unseen, "has a level that the data do not, such as " +
                              io::detail::shown(covariate.an_unseen_level));
  }
  return all;
}

}  // namespace yoke::geo::detail::gis
