// Maps, rasters, variograms and the report.

#include <array>
#include <optional>
#include <tuple>

#include <yoke/geo/map.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/variogram.hpp>

#include "geo.hpp"

namespace yoke::python {
namespace {

/// The cell, the extent, the mask, the time and the no-data value.
using MapShape = std::tuple<std::vector<double>, std::optional<std::array<double, 4>>,
                            std::optional<std::filesystem::path>, std::string, double>;
/// The variable, the block and its points.
using MapTarget = std::tuple<std::size_t, std::vector<double>, std::size_t>;

nb::tuple write_geo_map(const Setting& setting, nb::handle on_progress,
                        const std::filesystem::path& path, const geo::Observations& data,
                        const geo::Model& model, const MapShape& shape, const geo::GisOptions& gis,
                        const geo::Screening& screening, const MapTarget& target) {
  const auto& [cell, edges, mask, time, nodata] = shape;
  geo::MapOptions options{
      .cell = cell, .mask = mask.value_or(""), .gis = gis, .time = time, .nodata = nodata};
  if (edges) options.extent = std::make_from_tuple<geo::Extent>(*edges);
  geo::PredictOptions& prediction = options.prediction;
  prediction.screening = screening;
  std::tie(prediction.variable, prediction.block, prediction.block_points) = target;
  std::vector<std::filesystem::path> inputs{options.mask};
  for (const geo::CovariateRaster& raster : gis.rasters) inputs.push_back(raster.file);
  io::OutputFile file(path, inputs);
  geo::MapSummary map;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    prediction.execution = execution;
    map = geo::write_map(&file, data, model, device, options);
  });
  const auto [west, south, east, north] = map.extent;
  return nb::make_tuple(map.columns, map.rows, nb::make_tuple(west, south, east, north), map.crs,
                        map.predicted, decoded(map.prediction.warnings));
}

void write_geo_report(const Setting& setting, nb::handle on_progress,
                      const std::filesystem::path& path, const geo::Observations& data,
                      const geo::Model& model, const std::string& title, std::size_t variable) {
  io::require_written_format(path, io::OutputFormat::html);
  io::OutputFile file(path);
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    geo::write_full_report(file,
                           {.title = title, .data = data, .model = model, .variable = variable},
                           device, execution);
  });
}

/// The cutoff, the bins, their width, the azimuths, the tolerance, the time step and the time lags.
using VariogramBins =
    std::tuple<std::optional<double>, std::size_t, std::optional<double>, std::vector<double>,
               std::optional<double>, std::optional<double>, std::size_t>;

nb::dict variogram_table(const Setting& setting, nb::handle on_progress,
                         const geo::Observations& data, const geo::Model& blank,
                         const VariogramBins& bins, std::size_t variable,
                         std::optional<double> box_cox_lambda) {
  geo::VariogramOptions options{
      .form = blank.form, .variable = variable, .box_cox_lambda = box_cox_lambda};
  std::tie(options.cutoff, options.bins, options.width, options.azimuths, options.tolerance,
           options.time_step, options.time_lags) = bins;
  std::vector<geo::Lag> lags;
  setting.run(on_progress, [&](const geo::Execution& /*execution*/, const Device& device) {
    lags = geo::empirical_variogram(data, device.host(), options);
  });
  nb::dict table;
  for (geo::Column& column : geo::columns_of_variogram(lags)) {
    table[column.name.c_str()] = nb::cast(numpy_of(std::move(column.values)));
  }
  return table;
}

}  // namespace

void bind_geo_maps(nb::module_& module, nb::class_<Setting>& setting) {
  nb::class_<geo::GisOptions>(module, "GisOptions")
      .def(
          "__init__",
          [](geo::GisOptions* self, const std::string& crs,
             const std::vector<std::pair<std::string, std::filesystem::path>>& rasters) {
            new (self) geo::GisOptions{crs};
            for (const auto& [name, file] : rasters) self->rasters.push_back({name, file});
          },
          "crs"_a, "rasters"_a);
  module.def("distance_in_system", geo::distance_in_system, "crs"_a, "chosen"_a.none());
  module.def("set_system", geo::set_system, "data"_a, "crs"_a);
  module.def(
      "sample_raster",
      [](const std::filesystem::path& file, const std::string& name, const geo::Places& places,
         const std::string& crs) {
        geo::Column column = geo::sample_raster({name, file}, places, crs);
        return nb::make_tuple(numpy_of(std::move(column.values)), decoded(column.levels));
      },
      "file"_a, "name"_a, "places"_a, "crs"_a);
  setting
      .def("write_map", write_geo_map, "on_progress"_a, "path"_a, "data"_a, "model"_a, "shape"_a,
           "gis"_a, "screening"_a, "target"_a)
      .def("write_report", write_geo_report, "on_progress"_a, "path"_a, "data"_a, "model"_a,
           "title"_a, "variable"_a)
      .def("variogram", variogram_table, "on_progress"_a, "data"_a, "blank"_a, "bins"_a,
           "variable"_a, "box_cox_lambda"_a.none());
}

}  // namespace yoke::python
