#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/names.hpp>

#include "../common/terminal.hpp"
#include "checkpoint.hpp"
#include "commands.hpp"
#include "geo_job.hpp"
#include "input.hpp"
#include "page.hpp"
#include "summary.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* fit_footer =
    R"(A parameter that is given is held, and the others are fitted. With all of them given, the
likelihood is evaluated once. A nested model, several variables and --anisotropy axes have several
parameters of a kind: give a list such as --range 1.3,0.1, in which `free` leaves an entry to the fit.

Examples:
  yoke geo fit soil.csv --coords x,y --value zinc -o model.json --report fit.html
  yoke geo fit rain.csv --coords lon,lat --distance great-circle --value mm --covariates height
  yoke geo fit ozone.csv --coords x,y --time date --value ppb --transform log
  yoke geo fit soil.csv --value Cd,Zn --covariance spherical+exponential --anisotropy geometric
  yoke geo fit big.csv --smoothness 0.5 --precision mixed -o model.json --resume
  mpirun -n 8 yoke geo fit huge.csv -o model.json --report fit.html)";

struct FitFlags {
  DataFlags data;
  CovarianceFlags covariance;
  geo::FitOptions options;
  CheckpointFlags checkpoint;
  fs::path page;
  ExecutionFlags execution;
  CommonFlags common;
};

void add_fitted_model_flags(const Command& command, FitFlags& flags) {
  add_form_flags(command, flags.options.form, flags.data.table);
  command.option("--mean", numbers(flags.options.form.mean, "M[,...]", -INFINITY),
                 "The known mean of each variable, after any transform, for simple kriging");
  command.flag("--reml", flags.options.form.reml, "Maximise the restricted likelihood");
  add_covariance_flags(command, flags.covariance);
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
      fmt::format("#{} on {} points{}: {},", step.evaluation, step.points,
                  step.neighbors == 0 ? "" : fmt::format(", {} neighbours", step.neighbors),
                  step.loglik ? fmt::format("loglik {:.2f}", *step.loglik) : "singular");
  for (const auto& [name, value] : parameterisation.named(step.parameters)) {
    text += fmt::format(" {} {:.3g}", name, value);
  }
  return text;
}

/// Only the first run resumes: repeats that did would have nothing left to do.
geo::Fit compute(const geo::Observations& data, geo::FitOptions options, bool for_page,
                 GeoJob& job) {
  const bool is_search = geo::needs_search(options, geo::domain_of(data));
  ProgressBar line("fit");
  options.on_step = [&](const geo::FitStep& step) {
    line.show(step_in_words(step, geo::Parameterisation(options.form, geo::domain_of(data))));
    return true;
  };
  std::uint64_t resumed = 0;
  Ranking runs{{"seconds"}, {}};
  geo::Fit fit = job.compute([&](const ProgressCallback& progress) {
    options.execution = job.execution(is_search ? nullptr : progress, for_page);
    const auto start = std::chrono::steady_clock::now();
    geo::Fit run = geo::fit(data, job.device(), options);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    runs.rows.push_back({taken.count()});
    resumed += run.resumed_evaluations;
    options.resume = false;
    options.restart = true;
    return run;
  });
  if (runs.rows.size() > 1) job.report().record_items("runs", std::move(runs));
  fit.resumed_evaluations = resumed;
  // A checkpoint may have spared all the work.
  fit.effort.method = fit.model.method;
  fit.effort.neighbors = fit.model.neighbors;
  return fit;
}

void record_fit(const geo::Fit& fit, bool with_errors, Report& report) {
  const geo::Model& model = fit.model;
  record_covariance(model.form.covariance, geo::named_parameters(model), report);
  report.record("loglik", model.loglik);
  if (model.aic) report.record("aic", *model.aic);
  if (model.bic) report.record("bic", *model.bic);
  report.record("anisotropy", std::string(geo::name_of(model.form.anisotropy)));
  report.record("transform", std::string(geo::name_of(model.form.transform)));
  report.record("reml", model.form.reml);
  report.record_names("held", model.held);
  report.record("evaluations", model.evaluations);
  report.record("converged", model.converged);
  report.record_names("at_bound", model.at_bound);
  Ranking coefficients{{"term", "estimate", "standard_error"}, {}};
  for (const auto& [term, estimate, error] : model.coefficients) {
    coefficients.rows.push_back({term, estimate, error});
  }
  report.record_items("coefficients", std::move(coefficients));
  const geo::NamedValues errors = model.standard_errors.named();
  if (with_errors || !errors.empty()) {
    report.record_group("standard_errors", Facts(errors.begin(), errors.end()));
  }
  report.record("subset_evaluations", fit.subset_evaluations);
  report.record("resumed_evaluations", fit.resumed_evaluations);
}

