#include <yoke/geo/gis/raster_writer.hpp>
#include <yoke/geo/gis/reference_system.hpp>

namespace yoke::geo::detail::gis {
namespace {

class GeoTiffWriter final : public RasterWriter {
 public:
  GeoTiffWriter(io::OutputFile& file, const MapLayout& layout) : RasterWriter(file, layout.nodata) {
    const WritingSession session;
    const CellGrid& grid = layout.grid;
    const char* const options[] = {"COMPRESS=DEFLATE", "PREDICTOR=3",      "ZLEVEL=1",
                                   "INTERLEAVE=BAND",  "BIGTIFF=IF_SAFER", nullptr};
    Handle dataset =
        keep(gdal().create(gdal().driver("GTiff"), temporary_name(), static_cast<int>(grid.columns),
                           static_cast<int>(grid.rows), static_cast<int>(layout.bands.size()),
                           type_double, options),
             gdal().close);
    require(gdal().set_geotransform(dataset, grid.geotransform().data()) == 0);
    if (!grid.crs.empty())
      require(gdal().set_raster_system(dataset, parse_system(grid.crs).get()) == 0);
    for (const auto& [key, value] : layout.metadata)
      gdal().set_metadata(dataset, key.c_str(), value.c_str(), nullptr);
    for (const std::string& name : layout.bands) {
      bands_.push_back(gdal().band(dataset, static_cast<int>(bands_.size()) + 1));
      gdal().set_description(bands_.back(), name.c_str());
      require(gdal().set_nodata(bands_.back(), layout.nodata) == 0);
    }
  }

 private:
  void write_rows(std::size_t band, std::size_t first_row, const CellGrid& strip,
                  std::vector<double>& values) override {
    const int columns = static_cast<int>(strip.columns);
    const int rows = static_cast<int>(strip.rows);
    require(gdal().band_io(bands_[band], io_write, 0, static_cast<int>(first_row), columns, rows,
                           values.data(), columns, rows, type_double, 0, 0) == 0);
  }

  std::vector<Handle> bands_;
};

}  // namespace

std::unique_ptr<MapWriter> geotiff_writer(io::OutputFile& file, const MapLayout& layout) {
  return std::make_unique<GeoTiffWriter>(file, layout);
}

}  // namespace yoke::geo::detail::gis
