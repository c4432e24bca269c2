#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/gis.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::geo {

struct MapOptions {
  /// The side of a cell, or its width and its height, in the units of the map's reference system.
  std::vector<double> cell;
  /// It grows to the east and the south if it is no whole number of cells. By default it is that of
  /// the mask, or else of the data.
  std::optional<Extent> extent;
  /// Polygons in a GeoPackage or a shapefile, or a raster whose cells with no data or with 0 are
  /// outside. Only the cells whose centres are inside are predicted.
  std::filesystem::path mask;
  /// The map's reference system, which is by default the data's, and a raster for each covariate.
  /// Data whose system is not known are taken to be in the map's.
  GisOptions gis;
  std::string time;  ///< For a model with a time: a number, or a date of ISO 8601.
  double nodata = -9999;
  /// Numbers that stand for a missing one in a raster, as they are written, beside its own no-data.
  std::vector<std::string> missing_markers;
  PredictOptions prediction;
};

struct MapSummary {
  std::size_t columns = 0;
  std::size_t rows = 0;
  Extent extent;
  std::string crs;              ///< Empty if it is not known.
  std::uint64_t places = 0;     ///< The cells within the mask.
  std::uint64_t predicted = 0;  ///< Those of them that have a prediction.
  double least = 0;             ///< Of the predictions.
  double most = 0;
  /// For a report, the centres of up to about 200,000 evenly spaced cells, in the data's system.
  Places sample;
  /// At those. Its effort and its warnings are of the whole map.
  Prediction prediction;
};

/// Whether the name is that of a GeoTIFF or NetCDF file.
bool is_raster_name(const std::filesystem::path& path);

/// Throws InputError for what `write_map` would refuse in the options, the model or the file's
/// name, which may be empty. So a caller can learn of that before it reads the data.
void check_map(const std::filesystem::path& path, const Model& model, const MapOptions& options);

/// Predicts at the centre of each cell of a map, writes the results and commits the file. Without a
/// file there is only the summary. The map is made in strips, so its size does not limit it.
///
/// A file named .tif is a GeoTIFF, and one named .nc is NetCDF. Both have the bands `prediction`,
/// `variance` and `field_variance`, and with a transform `lower` and `upper`. Any other file is a
/// table with a row for each cell. A cell has no data if it is outside the mask, lacks a covariate,
/// or has a level that no observation has.
///
/// ```cpp
/// io::OutputFile file("zinc.tif");
/// geo::write_map(&file, data, model, device, {.cell = {25}, .gis = {.crs = "EPSG:28992"}});
/// ```
MapSummary write_map(io::OutputFile* file, const Observations& data, const Model& model,
                     const Device& device, const MapOptions& options);

}  // namespace yoke::geo