void describe_model(const geo::Model& model, bool is_search, Report& report) {
  std::string search;
  if (is_search) {
    search = fmt::format(", after {}{}", counted(model.evaluations, "evaluation"),
                         model.converged ? "" : ", without converging");
  }
  std::string variables = "'" + model.value + "'";
  for (const std::string& name : model.secondary) {
    variables += (&name == &model.secondary.back() ? " and '" : ", '") + name + "'";
  }
  report.say(fmt::format("The {}log-likelihood of {} at {} is {:.6f}{}.",
                         model.form.reml ? "restricted " : "", variables,
                         counted(model.points, "point"), model.loglik, search));

  const geo::NamedValues parameters = geo::named_parameters(model);
  std::size_t width = 12;
  for (const auto& [name, value] : parameters) width = std::max(width, name.size());
  for (const geo::Coefficient& one : model.coefficients) width = std::max(width, one.term.size());
  const auto say = [&](const std::string& name, double value, const std::string& remark) {
    report.say(fmt::format("  {:<{}} {:<{}}{}", printable(name), width,
                           fmt::format("{:.6g}", value), remark.empty() ? 1 : 14, remark));
  };
  const auto error_of = [](double error) { return fmt::format("standard error {:.3g}", error); };
  for (const auto& [name, value] : parameters) {
    std::string remark;
    if (const auto error = model.standard_errors.find(name)) remark = error_of(*error);
    if (std::ranges::count(model.held, name) > 0) remark = "as given";
    if (std::ranges::count(model.at_bound, name) > 0) remark = "at a bound";
    if (const std::string own = geo::variables_of(model, name); !own.empty()) {
      remark = fmt::format("of {}{}{}", printable(own), remark.empty() ? "" : "; ", remark);
    }
    say(name, value, remark);
  }
  if (!model.coefficients.empty()) report.say("The trend:");
  for (const auto& [term, estimate, error] : model.coefficients) {
    say(term, estimate, error_of(error));
  }
  if (model.form.transform != geo::Transform::none) {
    report.say(fmt::format("These are on the scale of the {} transform.",
                           geo::name_of(model.form.transform)));
  }
  if (model.aic && model.bic) {
    report.say(fmt::format("AIC is {:.2f}, and BIC {:.2f}.", *model.aic, *model.bic));
  }
}

void report_check(const geo::ApproximationCheck& check, Report& report) {
  Facts facts{{"neighbors", check.neighbors},
              {"loglik_difference", check.loglik_difference},
              {"subset_points", check.subset_points},
              {"subset_difference", check.subset_difference}};
  std::string shift;
  if (check.largest_shift) {
    facts.emplace_back("largest_shift", *check.largest_shift);
    shift =
        fmt::format(", and the estimates by at most {:.2g} standard errors", *check.largest_shift);
  }
  report.record_group("check", std::move(facts));
  report.say(fmt::format("With {}, the log-likelihood would change by {:+.3g}{}.",
                         counted(check.neighbors, "neighbour"), check.loglik_difference, shift));
  report.say(fmt::format("On a subset of {}, the exact log-likelihood differs by {:+.3g}.",
                         counted(check.subset_points, "point"), check.subset_difference));
}

void run(const FitFlags& flags, GeoJob& job) {
  std::optional<io::OutputFile> page =
      job.further_output("--report", flags.page, io::OutputFormat::html);
  geo::FitOptions options = flags.options;
  options.checkpoint = checkpoint_path(flags.checkpoint, job);
  options.form.covariance = flags.covariance.covariance;
  options.form.anisotropy = flags.covariance.resolved_anisotropy();
  options.has_one_unit = flags.covariance.anisotropy == geo::Anisotropy::none;
  options.fixed = flags.covariance.parameters;

  const geo::Table table = load_table(job, flags.data);
  const geo::Observations& data = table.data;
  options.form.distance = table.distance;
  const bool is_search = geo::needs_search(options, geo::domain_of(data));
  if (!is_search) options.checkpoint.clear();
  options.resume = flags.checkpoint.resume && !options.checkpoint.empty();

  announce_checkpoint(options.checkpoint, options.resume);
  const geo::Fit fit = compute(data, options, page.has_value(), job);
  for (const std::string& warning : fit.warnings) warn(warning);
  record_fit(fit, options.standard_errors, job.report());
  describe_model(fit.model, is_search, job.report());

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
  if (fit.model.check) report_check(*fit.model.check, job.report());
  if (page) {
    write_page(*page, table,
               {.data = data,
                .model = fit.model,
                .warnings = fit.warnings,
                .trace = fit.effort.trace.get()},
               job);
  }
  job.finish();
}

}  // namespace

void add_fit_command(const Command& geo) {
  const Command command = geo.subcommand("fit", "Fit a model by maximum likelihood", fit_footer);
  const auto flags = std::make_shared<FitFlags>();
  add_common_flags(command, flags->common, io::OutputFormat::json, "The model, as JSON");
  add_report_flag(command, flags->page);
  add_data_flags(command.section("The data"), flags->data);
  add_fitted_model_flags(command.section("The model"), *flags);
  add_search_flags(command.section("The search"), *flags);
  add_execution_flags(command, flags->execution);
  command.on_run([flags] {
    GeoJob::run(flags->common, flags->execution, flags->data.inputs(),
                [&](GeoJob& job) { run(*flags, job); });
  });
}

}  // namespace yoke::cli
