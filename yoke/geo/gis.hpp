#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

/// What tables and maps take from a GIS. GDAL is loaded when one of these is first used.
namespace yoke::geo {

/// A covariate that is read from a GeoTIFF or NetCDF file. A place has the value of the cell that
/// it lies in. Of several bands or variables, the one with the covariate's name is taken.
struct CovariateRaster {
  std::string name;
  std::filesystem::path file;
};

struct GisOptions {
  /// The reference system of the coordinates, as EPSG:N or WKT. The points of a GeoPackage or a
  /// shapefile that has another are reprojected to it.
  std::string crs;
  /// For the covariates that a table has no column for.
  std::vector<CovariateRaster> rasters;
};

/// The distance for coordinates in a reference system, which may be empty: great-circle for
/// degrees, unless another is chosen. Throws InputError if the chosen one does not suit the system.
std::optional<Distance> distance_in_system(const std::string& crs, std::optional<Distance> chosen);

/// Records the reference system of observations that did not come from `read_table`. Throws
/// InputError if GDAL does not know it, or if the coordinates cannot be in it.
///
/// ```cpp
/// geo::set_system(data, "EPSG:28992");
/// ```
void set_system(Observations& data, const std::string& crs);

/// A raster's value at each place, or NaN where it has none. It is a factor if the raster names its
/// codes. `crs` is the places' system; if it is empty, they are taken to be in the raster's.
///
/// ```cpp
/// places.covariates.push_back(geo::sample_raster({"height", "dem.tif"}, places, "EPSG:4326"));
/// ```
Column sample_raster(const CovariateRaster& raster, const Places& places, const std::string& crs);

}  // namespace yoke::geo
