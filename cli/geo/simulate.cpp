#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/parameterisation.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/io/sheet.hpp>

#include "commands.hpp"
#include "geo_job.hpp"
#include "input.hpp"
#include "summary.hpp"
#include "targets.hpp"

namespace yoke::cli {
namespace {

constexpr const char* simulate_footer =
    R"(With --points, the places are uniform on the unit square, and the field has mean 0. By default the
variance is 1, the range 0.1, the smoothness 0.5 and the nugget 0.

With --model and --data, the draws are conditional on the data: they have the kriging mean and
covariance. They are added to the places as the columns draw_1, draw_2 and so on.

Examples:
  yoke geo simulate --points 5000 --range 0.03 --smoothness 0.8 --nugget 0.01 -o field.csv
  yoke geo simulate --model model.json --data soil.csv --at sites.csv --draws 100 -o draws.csv)";

struct SimulateFlags {
  std::uint32_t points = 0;
  CovarianceFlags field;

  ModelFlags model;
  DataFlags data;
  PlaceFlags places;
  std::size_t draws = 1;
  bool without_nugget = false;

  std::uint64_t seed = 0;
  ExecutionFlags execution;
  CommonFlags common;
};

struct SimulatedField {
  geo::Places places;
  geo::Simulation simulation;
};

void draw_field(const SimulateFlags& flags, GeoJob& job) {
  const geo::Form form{.covariance = flags.field.covariance,
                       .anisotropy = flags.field.resolved_anisotropy()};
  const geo::Parameterisation parameterisation(form);
  const geo::Parameters parameters = parameterisation.complete(flags.field.parameters);

  const auto [places, simulation] = job.compute([&](const ProgressCallback& progress) {
    const geo::SimulateOptions options{.parameters = parameters,
                                       .seed = flags.seed,
                                       .execution = job.execution(progress, false),
                                       .covariance = form.covariance,
                                       .anisotropy = form.anisotropy};
    geo::refuse_hopeless_size(flags.points, job.device(), options.execution);
    SimulatedField field{geo::random_places(flags.points, flags.seed)};
    field.simulation = geo::simulate(field.places, job.device(), options);
    return field;
  });
  if (job.output() != nullptr) {
    io::write_sheet(*job.output(),
                    {{"x", places.coordinates[0].values},
                     {"y", places.coordinates[1].values},
                     {"z", simulation.values}},
                    job.device().host());
  }

  Report& report = job.report();
  report.record("points", std::uint64_t{flags.points});
  record_covariance(form.covariance, parameterisation.named(parameters), report);
  report.record("seed", flags.seed);
  const auto [least, most] = std::ranges::minmax(simulation.values);
  report.say(fmt::format("A field at {}, from {:.6g} to {:.6g}.{}", counted(flags.points, "place"),
                         least, most, job.output() == nullptr ? " Give -o FILE to keep it." : ""));
  job.report_effort(simulation.effort);
  job.finish();
}

void draw_given_data(const SimulateFlags& flags, GeoJob& job) {
  const Device host = job.device().host();
  const geo::Model model = geo::read_model(flags.model.file);
  if (!flags.places.grid.empty()) geo::check_grid(flags.places.grid, model, host);
  const geo::Table table = load_table(job, flags.data, &model);
  const std::size_t variable = geo::variable_named(table.data, flags.model.variable);
  Targets targets = choose_targets(flags.places, flags.data, table, model, variable, job);
  targets.column_to_fill.reset();

  const geo::ConditionalDraws result = job.compute([&](const ProgressCallback& progress) {
    // The targets were screened as they were read.
    return geo::conditional_draws(table.data, model, targets.places, job.device(),
                                  {.draws = flags.draws,
                                   .seed = flags.seed,
                                   .with_nugget = !flags.without_nugget,
                                   .variable = variable,
                                   .execution = job.execution(progress, false),
                                   .screening = {.extremes = geo::Handling::keep}});
  });
  Report& report = job.report();
  const std::size_t made =
      count_results(targets, result.draws.front(), result.warnings, report).size();
  if (job.output() != nullptr) {
    std::vector<io::NumberColumn> columns;
    columns.reserve(result.draws.size());
    for (const std::vector<double>& draw : result.draws) {
      columns.push_back({fmt::format("draw_{}", columns.size() + 1), draw});
    }
    write_results(*job.output(), targets, columns, host);
  }
  report.record("draws", std::uint64_t{flags.draws});
  report.record("seed", flags.seed);
  report.say(fmt::format("{} of '{}' at {}, given {}.{}", counted(flags.draws, "draw"),
                         table.data.variable(variable).name, counted(made, "place"),
                         counted(table.data.size(), "point"),
                         job.output() == nullptr ? " Give -o FILE to keep them." : ""));
  job.report_effort(result.effort);
  job.finish();
}

/// Calls `declare`, and returns the names of the options that it has added to `command`.
template <class Declare>
std::vector<std::string> options_added(const Command& command, Declare declare) {
  const std::vector<Outline::Option>& options = command.outline().options;
  const std::size_t first = options.size();
  declare();
  std::vector<std::string> added;
  for (std::size_t i = first; i < options.size(); ++i) added.push_back(options[i].names.back());
  return added;
}

void add_draw_flags(const Command& command, SimulateFlags& flags) {
  const Command draws = command.section("Draws that are conditional on data");
  add_model_flags(draws, flags.model);
  draws.option("--data", text(flags.data.file, "DATA"), "The table that the model was fitted to");
  draws.option("--draws", whole_number(flags.draws, 1), "How many; by default, 1");
  draws.flag("--no-nugget", flags.without_nugget,
             "Draw the field itself, without the noise of new observations");
  add_place_flags(draws, flags.places);
  add_table_flags(command.section("The data"), flags.data.table);
}

}  // namespace

void add_simulate_command(const Command& geo) {
  const Command command = geo.subcommand(
      "simulate", "Draw a random field, by itself or conditional on data", simulate_footer);
  const auto flags = std::make_shared<SimulateFlags>();
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "The places and their values, as CSV or, if so named, .tsv");
  command.option("--seed", whole_number(flags->seed, 0),
                 "Gives the same values on any device, but for rounding; by default, 0");
  const std::vector<std::string> for_field = options_added(command, [&] {
    const Command field = command.section("A field by itself");
    field.option("--points", whole_number(flags->points, 1), "How many places");
    add_covariance_flags(field, flags->field);
  });
  const std::vector<std::string> for_draws =
      options_added(command, [&] { add_draw_flags(command, *flags); });
  add_execution_flags(command, flags->execution);

  command.on_run([=] {
    const bool has_model = !flags->model.file.empty();
    for (const std::string& name : has_model ? for_field : for_draws) {
      if (!command.given(name)) continue;
      throw InputError(name, has_model ? "it is for a field by itself, so leave out --model or this"
                                       : "it is for conditional draws, which need --model FILE");
    }
    if (!has_model && flags->points == 0) {
      throw InputError("say how many places with --points N, or give --model and --data");
    }
    if (has_model && flags->data.file.empty()) {
      throw InputError("give --data FILE, the observations that the draws are conditional on");
    }
    flags->places.check();
    GeoJob::run(flags->common, flags->execution,
                flags->data.inputs({flags->model.file, flags->places.at}),
                [&](GeoJob& job) { (has_model ? draw_given_data : draw_field)(*flags, job); });
  });
}

}  // namespace yoke::cli
