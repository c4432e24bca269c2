#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include <yoke/geo/gis/gdal.hpp>
#include <yoke/geo/platform/cpu.hpp>

namespace yoke::geo::detail::gis {
namespace {

namespace fs = std::filesystem;

/// Each release of GDAL 3 has a library of another name, from libgdal.so.26 for 3.0.
std::vector<std::string> gdal_libraries() {
  if (const char* chosen = std::getenv("YOKE_GDAL")) return {chosen};
  constexpr int oldest = 26;
  constexpr int newest = 60;
  std::vector<std::string> files;
  for (int version = newest; version >= oldest; --version) {
    files.push_back(fmt::format("libgdal.so.{}", version));
  }
  if (const char* conda = std::getenv("CONDA_PREFIX")) {
    files.push_back(std::string(conda) + "/lib/libgdal.so");
  }
  return files;
}

Gdal load_gdal() {
  load_cpu_libraries();  // GDAL would bring in OpenBLAS without our settings.
  std::string cause;
  for (const std::string& file : gdal_libraries()) {
    if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
      // Most of the names are expected not to be there.
      const std::string error = dlerror();
      if (!error.starts_with(file + ": cannot open")) cause = fmt::format(" ({})", error);
      continue;
    }
    Gdal loaded{{{file}, "install GDAL 3"}};
    loaded.register_all();
    return loaded;
  }
  throw InputError(
      "GIS files and reference systems need GDAL 3, which could not be loaded" + cause +
      "; install it with "
      "`apt install gdal-bin`, `dnf install gdal` or `conda install -c conda-forge gdal`, or set "
      "YOKE_GDAL to the path of its libgdal.so");
}

/// The files beside a raster that GDAL may read. Overviews and masks are left out, as it would open
/// those in any format.
std::vector<std::string> side_files_of(const fs::path& path) {
  const std::string name = path.filename().string();
  const std::string stem = path.stem().string();
  if (fs::exists(path.string() + ".msk")) {
    throw InputError(path.string(),
                     "its mask is in a .msk file, which Yoke does not read; give the raster a "
                     "no-data value, as `gdalwarp -dstnodata` does");
  }
  return {name, name + ".aux.xml", name + ".vat.dbf", stem + ".tfw", stem + ".wld"};
}

}  // namespace

const Gdal& gdal() {
  static const Gdal loaded = load_gdal();
  return loaded;
}

Session::Session() : cache_limit_(gdal().cache_limit()) {
  constexpr std::int64_t enough = 32 << 20;
  gdal().set_cache_limit(std::min(cache_limit_, enough));
  gdal().push_handler(gdal().quiet_handler);
  gdal().reset_error();
}

Session::~Session() {
  gdal_.pop_handler();
  gdal_.set_cache_limit(cache_limit_);
}

bool has_failed() {
  constexpr int failure = 3;
  return gdal().error_type() >= failure;
}

std::string last_failure() {
  const std::string message = gdal().error_message();
  return message.empty() ? "GDAL gives no cause" : message.substr(0, message.find('\n'));
}

Owned open_dataset(const fs::path& path, unsigned kind, const std::string& variable) {
  std::error_code error;
  const std::string place = fs::absolute(path, error).lexically_normal().string();
  // GDAL takes whatever starts so for one of its virtual file systems.
  if (place.starts_with("/vsi") || !fs::is_regular_file(path, error)) {
    throw InputError(path.string(), "cannot be opened: it is not a file on this machine");
  }
  const bool is_raster = kind == open_raster;
  const char* const drivers[] = {is_raster ? "GTiff" : "GPKG",
                                 is_raster ? "netCDF" : "ESRI Shapefile", nullptr};
  const std::vector<std::string> beside =
      is_raster ? side_files_of(path) : std::vector<std::string>();
  std::vector<const char*> siblings;
  for (const std::string& name : beside) {
    if (fs::exists(path.parent_path() / name)) siblings.push_back(name.c_str());
  }
  siblings.push_back(nullptr);

  std::string name = fs::canonical(fs::absolute(path).parent_path()) / path.filename();
  if (!variable.empty()) name = fmt::format(R"(NETCDF:"{}":{})", name, variable);
  const Session session;
  Owned dataset(
      gdal().open(name.c_str(), kind, drivers, nullptr, is_raster ? siblings.data() : nullptr),
      gdal().close);
  if (dataset) return dataset;
  throw InputError(path.string(), fmt::format("cannot be read as {}{}",
                                              is_raster ? "a GeoTIFF or NetCDF raster"
                                                        : "a GeoPackage or a shapefile",
                                              has_failed() ? ": " + last_failure() : ""));
}

}  // namespace yoke::geo::detail::gis
