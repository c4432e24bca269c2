#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/gis/map_frame.hpp>
#include <yoke/geo/gis/map_writer.hpp>
#include <yoke/geo/gis/table_source.hpp>
#include <yoke/geo/map.hpp>
#include <yoke/geo/text_columns.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo {
namespace {

namespace gis = detail::gis;

struct Band {
  const char* name;
  std::vector<double> Prediction::* values;
};

std::span<const Band> bands_of(const Model& model) {
  static constexpr Band bands[] = {{"prediction", &Prediction::mean},
                                   {"variance", &Prediction::variance},
                                   {"field_variance", &Prediction::field_variance},
                                   {"lower", &Prediction::lower},
                                   {"upper", &Prediction::upper}};
  return std::span(bands).first(model.form.transform == Transform::none ? 3 : 5);
}

void check_map_axes(const std::vector<std::string>& names) {
  if (names.size() != 2) {
    throw InputError("--cell", fmt::format("a map has two coordinates, but the model has {}; give "
                                           "places with --at or --grid",
                                           names.size()));
  }
  if (!io::detail::is_one_of(io::detail::lower_case(names[0]),
                             {"lat", "latitude", "north", "northing"}))
    return;
  throw InputError("--cell", fmt::format("a map's first coordinate runs east; fit the model with "
                                         "--coords {},{}",
                                         names[1], names[0]));
}

gis::MapLayout layout_of(const gis::MapFrame& frame, const Observations& data, const Model& model,
                         const MapOptions& options) {
  gis::MapLayout layout{.grid = frame.grid(), .axes = frame.axes(), .nodata = options.nodata};
  for (const Band& band : bands_of(model)) layout.bands.emplace_back(band.name);
  layout.metadata.emplace_back("variable", data.variable(options.prediction.variable).name);
  if (!options.time.empty()) layout.metadata.emplace_back("time", options.time);
  if (const std::vector<double>& block = options.prediction.block; !block.empty()) {
    layout.metadata.emplace_back("block", fmt::format("{}", fmt::join(block, ",")));
  }
  return layout;
}

/// Each call of a predictor passes over the data once, so more data take larger strips.
std::size_t rows_in_strip(const gis::CellGrid& grid, std::size_t points,
                          const PredictOptions& options) {
  std::size_t cells = std::clamp<std::size_t>(points, 1 << 17, 1 << 20);
  if (!options.block.empty())
    cells /= std::max<std::size_t>(options.block_points * options.block_points / 4, 1);
  return std::clamp<std::size_t>(cells / grid.columns, 1, grid.rows);
}

void add_to_summary(MapSummary& summary, std::size_t first_row, const Places& places,
                    const Prediction& prediction, std::span<const Band> bands) {
  constexpr double sample_cells = 200'000;
  const auto step = static_cast<std::size_t>(
      std::ceil(std::sqrt(static_cast<double>(summary.columns * summary.rows) / sample_cells)));
  summary.prediction.effort += prediction.effort;
  for (std::size_t cell = 0; cell < places.size(); ++cell) {
    const double mean = prediction.mean[cell];
    if (std::isnan(mean)) continue;
    ++summary.predicted;
    summary.least = std::fmin(summary.least, mean);
    summary.most = std::fmax(summary.most, mean);
    if (cell % summary.columns % step != 0 || (first_row + cell / summary.columns) % step != 0)
      continue;
    for (std::size_t axis = 0; axis < 2; ++axis) {
      summary.sample.coordinates[axis].values.push_back(places.coordinates[axis].values[cell]);
    }
    for (const Band& band : bands)
      (summary.prediction.*band.values).push_back((prediction.*band.values)[cell]);
  }
}

MapSummary empty_summary(const gis::CellGrid& grid, const Observations& data) {
  const std::vector<Column>& axes = data.places.coordinates;
  return {.columns = grid.columns,
          .rows = grid.rows,
          .extent = {grid.west, grid.north - static_cast<double>(grid.rows) * grid.height,
                     grid.west + static_cast<double>(grid.columns) * grid.width, grid.north},
          .crs = grid.crs,
          .least = NAN,
          .most = NAN,
          .sample = {{{axes[0].name}, {axes[1].name}}}};
}

}  // namespace

