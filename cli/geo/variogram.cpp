#include <cmath>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include <yoke/geo/variogram.hpp>

#include "commands.hpp"
#include "flags.hpp"
#include "input.hpp"

namespace yoke::cli {
namespace {

constexpr const char* variogram_footer =
    R"(Gives half the mean squared difference between the residuals of the trend, in bins of distance.
The table has the columns pairs, distance and semivariance, after time_lag and azimuth if those
are used.

Examples:
  yoke geo variogram soil.csv --value zinc --transform log
  yoke geo variogram soil.csv --value zinc --directions 0,45,90,135 --cutoff 2 --width 0.2 -o v.csv)";

struct VariogramFlags {
  DataFlags data;
  geo::VariogramOptions options;
  std::string variable;
  CommonFlags common;
};

/// The library checks its limits.
Value any_number(std::optional<double>& target) {
  return {"X", [&target](const std::string& given) {
            target = parse_number(given, -INFINITY, INFINITY);
          }};
}

void add_bin_flags(const Command& command, geo::VariogramOptions& options) {
  command.option("--cutoff", any_number(options.cutoff),
                 "The longest distance; by default, half the data's diagonal");
  command.option("--bins", whole_number(options.bins, 1), "How many lie up to it; by default, 15");
  command.option("--width", any_number(options.width), "That of a bin, in place of --bins");
  command.option("--directions", numbers(options.azimuths, "A,B,...", -360),
                 "Azimuths, in degrees clockwise from north");
  command.option("--tolerance", any_number(options.tolerance),
                 "The degrees either side of each; by default, 90 over their number");
  command.option("--time-step", any_number(options.time_step),
                 "The width of a class of time lags; by default, the usual gap");
  command.option("--time-lags", whole_number(options.time_lags, 0),
                 "The most steps between two times; by default, 3");
}

void report_variogram(const std::vector<geo::Column>& columns, Job& job) {
  Ranking table{geo::names_of(columns), {}};
  std::vector<std::vector<std::string>> lines{table.columns};
  for (std::size_t row = 0; row < columns.front().values.size(); ++row) {
    std::vector<Fact>& facts = table.rows.emplace_back();
    std::vector<std::string>& cells = lines.emplace_back();
    for (const geo::Column& column : columns) {
      const double value = column.values[row];
      const bool is_count = column.name == "pairs";
      facts.push_back(is_count ? Fact(static_cast<std::uint64_t>(value)) : Fact(value));
      cells.push_back(is_count ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value));
    }
  }
  if (job.output() == nullptr) job.report().say(in_columns(lines));
  job.report().record_items("bins", std::move(table));
}

void run(const VariogramFlags& flags) {
  Job job(flags.common, flags.data.inputs(), Job::Sharing::one_process);
  const geo::Table table = load_table(job, flags.data);
  geo::VariogramOptions options = flags.options;
  options.form.distance = table.distance;
  options.variable = geo::variable_named(table.data, flags.variable);
  const Device host = job.device().host();
  const std::vector<geo::Column> columns =
      geo::columns_of_variogram(job.compute([&](const ProgressCallback&) {
        return geo::empirical_variogram(table.data, host, options);
      }));

  job.report().say(fmt::format(
      "The variogram of '{}' at {} has {}.", table.data.variable(options.variable).name,
      counted(table.data.size(), "point"), counted(columns.front().values.size(), "bin")));
  report_variogram(columns, job);
  if (job.output() != nullptr) {
    std::vector<io::NumberColumn> written;
    written.reserve(columns.size());
    for (const geo::Column& column : columns) written.push_back({column.name, column.values});
    io::write_sheet(*job.output(), written, host);
  }
  job.finish();
}

}  // namespace

void add_variogram_command(const Command& geo) {
  const Command command =
      geo.subcommand("variogram", "Tabulate the empirical variogram", variogram_footer);
  const auto flags = std::make_shared<VariogramFlags>();
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "The table, as CSV or, if so named, .tsv");
  add_bin_flags(command.section("The bins"), flags->options);
  const Command residuals = command.section("The residuals");
  add_form_flags(residuals, flags->options.form, flags->data.table);
  residuals.option("--box-cox-lambda", any_number(flags->options.box_cox_lambda),
                   "The power of --transform box-cox");
  residuals.option("--variable", text(flags->variable, "NAME"),
                   "Which of several values to take; by default, the first");
  add_data_flags(command.section("The data"), flags->data);
  command.on_run([flags, command] {
    if (command.given("--bins") && flags->options.width)
      throw InputError("give only one of --bins and --width");
    keep_to_cpu(flags->common, "a variogram is made on the CPU");
    run(*flags);
  });
}

}  // namespace yoke::cli
