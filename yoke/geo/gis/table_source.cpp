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
                         std::optional<Earlier> earlier)
    : path_(path), is_for_fit_(!earlier), is_inherited_(earlier && !earlier->crs.empty()), crs_(earlier ? earlier->crs : "") {
  if (is_vector_file(path)) layer_.emplace(path, point_kind);
  for (const CovariateRaster& raster : options.gis.rasters) rasters_.emplace_back(raster, options.missing_markers);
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

ColumnRoles TableSource::with_own_columns(ColumnRoles columns) const {
  if (layer_ && columns.coordinates.empty()) columns.coordinates = axes_of_system(crs_);
  for (const RasterReader& raster : rasters_) {
    if (std::ranges::count(columns.covariates, raster.source().name) > 0) continue;
    columns.covariates.push_back(raster.source().name);
  }
  return columns;
}

io::Sheet TableSource::open(const ColumnRoles& columns, bool are_chosen, const Device& host,
                            io::ReadSheetOptions options) const {
  if (!layer_) return {path_, host, options};
  options.measurements->quotes = true;
  const std::string text =
      csv_of_points(*layer_, {columns.coordinates, are_chosen, crs_}, options.progress);
  return io::Sheet::of_text(layer_->name(), text, host, options);
}

ColumnRoles TableSource::in_sheet(ColumnRoles columns, const io::Sheet& sheet) {
  for (const RasterReader& raster : rasters_) {
    const std::string& name = raster.source().name;
    const auto is_it = [&](const std::string& other) { return other == name; };
    if (std::ranges::none_of(columns.covariates, is_it)) {
      throw InputError("--raster",
                       fmt::format("the model has no covariate {}", io::detail::shown(name)));
    }
    if (!sheet.find(name)) {
      std::erase_if(columns.covariates, is_it);
      std::erase_if(columns.factors, is_it);
    } else if (is_for_fit_) {
      warnings_.push_back(fmt::format("{}: it has a column '{}', which is used in place of {}",
                                      sheet.name(), name, raster.source().file.string()));
    }
  }
  return columns;
}

void TableSource::complete(Observations& rows, const ColumnRoles& columns,
                            const Observations* data) const {
  // A model's own system needs no check, so a table in it needs no GDAL.
  if (!is_inherited_) require_within_system(rows.places, crs_);
  rows.crs = crs_;
  std::vector<Column>& covariates = rows.places.covariates;
  for (std::size_t i = 0; i < columns.covariates.size(); ++i) {
    const std::string& name = columns.covariates[i];
    const auto raster = std::ranges::find(
        rasters_, name, [](const RasterReader& each) { return each.source().name; });
    const bool is_in_sheet =
        i < covariates.size() && io::detail::are_alike(covariates[i].name, name);
    if (raster == rasters_.end() || is_in_sheet) continue;
    std::vector<double> values = raster->values_at(rows.places, crs_);
    Column column;
    if (data != nullptr) {
      column = raster->column_like(data->places.covariates[i], std::move(values));
    } else if (std::ranges::count(columns.factors, name) > 0 ||
               (is_for_fit_ && raster->has_names())) {
      column = raster->factor_from(std::move(values), raster->has_names());
    } else {
      column = {name, std::move(values)};
    }
    covariates.insert(covariates.begin() + static_cast<std::ptrdiff_t>(i), std::move(column));
  }
}

}  // namespace yoke::geo::detail::gis
