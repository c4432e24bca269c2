#pragma once

#include <filesystem>
#include <string>
#include <vector>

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

}  // namespace yoke::geo
