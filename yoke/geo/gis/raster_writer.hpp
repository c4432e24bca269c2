#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include <yoke/geo/gis/gdal.hpp>
#include <yoke/geo/gis/map_writer.hpp>

namespace yoke::geo::detail::gis {

/// Keeps GDAL from writing a second file beside a raster, which would be left behind.
struct WritingSession : Session {
  WritingSession() { gdal_.set_option("GDAL_PAM_ENABLED", "NO"); }
  WritingSession(const WritingSession&) = delete;
  WritingSession& operator=(const WritingSession&) = delete;
  ~WritingSession() { gdal_.set_option("GDAL_PAM_ENABLED", nullptr); }
};

/// GDAL writes only to a file that has a name, and goes back and forth in it. So a raster goes to a
/// temporary file first, whose name `io::discard_unfinished_files` knows if the process is stopped.
class RasterWriter : public MapWriter {
 public:
  RasterWriter(io::OutputFile& file, double nodata);
  RasterWriter(const RasterWriter&) = delete;
  RasterWriter& operator=(const RasterWriter&) = delete;
  ~RasterWriter() override;

  void write(const CellGrid& strip, const std::vector<io::NumberColumn>& bands) final;
  void commit() final;

 protected:
  [[nodiscard]] const char* temporary_name() const { return temporary_.c_str(); }
  /// Returns what GDAL has made. It is freed before the file is read, and before what was kept
  /// earlier.
  Handle keep(Handle made, void (*release)(Handle));
  /// Throws OutputError if this is false, or if GDAL has reported a failure.
  void require(bool is_done) const;

 private:
  virtual void write_rows(std::size_t band, std::size_t first_row, const CellGrid& strip,
                          std::vector<double>& values) = 0;
  void close();

  io::OutputFile& file_;
  double nodata_;
  std::filesystem::path temporary_;
  std::vector<Owned> kept_;
  std::size_t next_row_ = 0;
};

std::unique_ptr<MapWriter> geotiff_writer(io::OutputFile& file, const MapLayout& layout);
std::unique_ptr<MapWriter> netcdf_writer(io::OutputFile& file, const MapLayout& layout);

}  // namespace yoke::geo::detail::gis
