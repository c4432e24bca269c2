#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/geo/columns.hpp>
#include <yoke/geo/gis.hpp>
#include <yoke/geo/screening.hpp>
#include <yoke/io/sheet.hpp>

/// From a file to observations and places. Whatever could be misread throws InputError, with the
/// file, the line, the cause and the option that settles it.
namespace yoke::geo {

struct ReadTableOptions {
  /// Those that are not chosen are found from the header, or taken from the model.
  ColumnRoles columns;
  /// Needed if the coordinates seem to be degrees. A model has its own.
  std::optional<Distance> distance;
  /// Further marks of a missing value, as they are written: "-9999" or "n.d.".
  std::vector<std::string> missing_markers;
  Screening screening;
  io::MeasurementOptions layout;
  ProgressCallback progress;
  /// For places whose table has no time, the one that they all have. See `at_time`.
  std::string time_of_places;
  GisOptions gis;
};

struct Table : Screened {
  io::Sheet sheet;
  ColumnRoles columns;
  Distance distance;
};

/// Reads a CSV, TSV or Geo-EAS file of measurements, or the points of a GeoPackage or a shapefile,
/// and screens its rows for a fit.
///
/// ```cpp
/// const geo::Table table = geo::read_table("soil.csv", host, {.columns = {.value = "zinc"}});
/// const geo::Fit result = geo::fit(table.data, device, {.form = {table.distance}});
/// ```
Table read_table(const std::filesystem::path& path, const Device& host,
                 const ReadTableOptions& options = {});

/// Reads the data from which a model is to predict. The model names the columns.
Table read_table(const std::filesystem::path& path, const Model& model, const Device& host,
                 const ReadTableOptions& options = {});

/// What a table calls a row of its `data`: the entry in a column such as "id" or "site", or else in
/// the first, if that column plays no other part. Otherwise it is empty.
std::string name_of_row(const Table& table, std::size_t row);

struct PlacesTable {
  io::Sheet sheet;
  /// Every row, with NaN for what is missing. A variable is empty if the table has no such column.
  Observations rows;
  std::vector<std::string> warnings;
};

/// Places at which to predict from `data`, whose names its columns have unless `options` renames
/// the coordinates. The table needs the time and the covariates, but no error variances. Values of
/// any variable but the `predicted` one get a warning, as they will not be used.
PlacesTable read_places(const std::filesystem::path& path, const Table& data, const Device& host,
                        const ReadTableOptions& options = {}, std::size_t predicted = 0);

}  // namespace yoke::geo
