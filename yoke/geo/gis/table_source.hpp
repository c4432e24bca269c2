#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <yoke/geo/columns.hpp>
#include <yoke/geo/gis.hpp>
#include <yoke/geo/gis/layer.hpp>
#include <yoke/geo/gis/raster_reader.hpp>
#include <yoke/geo/table.hpp>

namespace yoke::geo::detail::gis {

/// The names of the coordinates in a system, where the user has given none.
std::vector<std::string> axes_of_system(const std::string& crs);

/// For coordinates whose system is not known: that of the files that go with them, with a warning.
/// Throws InputError if those differ, or if they are degrees and the distance is Euclidean.
std::string assumed_system(std::span<const std::string> of_files, std::optional<Distance> distance,
                           std::vector<std::string>& warnings);

[[noreturn]] void refuse_without_raster(const std::string& covariate);

/// What a GIS adds to reading a table: a reference system, points in place of text, and covariates
/// from rasters. A plain table with no such options does not load GDAL.
class TableSource {
 public:
  /// What the rows must agree with: a model, or the data that places are for.
  struct Earlier {
    std::string crs;
    Distance distance;
  };

  TableSource(const std::filesystem::path& path, const ReadTableOptions& options,
              std::optional<Earlier> earlier);

  /// Of the rows, which have been reprojected if they were in another.
  [[nodiscard]] const std::string& crs() const { return crs_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// For a fit: names the points' coordinates, and makes each raster a covariate.
  [[nodiscard]] ColumnRoles with_own_columns(ColumnRoles columns) const;
  /// `are_chosen` says that the user named the coordinates.
  [[nodiscard]] io::Sheet open(const ColumnRoles& columns, bool are_chosen, const Device& host,
                               io::ReadSheetOptions options) const;
  /// Without the covariates that are to come from rasters, because the sheet lacks them.
  ColumnRoles in_sheet(ColumnRoles columns, const io::Sheet& sheet);
  /// Puts those covariates among the others, and sets the system.  Places take the kind of each covariate from the `data`.
  void complete(Observations& rows, const ColumnRoles& columns,
                 const Observations* data = nullptr) const;

 private:
  std::filesystem::path path_;
  bool is_for_fit_;
  bool is_inherited_;  ///< Whether the system is the earlier one.
  std::optional<VectorLayer> layer_;
  std::vector<RasterReader> rasters_;
  std::string crs_;
  std::vector<std::string> warnings_;
};

}  // namespace yoke::geo::detail::gis
