#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/validate.hpp>

#include "../common/terminal.hpp"
#include "commands.hpp"
#include "geo_job.hpp"
#include "input.hpp"
#include "summary.hpp"
#include "targets.hpp"

namespace yoke::cli {
namespace {

constexpr const char* validate_footer =
    R"(Predicts each value from the others, with the model's parameters, and scores the result. Without
--folds, each value is left out in turn, which takes one factorisation. -o adds the columns
prediction and variance to DATA.

Examples:
  yoke geo validate soil.csv --model model.json -o residuals.csv
  yoke geo validate soil.csv --model model.json --folds 10 --spatial-blocks --json)";

struct ValidateFlags {
  DataFlags data;
  ModelFlags model;
  geo::ValidateOptions options;
  ExecutionFlags execution;
  CommonFlags common;
};

/// Every row of the table is written, with no result if it was left out of the data.
void write_validation(io::OutputFile& file, const geo::Table& table, geo::Validation validation,
                      const Device& host) {
  validation.prediction.field_variance.clear();
  std::vector<io::NumberColumn> columns = columns_of(validation.prediction);
  std::vector<double> folds;
  folds.reserve(validation.folds.size());
  for (const std::uint32_t fold : validation.folds) folds.push_back(fold == 0 ? NAN : 1.0 * fold);
  if (!folds.empty()) columns.push_back({"fold", folds});

  std::vector by_row(columns.size(), std::vector<double>(table.rows.size(), NAN));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    for (std::size_t i = 0; i < table.kept.size(); ++i) {
      by_row[column][table.kept[i]] = columns[column].values[i];
    }
    columns[column].values = by_row[column];
  }
  write_results(file, {.sheet = table.sheet}, columns, host);
}

std::string scheme_in_words(const geo::ValidateOptions& options) {
  if (options.folds == 0) return "leaving out one value at a time";
  return fmt::format("leaving out each of {} {}", options.folds,
                     options.spatial_blocks ? "spatial blocks" : "random folds");
}

void run(const ValidateFlags& flags, GeoJob& job) {
  const geo::Model model = geo::read_model(flags.model.file);
  const geo::Table table = load_table(job, flags.data, &model);
  geo::ValidateOptions options = flags.options;
  options.variable = geo::variable_named(table.data, flags.model.variable);

  geo::Validation validation = job.compute([&](const ProgressCallback& progress) {
    options.execution = job.execution(progress, false);
    return geo::validate(table.data, model, job.device(), options);
  });
  for (const std::string& warning : validation.prediction.warnings) warn(warning);
  Report& report = job.report();
  report.record("folds", std::uint64_t{options.folds});
  report.say(fmt::format("Cross-validated '{}' by {}.", table.data.variable(options.variable).name,
                         scheme_in_words(options)));
  if (table.data.variables() > 1 && !options.whole_rows) {
    report.say(
        "The other variables were kept; to leave them out too, give --folds and --whole-rows.");
  }
  report_scores(validation.scores, report);
  job.report_effort(validation.prediction.effort);
  if (job.output() != nullptr) {
    write_validation(*job.output(), table, std::move(validation), job.device().host());
  }
  job.finish();
}

}  // namespace

void add_validate_command(const Command& geo) {
  const Command command = geo.subcommand("validate", "Cross-validate a model", validate_footer);
  const auto flags = std::make_shared<ValidateFlags>();
  add_model_flags(command, flags->model);
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "DATA with the predictions, as CSV or, if so named, .tsv");
  const Command folds = command.section("What is left out");
  folds.option("--folds", whole_number(flags->options.folds, 2).shown_as("K"),
               "Each of so many shares of the rows in turn; by default, each row");
  folds.flag("--spatial-blocks", flags->options.spatial_blocks,
             "Each fold is a compact region, and not a random share");
  folds.flag("--whole-rows", flags->options.whole_rows,
             "A fold also leaves out the other variables of its rows");
  folds.option("--seed", whole_number(flags->options.seed, 0), "Of random folds; by default, 0");
  add_data_flags(command.section("The data"), flags->data);
  add_execution_flags(command, flags->execution);
  command.on_run([flags] {
    flags->model.require();
    GeoJob::run(flags->common, flags->execution, flags->data.inputs({flags->model.file}),
                [&](GeoJob& job) { run(*flags, job); });
  });
}

}  // namespace yoke::cli
