#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/parameterisation.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/io/sheet.hpp>

#include "commands.hpp"
#include "geo_job.hpp"
#include "summary.hpp"

namespace yoke::cli {
namespace {

constexpr const char* simulate_footer =
    R"(The places are uniform on the unit square, and the field has mean 0. By default the variance
is 1, the range 0.1, the smoothness 0.5 and the nugget 0.

Example:
  yoke geo simulate --points 5000 --range 0.03 --smoothness 0.8 --nugget 0.01 -o field.csv)";

struct SimulateFlags {
  std::uint32_t points = 0;
  std::uint64_t seed = 0;
  geo::Covariance covariance;
  geo::SomeParameters parameters;
  ExecutionFlags execution;
  CommonFlags common;
};

struct SimulatedField {
  geo::Places places;
  geo::Simulation simulation;
};

void run(const SimulateFlags& flags, GeoJob& job) {
  const geo::Parameterisation parameterisation({.covariance = flags.covariance});
  const geo::Parameters parameters = parameterisation.complete(flags.parameters);

  const auto [places, simulation] = job.compute([&](const ProgressCallback& progress) {
    const geo::SimulateOptions options{.parameters = parameters,
                                       .seed = flags.seed,
                                       .execution = job.execution(progress, false),
                                       .covariance = flags.covariance};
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
  record_covariance(flags.covariance, parameterisation.named(parameters), report);
  report.record("seed", flags.seed);
  const auto [least, most] = std::ranges::minmax(simulation.values);
  report.say(fmt::format("A field at {}, from {:.6g} to {:.6g}.{}", counted(flags.points, "place"),
                         least, most, job.output() == nullptr ? " Give -o FILE to keep it." : ""));
  job.report_effort(simulation.effort);
  job.finish();
}

}  // namespace

void add_simulate_command(const Command& geo) {
  const Command command =
      geo.subcommand("simulate", "Draw a random field, exactly", simulate_footer);
  const auto flags = std::make_shared<SimulateFlags>();
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "The columns x, y and z, as CSV or, if so named, .tsv");
  const Command field = command.section("The field");
  field.option("--points", whole_number(flags->points, 1), "How many places");
  add_covariance_flags(field, flags->covariance, flags->parameters);
  field.option("--seed", whole_number(flags->seed, 0),
               "Gives the same field on any device, but for rounding; by default, 0");
  add_execution_flags(command, flags->execution);
  command.on_run([flags] {
    if (flags->points == 0) throw InputError("say how many places with --points N");
    GeoJob::run(flags->common, flags->execution, {}, [&](GeoJob& job) { run(*flags, job); });
  });
}

}  // namespace yoke::cli
