#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include <yoke/geo/gis/raster_reader.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail::gis {
namespace {

constexpr int usage_name = 2;

std::array<double, 2> affine(const std::array<double, 6>& matrix, double a, double b) {
  return {matrix[0] + matrix[1] * a + matrix[2] * b, matrix[3] + matrix[4] * a + matrix[5] * b};
}

/// Those of a NetCDF file that has several.
std::vector<std::string> variables_in(Handle dataset) {
  std::vector<std::string> names;
  // The entries are such as SUBDATASET_1_NAME=NETCDF:"soil.nc":clay, with a description after each.
  for (Words entry = gdal().metadata(dataset, "SUBDATASETS"); entry != nullptr && *entry != nullptr;
       ++entry) {
    const std::string_view whole = *entry;
    if (whole.substr(0, whole.find('=')).ends_with("_NAME"))
      names.emplace_back(whole.substr(whole.rfind(':') + 1));
  }
  return names;
}

/// The position of the only one of a raster's bands or variables, or of the one with its name.
std::size_t position_among(const std::vector<std::string>& names, const CovariateRaster& raster,
                           std::string_view noun) {
  if (names.size() == 1) return 0;
  if (std::ranges::count(names, raster.name) == 1) {
    return std::ranges::find(names, raster.name) - names.begin();
  }
  throw InputError(
      raster.file.string(),
      fmt::format("it has {} {}s, and no single one is named {}; save the one that you "
                  "mean in a file of its own, as `gdal_translate` does",
                  names.size(), noun, io::detail::shown(raster.name)));
}

}  // namespace

RasterReader::RasterReader(const CovariateRaster& raster, std::span<const std::string> markers)
    : source_(raster), dataset_(open_dataset(raster.file, open_raster)) {
  const Session session;
  choose_band();
  if (gdal().geotransform(dataset_.get(), to_place_.data()) != 0 ||
      gdal().invert_geotransform(to_place_.data(), to_cell_.data()) == 0) {
    throw InputError(raster.file.string(),
                     "it does not say where its cells lie, or they are not evenly spaced");
  }
  crs_ = text_of_system(gdal().raster_system(dataset_.get()));
  for (const std::string& marker : markers) {
    const std::optional<double> number = io::detail::parse_double(marker);
    // Most rasters are in single precision, which -999.9 does not survive.
    if (number) markers_.insert(markers_.end(), {*number, static_cast<float>(*number)});
  }
}

void RasterReader::choose_band() {
  if (gdal().band_count(dataset_.get()) == 0) {
    const std::vector<std::string> names = variables_in(dataset_.get());
    dataset_ =
        open_dataset(source_.file, open_raster, names[position_among(names, source_, "variable")]);
  }
  std::vector<std::string> names;
  for (int band = 1; band <= gdal().band_count(dataset_.get()); ++band) {
    names.emplace_back(gdal().description(gdal().band(dataset_.get(), band)));
  }
  band_ = gdal().band(dataset_.get(), 1 + static_cast<int>(position_among(names, source_, "band")));
}

Extent RasterReader::extent() const {
  Places corners{{{"x", {}}, {"y", {}}}};
  for (const int column : {0, gdal().columns(dataset_.get())}) {
    for (const int row : {0, gdal().rows(dataset_.get())}) {
      const auto [x, y] = affine(to_place_, column, row);
      corners.coordinates[0].values.push_back(x);
      corners.coordinates[1].values.push_back(y);
    }
  }
  return extent_around(corners, Distance::euclidean);
}

std::vector<RasterReader::Cell> RasterReader::cells_at(std::span<const double> x,
                                                       std::span<const double> y) const {
  const int columns = gdal().columns(dataset_.get());
  const int rows = gdal().rows(dataset_.get());
  // Longitudes may run from -180 or from 0.
  const auto turns =
      is_in_degrees(crs_) ? std::vector<double>{0, 360, -360} : std::vector<double>{0};
  // A place on the line between two cells must not fall to either side by rounding.
  constexpr double rounding = 1e-7;
  std::vector<Cell> cells;
  for (std::size_t place = 0; place < x.size(); ++place) {
    for (const double turn : turns) {
      const auto [across, down] = affine(to_cell_, x[place] + turn, y[place]);
      if (!(across > -rounding && across < columns + rounding && down > -rounding &&
            down < rows + rounding))
        continue;
      cells.push_back({std::min(static_cast<int>(across + rounding), columns - 1),
                       std::min(static_cast<int>(down + rounding), rows - 1), place});
      break;
    }
  }
  return cells;
}

