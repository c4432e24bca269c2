#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include <fmt/format.h>

#include <yoke/geo/gis/raster_writer.hpp>

namespace yoke::geo::detail::gis {

RasterWriter::RasterWriter(io::OutputFile& file, double nodata) : file_(file), nodata_(nodata) {
  std::random_device random;
  temporary_ = std::filesystem::canonical(file.scratch_folder()) /
               fmt::format(".yoke-{:08x}{:08x}.tmp", random(), random());
}

// NOLINTNEXTLINE(bugprone-exception-escape): only loading GDAL throws, and that is done.
RasterWriter::~RasterWriter() {
  const WritingSession session;
  close();
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

Handle RasterWriter::keep(Handle made, void (*release)(Handle)) {
  kept_.emplace_back(made, release);
  require(made != nullptr);
  return made;
}

void RasterWriter::close() {
  while (!kept_.empty()) kept_.pop_back();
}

void RasterWriter::require(bool is_done) const {
  if (is_done && !has_failed()) return;
  throw OutputError(
      fmt::format("{}: cannot be written: {}", file_.path().string(), last_failure()));
}

void RasterWriter::write(const CellGrid& strip, const std::vector<io::NumberColumn>& bands) {
  const WritingSession session;
  for (std::size_t i = 0; i < bands.size(); ++i) {
    std::vector<double> values(bands[i].values.begin(), bands[i].values.end());
    if (std::ranges::count(values, nodata_) > 0) {
      throw InputError(
          "--nodata",
          fmt::format("a cell's {} is {}, which would read as no data; give another value",
                      bands[i].name, nodata_));
    }
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, nodata_);
    write_rows(i, next_row_, strip, values);
  }
  next_row_ += strip.rows;
}

void RasterWriter::commit() {
  const WritingSession session;
  close();
  require(true);  // The last blocks are written as the file closes.
  std::ifstream in(temporary_, std::ios::binary);
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
  std::vector<char> piece(std::size_t{1} << 20);
  while (in.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    file_.write({piece.data(), static_cast<std::size_t>(in.gcount())});
  }
  if (!in.eof()) throw OutputError(file_.path().string() + ": its temporary file cannot be read");
  file_.commit();
}

}  // namespace yoke::geo::detail::gis
