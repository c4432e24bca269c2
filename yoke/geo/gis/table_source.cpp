#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/gis/point_table.hpp>
#include <yoke/geo/gis/table_source.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail::gis {

std::vector<std::string> axes_of_system(const std::string& crs) {
  if (is_in_degrees(crs)) return {"lon", "lat"};
  return {"x", "y"};
}

std::string assumed_system(std::span<const std::string> of_files, std::optional<Distance> distance,
                           std::vector<std::string>& warnings) {
  std::string common;
  for (const std::string& crs : of_files) {
    if (common.empty()) common = crs;
    if (crs.empty() || are_same_system(crs, common)) continue;
    throw InputError(
        fmt::format("the files are in {} and in {}; give the data's reference system "
                    "with --crs, and they are reprojected",
                    name_of_system(common), name_of_system(crs)));
  }
  if (common.empty()) return common;
  if (distance && is_in_degrees(common) != (distance == Distance::great_circle)) {
    throw InputError(
        fmt::format("a file is in {}, which is {}in degrees, but the model's distance is {}; "
                    "give the data's reference system with --crs, and it is reprojected",
                    name_of_system(common), is_in_degrees(common) ? "" : "not ",
                    is_in_degrees(common) ? "Euclidean" : "great-circle"));
  }
  warnings.push_back(
      fmt::format("the data's reference system was not given, so it is taken to be "
                  "that of the GIS files, {}; if it is another, give it with --crs",
                  name_of_system(common)));
  return common;
}

void refuse_without_raster(const std::string& covariate) {
  throw InputError(
      fmt::format("the model needs '{0}' in each cell; give it with --raster {0}=FILE", covariate));
}

TableSource::TableSource(const std::filesystem::path& path, const ReadTableOptions& options,
                         const std::optional<Earlier>& earlier)
    : path_(path),
      is_for_fit_(!earlier),
      is_inherited_(earlier && !earlier->crs.empty()),
      crs_(earlier ? earlier->crs : "") {
  if (is_vector_file(path)) layer_.emplace(path, point_kind);
  for (const CovariateRaster& raster : options.gis.rasters) {
    if (raster_named(raster.name) != nullptr)
      throw InputError("--raster", "there are two for " + io::detail::shown(raster.name));
    rasters_.emplace_back(raster, options.missing_markers);
  }
  const std::string& chosen = options.gis.crs;
  if (!chosen.empty() && !crs_.empty() && !are_same_system(chosen, crs_)) {
    throw InputError("--crs",
                     fmt::format("the model is in {}, so a table's coordinates must be too; only a "
                                 "GeoPackage, a shapefile or a map is reprojected",
                                 name_of_system(crs_)));
  }
  if (crs_.empty() && !chosen.empty()) crs_ = text_of_system(parse_system(chosen).get());
  if (crs_.empty() && layer_ && is_for_fit_) crs_ = layer_->crs();
  if (crs_.empty()) {
    std::vector<std::string> of_files{layer_ ? layer_->crs() : ""};
    for (const RasterReader& raster : rasters_) of_files.push_back(raster.crs());
    crs_ = assumed_system(of_files, earlier ? std::optional(earlier->distance) : std::nullopt,
                          warnings_);
  }
  if (earlier && !is_inherited_) distance_in_system(crs_, earlier->distance);
}

ColumnRoles TableSource::with_axes(ColumnRoles columns) const {
  if (layer_ && columns.coordinates.empty()) columns.coordinates = axes_of_system(crs_);
  return columns;
}

io::Sheet TableSource::open(const ColumnRoles& columns, bool are_chosen, const Device& host,
                            io::ReadSheetOptions options) const {
  if (!layer_) return {path_, host, options};
  options.measurements->quotes = true;
  const std::string text =
      csv_of_points(*layer_, {columns.coordinates, are_chosen, crs_}, options.progress);
  return {layer_->name(), text, host, options};
}

const RasterReader* TableSource::raster_named(const std::string& name) const {
  const auto is_it = [&](const RasterReader& raster) { return raster.source().name == name; };
  const auto found = std::ranges::find_if(rasters_, is_it);
  return found == rasters_.end() ? nullptr : &*found;
}

bool TableSource::supplies(const std::string& name, const io::Sheet& sheet) const {
  return raster_named(name) != nullptr && !sheet.find(name);
}

ColumnRoles TableSource::in_sheet(ColumnRoles columns, const io::Sheet& sheet) const {
  const auto is_supplied = [&](const std::string& name) { return supplies(name, sheet); };
  std::erase_if(columns.covariates, is_supplied);
  std::erase_if(columns.factors, is_supplied);
  return columns;
}

ColumnRoles TableSource::with_rasters(ColumnRoles columns, const std::vector<std::string>& factors,
                                      const io::Sheet& sheet) {
  for (const RasterReader& raster : rasters_) {
    const auto& [name, file] = raster.source();
    if (std::ranges::count(columns.covariates, name) == 0) columns.covariates.push_back(name);
    if (!supplies(name, sheet)) {
      warnings_.push_back(fmt::format("{}: it has a column '{}', which is used in place of {}",
                                      sheet.name(), name, file.string()));
    } else if (raster.has_names() || std::ranges::count(factors, name) > 0) {
      columns.factors.push_back(name);
    }
  }
  return columns;
}

void TableSource::check_rasters(const ColumnRoles& columns) const {
  for (const RasterReader& raster : rasters_) {
    const std::string& name = raster.source().name;
    if (std::ranges::count(columns.covariates, name) > 0) continue;
    throw InputError("--raster",
                     fmt::format("the model has no covariate {}", io::detail::shown(name)));
  }
}

void TableSource::check_coordinates(const Places& places) const {
  // A model's own system needs no check, so a table in it needs no GDAL.
  if (!is_inherited_) require_within_system(places, crs_);
}

Column TableSource::covariate(const std::string& name, const Places& places,
                              const ColumnRoles& columns, const Column* observed) const {
  const RasterReader& raster = *raster_named(name);
  std::vector<double> values = raster.values_at(places, crs_);
  if (observed != nullptr) return raster.column_like(*observed, std::move(values));
  if (std::ranges::count(columns.factors, name) == 0) return {name, std::move(values)};
  return raster.factor_from(std::move(values), raster.has_names());
}

}  // namespace yoke::geo::detail::gis
