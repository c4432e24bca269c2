#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/predict.hpp>

#include "../common/terminal.hpp"
#include "commands.hpp"
#include "geo_job.hpp"
#include "input.hpp"
#include "map.hpp"
#include "page.hpp"
#include "summary.hpp"
#include "targets.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* predict_footer =
    R"(Adds the columns prediction, variance (of a new observation) and field_variance (the same less
the nugget), and with a transform, lower and upper (the 95% interval). The model names the columns
of both tables, unless a flag renames them. If the places have the column of the values, the
predictions are scored against it.

Examples:
  yoke geo predict soil.csv --model model.json --grid 200x100 -o map.csv --report map.html
  yoke geo predict soil.csv --model model.json --cell 25 --crs EPSG:28992 -o map.tif
  yoke geo predict train.csv --model model.json --at test.csv --json
  yoke geo predict gappy.csv --model model.json --fill -o whole.csv)";

struct PredictFlags {
  DataFlags data;
  ModelFlags model;
  PlaceFlags places;
  geo::PredictOptions options;
  geo::MapOptions map;
  fs::path page;
  ExecutionFlags execution;
  CommonFlags common;
};

void add_block_flags(const Command& command, geo::PredictOptions& options) {
  command.option("--block", numbers(options.block, "DX,DY", 0),
                 "Predict the mean over a block of this size around each place");
  command.option("--block-points", whole_number(options.block_points, 1),
                 "How many points stand for each side of a block; by default, 4");
}

void report_predictions(const Targets& targets, const geo::Prediction& prediction,
                        const geo::Observations& data, const geo::PredictOptions& options,
                        Job& job) {
  const std::vector<double> made =
      count_results(targets, prediction.mean, prediction.warnings, job.report());
  std::string sentence =
      fmt::format("Predicted '{}' {} {} from {}", data.variable(options.variable).name,
                  options.block.empty() ? "at" : "over",
                  counted(made.size(), options.block.empty() ? "place" : "block"),
                  counted(data.size(), "point"));
  if (!made.empty()) {
    const auto [least, most] = std::ranges::minmax(made);
    sentence += fmt::format(": {:.6g} to {:.6g}", least, most);
  }
  job.report().say(sentence + (job.output() == nullptr ? ". Give -o FILE to keep them." : "."));
}

std::optional<geo::Scores> score_held_out(const Targets& targets, const geo::Prediction& prediction,
                                          Report& report) {
  if (targets.held_out.empty()) return std::nullopt;
  geo::Scores scores = geo::score(prediction, targets.held_out);
  if (scores.count == 0) return std::nullopt;
  report_scores(scores, report);
  return scores;
}

void run(const PredictFlags& flags, GeoJob& job) {
  if (!flags.map.cell.empty()) {
    geo::MapOptions map = flags.map;
    map.time = flags.places.time;
    map.prediction = flags.options;
    return run_map({flags.data, flags.model, map, flags.page}, job);
  }
  const Device host = job.device().host();
  std::optional<io::OutputFile> page =
      job.further_output("--report", flags.page, io::OutputFormat::html);
  const geo::Model model = geo::read_model(flags.model.file);
  if (!flags.places.grid.empty()) geo::check_grid(flags.places.grid, model, host);
  const geo::Table table = load_table(job, flags.data, &model);
  const geo::Observations& data = table.data;
  geo::PredictOptions options = flags.options;
  options.variable = geo::variable_named(data, flags.model.variable);
  options.screening.extremes = geo::Handling::keep;  // The targets are screened as they are read.
  Targets targets = choose_targets(flags.places, flags.data, table, model, options.variable, job);
  if (!options.block.empty()) {
    // A value that was observed at a point is no mean over a block, nor the other way round.
    targets.held_out.clear();
    targets.column_to_fill.reset();
  }

  const geo::Prediction prediction = job.compute([&](const ProgressCallback& progress) {
    options.execution = job.execution(progress, page.has_value());
    return geo::predict(data, model, targets.places, job.device(), options);
  });
  report_predictions(targets, prediction, data, options, job);
  const std::optional<geo::Scores> scores = score_held_out(targets, prediction, job.report());
  if (job.output() != nullptr) write_results(*job.output(), targets, columns_of(prediction), host);
  job.report_effort(prediction.effort);
  if (page) {
    write_page(*page, table,
               {.data = data,
                .model = model,
                .places = &targets.places,
                .prediction = &prediction,
                .scores = scores,
                .warnings = table.warnings,
                .trace = prediction.effort.trace.get(),
                .variable = options.variable,
                .is_of_blocks = !options.block.empty()},
               job);
  }
  job.finish();
}

}  // namespace

void add_predict_command(const Command& geo) {
  const Command command = geo.subcommand("predict", "Krige, with variances", predict_footer);
  const auto flags = std::make_shared<PredictFlags>();
  add_model_flags(command, flags->model);
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "The predictions, as CSV or, if so named, .tsv, .tif or .nc");
  add_report_flag(command, flags->page);
  const Command where = command.section("Where to predict");
  add_place_flags(where, flags->places);
  add_map_flags(where, flags->map);
  add_block_flags(where, flags->options);
  add_data_flags(command.section("The data"), flags->data);
  add_execution_flags(command, flags->execution);
  command.on_run([flags, command] {
    flags->model.require();
    flags->places.check();
    check_map_flags(command, flags->map, flags->common);
    GeoJob::run(flags->common, flags->execution,
                flags->data.inputs({flags->model.file, flags->places.at, flags->map.mask}),
                [&](GeoJob& job) { run(*flags, job); });
  });
}

}  // namespace yoke::cli