bool is_raster_name(const std::filesystem::path& path) {
  return io::detail::is_one_of(io::detail::extension_of(path),
                               {".tif", ".tiff", ".geotiff", ".nc"});
}

void check_map(const std::filesystem::path& path, const Model& model, const MapOptions& options) {
  const auto is_side = [](double side) { return side > 0 && std::isfinite(side); };
  if (options.cell.empty() || options.cell.size() > 2 ||
      !std::ranges::all_of(options.cell, is_side)) {
    throw InputError("--cell", "give the side of a cell, or its width and its height, above 0");
  }
  if (const auto& box = options.extent;
      box && !(is_side(box->east - box->west) && is_side(box->north - box->south))) {
    throw InputError("--extent",
                     "give west, south, east and north, with the east above the west and "
                     "the north above the south");
  }
  if (std::isinf(options.nodata)) throw InputError("--nodata", "it must be finite, or nan");
  if (!model.coordinates.empty()) check_map_axes(model.coordinates);
  if (!model.time.empty() && options.time.empty()) {
    throw InputError(
        fmt::format("the model has the time '{}', so a map needs one; give --at-time", model.time));
  }
  if (!options.gis.crs.empty()) gis::parse_system(options.gis.crs);
  if (!path.empty()) gis::require_map_format(path);
}

MapSummary write_map(io::OutputFile* file, const Observations& data, const Model& model,
                     const Device& device, const MapOptions& options) {
  check_map(file == nullptr ? "" : file->path(), model, options);
  check_map_axes(names_of(data.places.coordinates));
  if (options.prediction.variable >= data.variables()) {
    throw InputError(fmt::format("there is no variable {}, as the data have {}, counted from 0",
                                 options.prediction.variable, data.variables()));
  }
  gis::MapFrame frame(data, model, options);
  const gis::CellGrid& grid = frame.grid();
  const std::size_t strip_rows = rows_in_strip(grid, data.size(), options.prediction);
  constexpr std::size_t cell_bytes = 32 * sizeof(double);
  device.host().memory().require(strip_rows * grid.columns * cell_bytes);

  std::size_t first_row = 0;
  PredictOptions settings = options.prediction;
  if (data.places.covariates.empty()) settings.screening = {.extremes = Handling::keep};
  if (const ProgressCallback& progress = options.prediction.execution.progress) {
    settings.execution.progress = [&](const Progress&) {
      return progress({"cells", first_row * grid.columns, grid.size()});
    };
  }
  const auto writer =
      file == nullptr
          ? nullptr
          : gis::map_writer(*file, layout_of(frame, data, model, options), device.host());
  Predictor predictor(data, model, strip_rows * grid.columns, device, settings);
  MapSummary summary = empty_summary(grid, data);
  for (; first_row < grid.rows; first_row += strip_rows) {
    yoke::detail::report(settings.execution.progress, {});
    const gis::CellGrid strip = grid.strip(first_row, std::min(strip_rows, grid.rows - first_row));
    const Places places = at_time(frame.places_in(strip), options.time, data.places);
    const Prediction prediction = predictor(places);
    add_to_summary(summary, first_row, places, prediction, bands_of(model));
    std::vector<io::NumberColumn> bands;
    for (const Band& band : bands_of(model)) bands.push_back({band.name, prediction.*band.values});
    if (writer) writer->write(strip, bands);
  }

  summary.sample = at_time(std::move(summary.sample), options.time, data.places);
  summary.places = frame.cells_in_mask();
  summary.prediction.warnings = frame.warnings();
  if (const auto warning = predictor.warning()) summary.prediction.warnings.push_back(*warning);
  if (summary.predicted == 0) {
    throw InputError(summary.places == 0 ? "no cell has its centre within the mask; check the "
                                           "extent, the cell and the reference systems"
                                         : fmt::format("no cell has a prediction: {}",
                                                       fmt::join(frame.warnings(), "; ")));
  }
  if (writer) writer->commit();
  return summary;
}

}  // namespace yoke::geo