void RasterReader::read_window(std::span<const Cell> cells, std::vector<double>& values) const {
  const auto [left, right] = std::ranges::minmax(cells, {}, &Cell::column);
  const auto [top, bottom] = std::ranges::minmax(cells, {}, &Cell::row);
  const int width = right.column - left.column + 1;
  const int height = bottom.row - top.row + 1;
  std::vector<double> window(static_cast<std::size_t>(width) * height);
  std::vector<std::uint8_t> is_valid(window.size());
  const auto read = [&, column = left.column, row = top.row](Handle band, void* to, int type) {
    if (gdal().band_io(band, io_read, column, row, width, height, to, width, height, type, 0, 0) ==
        0)
      return;
    throw InputError(source_.file.string(), "cannot be read: " + last_failure());
  };
  read(band_, window.data(), type_double);
  read(gdal().validity_band(band_), is_valid.data(), type_byte);
  const double scale = gdal().scale(band_, nullptr);
  const double offset = gdal().offset(band_, nullptr);
  for (const Cell& cell : cells) {
    const std::size_t at = (cell.row - top.row) * width + cell.column - left.column;
    if (is_valid[at] == 0 || !std::isfinite(window[at]) ||
        std::ranges::count(markers_, window[at]) > 0)
      continue;
    values[cell.place] = window[at] * scale + offset;
  }
}

std::vector<double> RasterReader::values_at(const Places& places, const std::string& crs) const {
  if (places.coordinates.size() < 2)
    throw InputError(source_.file.string(), "a place in a raster takes two coordinates");
  const Session session;
  std::vector<double> x = places.coordinates[0].values;
  std::vector<double> y = places.coordinates[1].values;
  Reprojection(crs, crs_)(x, y);
  std::vector<Cell> cells = cells_at(x, y);
  const auto window_of = [](const Cell& cell) {
    return std::pair(cell.row / 256, cell.column / 1024);
  };
  std::ranges::sort(cells, {}, window_of);
  std::vector<double> values(x.size(), NAN);
  for (auto first = cells.begin(); first != cells.end();) {
    const auto last =
        std::ranges::upper_bound(first, cells.end(), window_of(*first), {}, window_of);
    read_window({first, last}, values);
    first = last;
  }
  return values;
}

bool RasterReader::has_names() const {
  const Session session;
  if (gdal().category_names(band_) != nullptr) return true;
  Handle table = gdal().attribute_table(band_);
  return table != nullptr && gdal().attribute_with_usage(table, usage_name) >= 0;
}

std::string RasterReader::name_of_code(double code) const {
  if (const Words names = gdal().category_names(band_)) {
    for (int i = 0; names[i] != nullptr; ++i) {
      if (i == code) return names[i];
    }
    return "";
  }
  Handle table = gdal().attribute_table(band_);
  const int row = gdal().attribute_row(table, code);
  return row < 0
             ? ""
             : gdal().attribute_text(table, row, gdal().attribute_with_usage(table, usage_name));
}

Column RasterReader::factor_from(std::vector<double> codes, bool by_name) const {
  const Session session;
  std::map<double, std::size_t> positions;
  std::vector<std::string> labels;
  for (const double code : codes) {
    if (std::isnan(code) || !positions.try_emplace(code, labels.size()).second) continue;
    const std::string name = by_name ? name_of_code(code) : "";
    labels.push_back(name.empty() ? fmt::format("{}", code) : name);
  }
  Column factor = factor_of(source_.name, labels);
  for (double& code : codes) {
    if (!std::isnan(code)) code = factor.values[positions[code]];
  }
  factor.values = std::move(codes);
  return factor;
}

Column RasterReader::column_like(const Column& observed, std::vector<double> values) const {
  if (observed.levels.empty()) return {observed.name, std::move(values)};
  const bool by_name = !std::ranges::all_of(observed.levels, io::detail::is_number);
  if (by_name && !has_names()) {
    throw InputError(
        source_.file.string(),
        fmt::format("'{}' has levels such as {}, but this raster has only codes; give it "
                    "category names, or give the data the codes and name them in --factors",
                    observed.name, io::detail::shown(observed.levels.back())));
  }
  return factor_from(std::move(values), by_name);
}

}  // namespace yoke::geo::detail::gis
