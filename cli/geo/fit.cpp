#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/report.hpp>

#include "../common/terminal.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "geo_job.hpp"
#include "input.hpp"
#include "summary.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* fit_footer =
    R"(A parameter that is given is held, and the others are fitted. With all of them given, the
likelihood is evaluated once.

Examples:
  yoke geo fit soil.csv --coords x,y --value zinc -o model.json --report fit.html
  yoke geo fit rain.csv --coords lon,lat --distance great-circle --value mm --covariates height
  yoke geo fit big.csv --smoothness 0.5 --precision mixed -o model.json --resume
  mpirun -n 8 yoke geo fit huge.csv -o model.json --report fit.html)";

struct FitFlags {
  DataFlags data;
  geo::FitOptions options;
  CheckpointFlags checkpoint;
  fs::path page;
  ExecutionFlags execution;
  CommonFlags common;

  [[nodiscard]] bool is_search() const { return geo::needs_search(options); }
};

void add_model_flags(const Command& command, FitFlags& flags) {
  using enum geo::Trend;
  using enum geo::Distance;
  command.option(
      "--trend",
      one_of(
          flags.options.form.trend,
          {{"constant", constant}, {"linear", linear}, {"cartesian", cartesian}, {"none", none}}),
      "The mean, beside the covariates; by default, constant");
  command.option(
      "--distance",
      one_of(flags.data.table.distance, {{"euclidean", euclidean}, {"great-circle", great_circle}}),
      "By default, the first; the second is the chord in km, from degrees");
  add_covariance_flags(command, flags.options.form.covariance, flags.options.fixed);
}

void add_search_flags(const Command& command, FitFlags& flags) {
  command.flag("--standard-errors", flags.options.standard_errors,
               "Also those of the fitted parameters, for some more evaluations");
  command.option("--max-evaluations", whole_number(flags.options.max_evaluations, 1),
                 "Stop with a warning after this many; by default, 500");
  command.option("--checkpoint", text(flags.checkpoint.file, "FILE"),
                 "Where evaluations are saved; by default, the -o file plus .checkpoint");
  command.flag("--resume", flags.checkpoint.resume, "Carry on from the checkpoint");
  command.flag("--restart", flags.options.restart, "Discard the checkpoint of an earlier fit");
}

std::string step_in_words(const geo::FitStep& step, const geo::Parameterisation& parameterisation) {
  std::string text =
      fmt::format("#{} on {} points: {},", step.evaluation, step.points,
                  step.loglik ? fmt::format("loglik {:.2f}", *step.loglik) : "singular");
  for (const auto& [name, value] : parameterisation.named(step.parameters)) {
    text += fmt::format(" {} {:.3g}", name, value);
  }
  return text;
}

/// Only the first run resumes: repeats that did would have nothing left to do.
geo::Fit compute(const geo::Observations& data, geo::FitOptions options, const FitFlags& flags,
                 GeoJob& job) {
  ProgressBar line("fit");
  options.on_step = [&](const geo::FitStep& step) {
    line.show(step_in_words(step, geo::Parameterisation(options.form, geo::domain_of(data))));
    return true;
  };
  std::uint64_t resumed = 0;
  geo::Fit fit = job.compute([&](const ProgressCallback& progress) {
    options.execution = job.execution(flags.is_search() ? nullptr : progress, !flags.page.empty());
    geo::Fit run = geo::fit(data, job.device(), options);
    resumed += run.resumed_evaluations;
    options.resume = false;
    options.restart = true;
    return run;
  });
  fit.resumed_evaluations = resumed;
  return fit;
}

void record_fit(const geo::Fit& fit, bool with_errors, Report& report) {
  const geo::Model& model = fit.model;
  record_covariance(model.form.covariance, geo::named_parameters(model), report);
  report.record("loglik", model.loglik);
  report.record("evaluations", model.evaluations);
  report.record("converged", model.converged);
  report.record_names("at_bound", model.at_bound);
  Ranking coefficients{{"term", "estimate", "standard_error"}, {}};
  for (const auto& [term, estimate, error] : model.coefficients) {
    coefficients.rows.push_back({term, estimate, error});
  }
  report.record_items("coefficients", std::move(coefficients));
  const geo::NamedValues errors = model.standard_errors.named();
  if (with_errors) report.record_group("standard_errors", Facts(errors.begin(), errors.end()));
  report.record("subset_evaluations", fit.subset_evaluations);
  report.record("resumed_evaluations", fit.resumed_evaluations);
}

