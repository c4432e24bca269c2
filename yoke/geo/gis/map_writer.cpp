#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/gis/map_writer.hpp>
#include <yoke/geo/gis/raster_writer.hpp>
#include <yoke/geo/map.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::geo::detail::gis {
namespace {

bool is_netcdf_name(const std::filesystem::path& path) {
  return io::detail::extension_of(path) == ".nc";
}

class CellTableWriter final : public MapWriter {
 public:
  CellTableWriter(io::OutputFile& file, const MapLayout& layout, const Device& host)
      : file_(file),
        host_(host),
        separator_(io::detail::extension_of(file.path()) == ".tsv" ? '\t' : ',') {
    for (const auto* names : {&layout.axes, &layout.bands}) {
      for (const std::string& name : *names) {
        io::detail::append_text(header_, name, separator_);
        header_ += separator_;
      }
    }
    header_.back() = '\n';
  }

  void write(const CellGrid& strip, const std::vector<io::NumberColumn>& bands) override {
    const yoke::detail::Blocks blocks{strip.size(), 1 << 14};
    const auto format_block = [&](std::size_t block, std::string& out) {
      for (std::size_t cell = blocks.begin(block); cell < blocks.end(block); ++cell) {
        // A centre is a sum, whose last digits are only rounding.
        fmt::format_to(std::back_inserter(out), "{:.15g}{}{:.15g}", strip.x_of(cell), separator_,
                       strip.y_of(cell));
        for (const io::NumberColumn& band : bands) {
          out += separator_;
          if (std::isnan(band.values[cell])) {
            out += "NA";
          } else {
            io::detail::append_number(out, band.values[cell]);
          }
        }
        out += '\n';
      }
    };
    io::detail::write_blocks(file_, std::exchange(header_, ""), blocks.count(), host_,
                             format_block);
  }

  void commit() override { file_.commit(); }

 private:
  io::OutputFile& file_;
  Device host_;
  char separator_;
  std::string header_;
};

}  // namespace

void require_map_format(const std::filesystem::path& path) {
  if (!is_raster_name(path)) {
    try {
      return io::require_written_format(path, io::OutputFormat::table);
    } catch (const InputError& error) {
      throw InputError(std::string(error.what()) + ", or for a raster, .tif or .nc");
    }
  }
  if (io::detail::compression_of(path) != io::detail::Compression::none) {
    throw InputError(path.string(), "a GIS could not open that; name it .tif or .nc");
  }
  if (gdal().driver(is_netcdf_name(path) ? "netCDF" : "GTiff") != nullptr) return;
  throw InputError(path.string(),
                   "this GDAL lacks the format's driver; conda has NetCDF's as libgdal-netcdf");
}

std::unique_ptr<MapWriter> map_writer(io::OutputFile& file, const MapLayout& layout,
                                      const Device& host) {
  require_map_format(file.path());
  if (is_netcdf_name(file.path())) return netcdf_writer(file, layout);
  if (is_raster_name(file.path())) return geotiff_writer(file, layout);
  return std::make_unique<CellTableWriter>(file, layout, host);
}

}  // namespace yoke::geo::detail::gis
