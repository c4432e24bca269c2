#include "map.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/model_file.hpp>

#include "../common/terminal.hpp"
#include "input.hpp"
#include "page.hpp"
#include "summary.hpp"

namespace yoke::cli {
namespace {

Value extent_value(std::optional<geo::Extent>& target) {
  return {"WEST,SOUTH,EAST,NORTH", [&target](const std::string& given) {
            std::vector<double> edges;
            numbers(edges, "", -INFINITY).store(given);
            if (edges.size() != 4)
              throw InputError("give four numbers: west, south, east and north");
            target = {edges[0], edges[1], edges[2], edges[3]};
          }};
}

Value nodata_value(double& target) {
  return {"X", [&target](const std::string& given) {
            target = given == "nan" ? NAN : parse_number(given, -INFINITY, INFINITY);
          }};
}

void report_map(const geo::MapSummary& map, const geo::Observations& data, std::size_t variable,
                Job& job) {
  for (const std::string& warning : map.prediction.warnings) warn(warning);
  Report& report = job.report();
  report.record("places", map.places);
  report.record("predicted", map.predicted);
  report.record("columns", std::uint64_t{map.columns});
  report.record("rows", std::uint64_t{map.rows});
  const auto [west, south, east, north] = map.extent;
  report.record_group("extent",
                      {{"west", west}, {"south", south}, {"east", east}, {"north", north}});
  if (!map.crs.empty()) report.record("crs", map.crs);
  report.say(fmt::format("Predicted '{}' in {} from {}: {:.6g} to {:.6g}.{}",
                         data.variable(variable).name, counted(map.predicted, "cell"),
                         counted(data.size(), "point"), map.least, map.most,
                         job.output() == nullptr ? " Give -o FILE to keep them." : ""));
  const std::string system = map.crs.empty() ? "with no reference system; --crs gives it one"
                             : map.crs.starts_with("EPSG:")
                                 ? "in " + map.crs
                                 : "in a reference system with no EPSG code";
  report.say(fmt::format("The map has {} by {} cells from {:.10g},{:.10g} to {:.10g},{:.10g}, {}.",
                         map.columns, map.rows, west, south, east, north, system));
}

}  // namespace

void add_map_flags(const Command& command, geo::MapOptions& options) {
  command.option("--cell", numbers(options.cell, "SIZE[,HEIGHT]", 0),
                 "A map with cells of this size, which -o may name .tif or .nc");
  command.option("--extent", extent_value(options.extent),
                 "Its edges; by default, those of the mask or the data");
  command.option("--mask", text(options.mask, "FILE"),
                 "Polygons or a raster, outside which it has no data");
  command.option("--nodata", nodata_value(options.nodata),
                 "What stands for no data in it; by default, -9999");
}

void check_map_flags(const Command& command, const geo::MapOptions& options, CommonFlags& common) {
  if (options.cell.empty()) {
    for (const char* flag : {"--extent", "--mask", "--nodata"}) {
      if (command.given(flag)) throw InputError(flag, "it is for a map; give --cell SIZE");
    }
    if (geo::is_raster_name(common.output)) {
      throw InputError(common.output.string(),
                       "a raster takes --cell SIZE; or name the output .csv or .tsv");
    }
    return;
  }
  if (command.given("--at") || command.given("--grid") || command.given("--fill")) {
    throw InputError("give only one of --at, --grid, --fill and --cell");
  }
  common.output_format.reset();
}

void run_map(MapRequest request, GeoJob& job) {
  std::optional<io::OutputFile> page =
      job.further_output("--report", request.page, io::OutputFormat::html);
  const geo::Model model = geo::read_model(request.model.file);
  geo::MapOptions& options = request.options;
  options.gis = request.data.table.gis;
  geo::check_map(job.output() == nullptr ? "" : job.output()->path(), model, options);
  geo::ReadTableOptions& reading = request.data.table;
  if (!model.crs.empty()) reading.gis.crs.clear();  // Then it is only the map's.
  const geo::Table table = load_table(job, request.data, &model);
  const std::size_t variable = geo::variable_named(table.data, request.model.variable);
  options.prediction.variable = variable;
  options.prediction.screening = reading.screening;
  options.missing_markers = reading.missing_markers;

  io::OutputFile* file = job.output();
  const geo::MapSummary map = job.compute([&](const ProgressCallback& progress) {
    options.prediction.execution = job.execution(progress, page.has_value());
    return geo::write_map(std::exchange(file, nullptr), table.data, model, job.device(), options);
  });
  report_map(map, table.data, variable, job);
  job.report_effort(map.prediction.effort);
  if (page) {
    std::vector<std::string> warnings = table.warnings;
    warnings.insert(warnings.end(), map.prediction.warnings.begin(), map.prediction.warnings.end());
    write_page(*page, table,
               {.data = table.data,
                .model = model,
                .places = &map.sample,
                .prediction = &map.prediction,
                .warnings = warnings,
                .trace = map.prediction.effort.trace.get(),
                .variable = variable,
                .is_of_blocks = !options.prediction.block.empty()},
               job);
  }
  job.finish();
}

}  // namespace yoke::cli