void describe_model(const geo::Model& model, const FitFlags& flags, Report& report) {
  std::string search;
  if (flags.is_search()) {
    search = fmt::format(", after {}{}", counted(model.evaluations, "evaluation"),
                         model.converged ? "" : ", without converging");
  }
  report.say(fmt::format("The log-likelihood of '{}' at {} is {:.6f}{}.", model.value,
                         counted(model.points, "point"), model.loglik, search));
  const auto say = [&](const std::string& name, double value, const std::string& remark) {
    const std::string number = fmt::format("{:.6g}", value);
    report.say(fmt::format("  {:<12} {:<{}}{}", name, number, remark.empty() ? 1 : 14, remark));
  };
  const auto error_of = [](double error) { return fmt::format("standard error {:.3g}", error); };
  for (const auto& [name, value] : geo::named_parameters(model)) {
    std::string remark;
    if (const auto error = model.standard_errors.find(name)) remark = error_of(*error);
    if (flags.options.fixed.find(name)) remark = "as given";
    if (std::ranges::count(model.at_bound, name) > 0) remark = "at a bound";
    say(name, value, remark);
  }
  if (!model.coefficients.empty()) report.say("The trend:");
  for (const auto& [term, estimate, error] : model.coefficients) {
    say(term, estimate, error_of(error));
  }
}

void write_page(io::OutputFile& page, const geo::Observations& data, const geo::Fit& fit,
                GeoJob& job) {
  const geo::Places places = geo::places_to_map(data.places, fit.model.form.distance);
  geo::Prediction prediction;
  job.under_the_cap([&] {
    ProgressBar bar("mapping");
    prediction = geo::predict(data, fit.model, places, job.device(),
                              {.execution = job.execution(bar.callback(), false),
                               .screening = {.extremes = geo::Handling::keep}});
  });
  geo::write_report(page,
                    {.title = page_title(data),
                     .data = data,
                     .model = fit.model,
                     .places = &places,
                     .prediction = &prediction,
                     .warnings = fit.warnings,
                     .trace = fit.effort.trace.get()},
                    job.device().host());
}

void run(const FitFlags& flags, GeoJob& job) {
  std::optional<io::OutputFile> page =
      job.further_output("--report", flags.page, io::OutputFormat::html);
  geo::FitOptions options = flags.options;
  options.checkpoint = checkpoint_path(flags.checkpoint, job);
  if (!flags.is_search()) options.checkpoint.clear();
  options.resume = flags.checkpoint.resume && !options.checkpoint.empty();

  const geo::Table table = load_table(job, flags.data);
  const geo::Observations& data = table.data;
  options.form.distance = table.distance;

  announce_checkpoint(options.checkpoint, options.resume);
  const geo::Fit fit = compute(data, options, flags, job);
  for (const std::string& warning : fit.warnings) warn(warning);
  record_fit(fit, options.standard_errors, job.report());
  describe_model(fit.model, flags, job.report());

  // The model comes before the page, so that a failure there does not lose the fit.
  if (job.output() != nullptr) {
    geo::write_model(*job.output(), fit.model);
    if (fit.model.converged || fit.model.evaluations < options.max_evaluations) {
      remove_checkpoint(options.checkpoint);
    } else if (!options.checkpoint.empty()) {
      note("to go on from here, add --resume and raise --max-evaluations");
    }
  }
  job.report_effort(fit.effort);
  try {
    if (page) write_page(*page, data, fit, job);
  } catch (const OutOfMemory& error) {
    job.finish();
    throw Error(fmt::format("the fit is done, but not its report: {}", error.what()));
  }
  job.finish();
}

}  // namespace

void add_fit_command(const Command& geo) {
  const Command command =
      geo.subcommand("fit", "Fit a model by exact maximum likelihood", fit_footer);
  const auto flags = std::make_shared<FitFlags>();
  add_common_flags(command, flags->common, io::OutputFormat::json, "The model, as JSON");
  add_report_flag(command, flags->page);
  add_data_flags(command.section("The data"), flags->data);
  add_model_flags(command.section("The model"), *flags);
  add_search_flags(command.section("The search"), *flags);
  add_execution_flags(command, flags->execution);
  command.on_run([flags] {
    GeoJob::run(flags->common, flags->execution, {flags->data.file},
                [&](GeoJob& job) { run(*flags, job); });
  });
}

}  // namespace yoke::cli
