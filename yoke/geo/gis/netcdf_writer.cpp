#include <cstdint>
#include <utility>

#include <yoke/geo/gis/raster_writer.hpp>
#include <yoke/geo/gis/reference_system.hpp>

namespace yoke::geo::detail::gis {
namespace {

/// GDAL's calls for arrays, without which it would number the variables' names. They came with
/// GDAL 3.1, so they are looked up only here.
struct GdalArrays {
  using Size = std::uint64_t;
  using NewAttribute = Handle(Handle, const char*, std::size_t, const Size*, Handle, Words);

  const yoke::detail::SharedLibrary& library = gdal().library;
  YOKE_GDAL(create, GDALCreateMultiDimensional, Handle(Handle, const char*, Words, Words));
  YOKE_GDAL(root, GDALDatasetGetRootGroup, Handle(Handle));
  YOKE_GDAL(release_group, GDALGroupRelease, void(Handle));
  YOKE_GDAL(number_type, GDALExtendedDataTypeCreate, Handle(int));
  YOKE_GDAL(text_type, GDALExtendedDataTypeCreateString, Handle(std::size_t));
  YOKE_GDAL(release_type, GDALExtendedDataTypeRelease, void(Handle));
  YOKE_GDAL(new_dimension, GDALGroupCreateDimension,
            Handle(Handle, const char*, const char*, const char*, Size, Words));
  YOKE_GDAL(release_dimension, GDALDimensionRelease, void(Handle));
  YOKE_GDAL(new_array, GDALGroupCreateMDArray,
            Handle(Handle, const char*, std::size_t, Handle*, Handle, Words));
  YOKE_GDAL(release_array, GDALMDArrayRelease, void(Handle));
  YOKE_GDAL(set_nodata, GDALMDArraySetNoDataValueAsDouble, int(Handle, double));
  YOKE_GDAL(set_system, GDALMDArraySetSpatialRef, int(Handle, Handle));
  YOKE_GDAL(write, GDALMDArrayWrite,
            int(Handle, const Size*, const std::size_t*, const void*, const void*, Handle,
                const void*, const void*, std::size_t));
  YOKE_GDAL(group_attribute, GDALGroupCreateAttribute, NewAttribute);
  YOKE_GDAL(array_attribute, GDALMDArrayCreateAttribute, NewAttribute);
  YOKE_GDAL(write_attribute, GDALAttributeWriteString, int(Handle, const char*));
  YOKE_GDAL(release_attribute, GDALAttributeRelease, void(Handle));
};

class NetCdfWriter final : public RasterWriter {
 public:
  NetCdfWriter(io::OutputFile& file, const MapLayout& layout) : RasterWriter(file, layout.nodata) {
    const WritingSession session;
    const CellGrid& grid = layout.grid;
    if (constexpr std::size_t max_cells = 500'000'000; grid.size() > max_cells) {
      throw InputError(file.path().string(),
                       "a NetCDF map has at most 500 million cells; name it .tif");
    }
    // The newer format goes through HDF5, which crashes at exit once a disk has been full.
    const char* const classic[] = {"FORMAT=NC2", nullptr};
    Handle dataset = keep(api_.create(gdal().driver("netCDF"), temporary_name(), nullptr, classic),
                          gdal().close);
    root_ = keep(api_.root(dataset), api_.release_group);
    number_ = keep(api_.number_type(type_double), api_.release_type);
    text_ = keep(api_.text_type(0), api_.release_type);
    for (const auto& [key, value] : layout.metadata)
      annotate(api_.group_attribute, root_, key, value);

    const bool in_degrees = is_in_degrees(grid.crs);
    const auto [rows, y] = add_axis(in_degrees ? "lat" : "y", "Y", grid.rows);
    const auto [columns, x] = add_axis(in_degrees ? "lon" : "x", "X", grid.columns);
    Handle dimensions[] = {rows, columns};
    for (const std::string& name : layout.bands) {
      arrays_.push_back(keep(api_.new_array(root_, name.c_str(), 2, dimensions, number_, nullptr),
                             api_.release_array));
      require(api_.set_nodata(arrays_.back(), layout.nodata) != 0);
      if (!grid.crs.empty())
        require(api_.set_system(arrays_.back(), parse_system(grid.crs).get()) != 0);
    }
    // Whatever is defined after the first write moves all the data.
    write_centres(x, grid.columns, [&](std::size_t column) { return grid.x_of(column); });
    write_centres(y, grid.rows, [&](std::size_t row) { return grid.y_of(row * grid.columns); });
  }

 private:
  void annotate(GdalArrays::NewAttribute* make, Handle owner, const std::string& key,
                const std::string& value) {
    Handle attribute =
        keep(make(owner, key.c_str(), 0, nullptr, text_, nullptr), api_.release_attribute);
    require(api_.write_attribute(attribute, value.c_str()) != 0);
  }

  /// Returns its dimension, and the array of its coordinates.
  std::pair<Handle, Handle> add_axis(const char* name, const std::string& letter,
                                     std::size_t count) {
    const std::string kind = "HORIZONTAL_" + letter;
    Handle dimension = keep(api_.new_dimension(root_, name, kind.c_str(), nullptr, count, nullptr),
                            api_.release_dimension);
    Handle array =
        keep(api_.new_array(root_, name, 1, &dimension, number_, nullptr), api_.release_array);
    annotate(api_.array_attribute, array, "axis", letter);
    return {dimension, array};
  }

  template <class Centre>
  void write_centres(Handle array, std::size_t count, Centre centre_of) {
    std::vector<double> centres(count);
    for (std::size_t i = 0; i < count; ++i) centres[i] = centre_of(i);
    const GdalArrays::Size start = 0;
    require(api_.write(array, &start, &count, nullptr, nullptr, number_, centres.data(), nullptr,
                       0) != 0);
  }

  void write_rows(std::size_t band, std::size_t first_row, const CellGrid& strip,
                  std::vector<double>& values) override {
    const GdalArrays::Size start[] = {first_row, 0};
    const std::size_t count[] = {strip.rows, strip.columns};
    require(api_.write(arrays_[band], start, count, nullptr, nullptr, number_, values.data(),
                       nullptr, 0) != 0);
  }

  GdalArrays api_;
  Handle root_ = nullptr;
  Handle number_ = nullptr;
  Handle text_ = nullptr;
  std::vector<Handle> arrays_;
};

}  // namespace

std::unique_ptr<MapWriter> netcdf_writer(io::OutputFile& file, const MapLayout& layout) {
  return std::make_unique<NetCdfWriter>(file, layout);
}

}  // namespace yoke::geo::detail::gis
