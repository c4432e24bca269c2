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
              const std::optional<Earlier>& earlier);

  /// Of the rows, which have been reprojected if they were in another.
  [[nodiscard]] const std::string& crs() const { return crs_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Names the coordinates of a layer's points, unless they have names.
  [[nodiscard]] ColumnRoles with_axes(ColumnRoles columns) const;
  /// `are_chosen` says that the user named the coordinates.
  [[nodiscard]] io::Sheet open(const ColumnRoles& columns, bool are_chosen, const Device& host,
                               io::ReadSheetOptions options) const;

  /// Whether a covariate is to come from a raster, because the sheet lacks it.
  [[nodiscard]] bool supplies(const std::string& name, const io::Sheet& sheet) const;
  /// Without those covariates.
  [[nodiscard]] ColumnRoles in_sheet(ColumnRoles columns, const io::Sheet& sheet) const;
  /// For a fit: with a covariate for each raster, which is a factor if it is among `factors`.
  ColumnRoles with_rasters(ColumnRoles columns, const std::vector<std::string>& factors,
                           const io::Sheet& sheet);
  /// Throws InputError for a raster that is of none of these covariates.
  void check_rasters(const ColumnRoles& columns) const;

  /// Throws InputError if the coordinates cannot be in the system.
  void check_coordinates(const Places& places) const;
  /// One that it supplies. For places to predict at, it is of the kind of the data's, `observed`.
  [[nodiscard]] Column covariate(const std::string& name, const Places& places,
                                 const ColumnRoles& columns, const Column* observed) const;

 private:
  [[nodiscard]] const RasterReader* raster_named(const std::string& name) const;

  std::filesystem::path path_;
  bool is_for_fit_;
  bool is_inherited_;  ///< Whether the system is the earlier one.
  std::optional<VectorLayer> layer_;
  std::vector<RasterReader> rasters_;
  std::string crs_;
  std::vector<std::string> warnings_;
};

}  // namespace yoke::geo::detail::gis
