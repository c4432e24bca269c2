#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/gis/map_writer.hpp>
#include <yoke/geo/gis/reference_system.hpp>
#include <yoke/geo/map.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::geo::detail::gis {
namespace {

bool is_netcdf_name(const std::filesystem::path& path) {
  return io::detail::extension_of(path) == ".nc";
}

/// GDAL writes only to a file that has a name, and goes back and forth in it. The name is one that
/// `io::discard_unfinished_files` removes if the process is stopped.
class ScratchFile {
 public:
  explicit ScratchFile(const io::OutputFile& beside) {
    std::random_device random;
    path_ = std::filesystem::canonical(beside.scratch_folder()) /
            fmt::format(".yoke-{:08x}{:08x}.tmp", random(), random());
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  [[nodiscard]] const char* name() const { return path_.c_str(); }

  void copy_to(io::OutputFile& file) const {
    std::ifstream in(path_, std::ios::binary);
    std::vector<char> piece(std::size_t{1} << 20);
    while (in.read(piece.data(), std::ssize(piece)).gcount() > 0) {
      file.write({piece.data(), static_cast<std::size_t>(in.gcount())});
    }
    if (!in.eof()) throw OutputError(file.path().string() + ": its temporary file cannot be read");
  }

 private:
  std::filesystem::path path_;
};

/// Keeps GDAL from writing a second file beside a raster, which would be left behind.
struct WritingSession : Session {
  WritingSession() { gdal().set_option("GDAL_PAM_ENABLED", "NO"); }
  WritingSession(const WritingSession&) = delete;
  WritingSession& operator=(const WritingSession&) = delete;
  ~WritingSession() { gdal().set_option("GDAL_PAM_ENABLED", nullptr); }
};

class RasterWriter final : public MapWriter {
 public:
  RasterWriter(io::OutputFile& file, MapLayout layout)
      : file_(file), layout_(std::move(layout)), tiff_(file) {
    const WritingSession session;
    const CellGrid& grid = layout_.grid;
    if (constexpr std::size_t max_netcdf_cells = 500'000'000;
        is_netcdf_name(file.path()) && grid.size() > max_netcdf_cells) {
      throw InputError(file.path().string(),
                       "a NetCDF map has at most 500 million cells; name it .tif");
    }
    const char* const options[] = {
        "COMPRESS=DEFLATE",       "PREDICTOR=3", "ZLEVEL=1", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER",
        "PHOTOMETRIC=MINISBLACK", nullptr};
    dataset_.reset(gdal().create(gdal().driver("GTiff"), tiff_.name(),
                                 static_cast<int>(grid.columns), static_cast<int>(grid.rows),
                                 static_cast<int>(layout_.bands.size()), type_double, options));
    require(dataset_ != nullptr);
    require(gdal().set_geotransform(dataset_.get(), grid.geotransform().data()) == 0);
    if (!grid.crs.empty())
      require(gdal().set_raster_system(dataset_.get(), parse_system(grid.crs).get()) == 0);
    for (const auto& [key, value] : layout_.metadata) {
      gdal().set_metadata(dataset_.get(), key.c_str(), value.c_str(), nullptr);
    }
    for (std::size_t i = 0; i < layout_.bands.size(); ++i) {
      const char* const name = layout_.bands[i].c_str();
      gdal().set_description(band(i), name);
      require(gdal().set_nodata(band(i), layout_.nodata) == 0);
      if (!is_netcdf_name(file.path())) continue;
      for (const char* key : {"NETCDF_VARNAME", "long_name"})
        gdal().set_metadata(band(i), key, name, nullptr);
    }
  }
  RasterWriter(const RasterWriter&) = delete;
  RasterWriter& operator=(const RasterWriter&) = delete;
  ~RasterWriter() override {
    const WritingSession session;
    dataset_.reset();
  }

  void write(const CellGrid& strip, const std::vector<io::NumberColumn>& bands) override {
    const WritingSession session;
    const int columns = static_cast<int>(strip.columns);
    const int rows = static_cast<int>(strip.rows);
    for (std::size_t i = 0; i < bands.size(); ++i) {
      std::vector<double> values(bands[i].values.begin(), bands[i].values.end());
      if (std::ranges::count(values, layout_.nodata) > 0) {
        throw InputError("--nodata",
                         fmt::format("a cell's {} is {}, which would read as no data; give "
                                     "another value",
                                     bands[i].name, layout_.nodata));
      }
      std::ranges::replace_if(
          values, [](double value) { return std::isnan(value); }, layout_.nodata);
      require(gdal().band_io(band(i), io_write, 0, next_row_, columns, rows, values.data(), columns,
                             rows, type_double, 0, 0) == 0);
    }
    next_row_ += rows;
  }

  void commit() override {
    const WritingSession session;
    if (is_netcdf_name(file_.path())) {
      // Only in a copy does GDAL name the variables after the bands. It opens the copy again, and
      // knows only the classic formats without an extension.
      const ScratchFile netcdf(file_);
      const char* const options[] = {"FORMAT=NC2", "WRITE_GDAL_HISTORY=NO", nullptr};
      Owned copy(gdal().create_copy(gdal().driver("netCDF"), netcdf.name(), dataset_.get(), 0,
                                    options, nullptr, nullptr),
                 gdal().close);
      require(copy != nullptr);
      finish(copy, netcdf);
    } else {
      finish(dataset_, tiff_);
    }
    file_.commit();
  }

 private:
  [[nodiscard]] Handle band(std::size_t i) const {
    return gdal().band(dataset_.get(), static_cast<int>(i) + 1);
  }

  void require(bool is_done) const {
    if (is_done && !has_failed()) return;
    throw OutputError(
        fmt::format("{}: cannot be written: {}", file_.path().string(), last_failure()));
  }

  void finish(Owned& dataset, const ScratchFile& scratch) {
    dataset.reset();
    require(true);  // The last blocks are written as it closes.
    scratch.copy_to(file_);
  }

  io::OutputFile& file_;
  MapLayout layout_;
  ScratchFile tiff_;
  Owned dataset_{nullptr, gdal().close};
  int next_row_ = 0;
};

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

std::unique_ptr<MapWriter> map_writer(io::OutputFile& file, MapLayout layout, const Device& host) {
  require_map_format(file.path());
  if (is_raster_name(file.path())) return std::make_unique<RasterWriter>(file, std::move(layout));
  return std::make_unique<CellTableWriter>(file, layout, host);
}

}  // namespace yoke::geo::detail::gis
