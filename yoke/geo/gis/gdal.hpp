#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <type_traits>

#include <yoke/core/detail/shared_library.hpp>

/// The part of GDAL's C API that we use, all of which is the same in every GDAL 3. It is declared
/// here so that a build needs no GDAL, and is tied to no version of it.
namespace yoke::geo::detail::gis {

using Handle = void*;
using Words = const char* const*;  ///< A list that ends with a null.

inline constexpr unsigned open_raster = 0x02;
inline constexpr unsigned open_vector = 0x04;
inline constexpr int type_byte = 1;
inline constexpr int type_double = 7;
inline constexpr int io_read = 0;
inline constexpr int io_write = 1;

struct Envelope {
  double west;
  double east;
  double south;
  double north;
};

/// As YOKE_IMPORT, but with the type given.
#define YOKE_GDAL(member, function, ...) \
  std::add_pointer_t<__VA_ARGS__> const member = library.find<__VA_ARGS__>(#function)

struct Gdal {
  using ErrorHandler = void(int, int, const char*);

  yoke::detail::SharedLibrary library;
  YOKE_GDAL(register_all, GDALAllRegister, void());
  YOKE_GDAL(free, VSIFree, void(void*));
  YOKE_GDAL(quiet_handler, CPLQuietErrorHandler, ErrorHandler);
  YOKE_GDAL(push_handler, CPLPushErrorHandler, void(ErrorHandler*));
  YOKE_GDAL(pop_handler, CPLPopErrorHandler, void());
  YOKE_GDAL(reset_error, CPLErrorReset, void());
  YOKE_GDAL(error_type, CPLGetLastErrorType, int());
  YOKE_GDAL(error_message, CPLGetLastErrorMsg, const char*());
  YOKE_GDAL(set_option, CPLSetThreadLocalConfigOption, void(const char*, const char*));
  YOKE_GDAL(cache_limit, GDALGetCacheMax64, std::int64_t());
  YOKE_GDAL(set_cache_limit, GDALSetCacheMax64, void(std::int64_t));

  YOKE_GDAL(driver, GDALGetDriverByName, Handle(const char*));
  YOKE_GDAL(open, GDALOpenEx, Handle(const char*, unsigned, Words, Words, Words));
  YOKE_GDAL(create, GDALCreate, Handle(Handle, const char*, int, int, int, int, Words));
  YOKE_GDAL(close, GDALClose, void(Handle));
  YOKE_GDAL(description, GDALGetDescription, const char*(Handle));
  YOKE_GDAL(set_description, GDALSetDescription, void(Handle, const char*));
  YOKE_GDAL(metadata, GDALGetMetadata, Words(Handle, const char*));
  YOKE_GDAL(set_metadata, GDALSetMetadataItem, int(Handle, const char*, const char*, const char*));

  YOKE_GDAL(columns, GDALGetRasterXSize, int(Handle));
  YOKE_GDAL(rows, GDALGetRasterYSize, int(Handle));
  YOKE_GDAL(band_count, GDALGetRasterCount, int(Handle));
  YOKE_GDAL(band, GDALGetRasterBand, Handle(Handle, int));
  YOKE_GDAL(geotransform, GDALGetGeoTransform, int(Handle, double*));
  YOKE_GDAL(set_geotransform, GDALSetGeoTransform, int(Handle, double*));
  YOKE_GDAL(invert_geotransform, GDALInvGeoTransform, int(double*, double*));
  YOKE_GDAL(raster_system, GDALGetSpatialRef, Handle(Handle));
  YOKE_GDAL(set_raster_system, GDALSetSpatialRef, int(Handle, Handle));
  YOKE_GDAL(band_io, GDALRasterIO,
            int(Handle, int, int, int, int, int, void*, int, int, int, int, int));
  YOKE_GDAL(validity_band, GDALGetMaskBand, Handle(Handle));
  YOKE_GDAL(scale, GDALGetRasterScale, double(Handle, int*));
  YOKE_GDAL(offset, GDALGetRasterOffset, double(Handle, int*));
  YOKE_GDAL(set_nodata, GDALSetRasterNoDataValue, int(Handle, double));
  YOKE_GDAL(category_names, GDALGetRasterCategoryNames, Words(Handle));
  YOKE_GDAL(attribute_table, GDALGetDefaultRAT, Handle(Handle));
  YOKE_GDAL(attribute_with_usage, GDALRATGetColOfUsage, int(Handle, int));
  YOKE_GDAL(attribute_row, GDALRATGetRowOfValue, int(Handle, double));
  YOKE_GDAL(attribute_text, GDALRATGetValueAsString, const char*(Handle, int, int));
  YOKE_GDAL(rasterise, GDALRasterizeGeometries,
            int(Handle, int, const int*, int, const Handle*, void*, void*, const double*, Words,
                void*, void*));

  YOKE_GDAL(layer_count, GDALDatasetGetLayerCount, int(Handle));
  YOKE_GDAL(layer, GDALDatasetGetLayer, Handle(Handle, int));
  YOKE_GDAL(layer_name, OGR_L_GetName, const char*(Handle));
  YOKE_GDAL(layer_type, OGR_L_GetGeomType, unsigned(Handle));
  YOKE_GDAL(layer_system, OGR_L_GetSpatialRef, Handle(Handle));
  YOKE_GDAL(layer_fields, OGR_L_GetLayerDefn, Handle(Handle));
  YOKE_GDAL(rewind, OGR_L_ResetReading, void(Handle));
  YOKE_GDAL(next_feature, OGR_L_GetNextFeature, Handle(Handle));
  YOKE_GDAL(field_count, OGR_FD_GetFieldCount, int(Handle));
  YOKE_GDAL(field, OGR_FD_GetFieldDefn, Handle(Handle, int));
  YOKE_GDAL(field_name, OGR_Fld_GetNameRef, const char*(Handle));
  YOKE_GDAL(field_type, OGR_Fld_GetType, int(Handle));
  YOKE_GDAL(destroy_feature, OGR_F_Destroy, void(Handle));
  YOKE_GDAL(has_field, OGR_F_IsFieldSetAndNotNull, int(Handle, int));
  YOKE_GDAL(field_text, OGR_F_GetFieldAsString, const char*(Handle, int));
  YOKE_GDAL(field_number, OGR_F_GetFieldAsDouble, double(Handle, int));
  YOKE_GDAL(field_date, OGR_F_GetFieldAsDateTimeEx,
            int(Handle, int, int*, int*, int*, int*, int*, float*, int*));
  YOKE_GDAL(geometry, OGR_F_GetGeometryRef, Handle(Handle));
  YOKE_GDAL(geometry_type, OGR_G_GetGeometryType, unsigned(Handle));
  YOKE_GDAL(flat_type, OGR_GT_Flatten, unsigned(unsigned));
  YOKE_GDAL(type_has_z, OGR_GT_HasZ, int(unsigned));
  YOKE_GDAL(is_empty, OGR_G_IsEmpty, int(Handle));
  YOKE_GDAL(part_count, OGR_G_GetGeometryCount, int(Handle));
  YOKE_GDAL(part, OGR_G_GetGeometryRef, Handle(Handle, int));
  YOKE_GDAL(point, OGR_G_GetPoint, void(Handle, int, double*, double*, double*));
  YOKE_GDAL(envelope, OGR_G_GetEnvelope, void(Handle, Envelope*));
  YOKE_GDAL(without_curves, OGR_G_GetLinearGeometry, Handle(Handle, double, Words));
  YOKE_GDAL(segmentise, OGR_G_Segmentize, void(Handle, double));
  YOKE_GDAL(transform_geometry, OGR_G_Transform, int(Handle, Handle));
  YOKE_GDAL(destroy_geometry, OGR_G_DestroyGeometry, void(Handle));

  YOKE_GDAL(new_system, OSRNewSpatialReference, Handle(const char*));
  YOKE_GDAL(release_system, OSRRelease, void(Handle));
  YOKE_GDAL(from_epsg, OSRImportFromEPSG, int(Handle, int));
  YOKE_GDAL(from_wkt, OSRImportFromWkt, int(Handle, char**));
  YOKE_GDAL(to_wkt, OSRExportToWktEx, int(Handle, char**, Words));
  YOKE_GDAL(set_axis_order, OSRSetAxisMappingStrategy, void(Handle, int));
  YOKE_GDAL(system_name, OSRGetName, const char*(Handle));
  YOKE_GDAL(authority, OSRGetAuthorityName, const char*(Handle, const char*));
  YOKE_GDAL(authority_code, OSRGetAuthorityCode, const char*(Handle, const char*));
  YOKE_GDAL(is_geographic, OSRIsGeographic, int(Handle));
  YOKE_GDAL(is_projected, OSRIsProjected, int(Handle));
  YOKE_GDAL(radians_per_unit, OSRGetAngularUnits, double(Handle, char**));
  YOKE_GDAL(is_same_system, OSRIsSameEx, int(Handle, Handle, Words));
  YOKE_GDAL(new_transformation, OCTNewCoordinateTransformation, Handle(Handle, Handle));
  YOKE_GDAL(destroy_transformation, OCTDestroyCoordinateTransformation, void(Handle));
  YOKE_GDAL(transform, OCTTransformEx, int(Handle, int, double*, double*, double*, int*));
};

/// Loaded at the first call. Throws InputError, which says how to install GDAL, if there is none.
const Gdal& gdal();

/// Something of GDAL's, with the call that frees it.
using Owned = std::unique_ptr<void, void (*)(Handle)>;

/// While one lives, GDAL prints nothing on this thread, and keeps few of a raster's blocks.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 protected:
  const Gdal& gdal_ = gdal();

 private:
  std::int64_t cache_limit_;
};

/// Whether a call has failed on this thread since the session began.
bool has_failed();
/// GDAL's words for the last failure.
std::string last_failure();

/// Opens a GeoTIFF or NetCDF file, or with `open_vector` a GeoPackage or a shapefile. Only a file
/// on this machine and of those formats is opened, since GDAL's other paths and formats can lead to
/// the network or to other files. `variable` is one of those in a NetCDF file.
Owned open_dataset(const std::filesystem::path& path, unsigned kind,
                   const std::string& variable = "");

}  // namespace yoke::geo::detail::gis
