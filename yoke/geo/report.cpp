#include <algorithm>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/report/figures.hpp>

namespace yoke::geo {
namespace detail::report {
namespace {

bool has_rows(const Places& places, std::size_t rows) {
  const auto fits = [rows](const Column& column) { return column.values.size() == rows; };
  return std::ranges::all_of(places.coordinates, fits) &&
         std::ranges::all_of(places.covariates, fits) && (!places.has_time() || fits(places.time));
}

void check_shapes(const ReportContents& contents) {
  const Observations& data = contents.data;
  const std::size_t coordinates = data.places.coordinates.size();
  if (coordinates < 1 || coordinates > 3 || !has_rows(data.places, data.size()) ||
      !has_rows({data.secondary, data.error_variances}, data.size())) {
    throw InputError(
        "a report needs data with one to three coordinates, and columns of one length");
  }
  if (contents.variable >= data.variables()) {
    throw InputError("a report's variable must be one of the data's");
  }
  const Places* const places = contents.places;
  const Prediction* const prediction = contents.prediction;
  if (!places && !prediction) return;
  if (!places || !prediction || places->coordinates.size() != coordinates ||
      !has_rows(*places, prediction->mean.size()) ||
      prediction->variance.size() != prediction->mean.size() ||
      prediction->lower.size() != prediction->upper.size() ||
      (!prediction->lower.empty() && prediction->lower.size() != prediction->mean.size())) {
    throw InputError(
        "a report needs a prediction with one entry for each of its places, and places "
        "with the coordinates of the data");
  }
}

std::string summary_of(const Observations& data) {
  std::vector<std::string> variables = names_of(data.secondary);
  variables.insert(variables.begin(), data.value.name);
  return fmt::format("{} of {}, located by {}{}.", counted(data.size(), "observation"),
                     listed(variables), listed(names_of(data.places.coordinates)),
                     data.places.has_time() ? ", with the time in " + data.places.time.name : "");
}

/// On one machine, a short evaluation has nothing to gain from tuning.
bool is_of_use(const Trace& trace) { return trace.nodes.size() > 1 || trace.seconds >= 1; }

}  // namespace
}  // namespace detail::report

void write_report(io::OutputFile& file, const ReportContents& contents, const Device& host) {
  namespace report = detail::report;
  report::check_shapes(contents);
  const Observations& data = contents.data;
  const report::Subject subject(contents);

  report::page::Page out(contents.title.empty() ? subject.value().name : contents.title,
                         report::summary_of(data));
  for (const std::string& warning : contents.warnings) out.warning(warning);
  report::add_model(out, contents);
  if (contents.validation) report::add_validation(out, subject);
  if (contents.scores && contents.scores->count > 0) report::add_scores(out, *contents.scores);
  report::add_outliers(out, subject);
  if (data.places.coordinates.size() == 1) {
    report::add_profile(out, subject);
  } else {
    report::add_maps(out, subject);
  }
  report::add_variograms(out, subject, host);
  if (contents.trace && report::is_of_use(*contents.trace)) report::add_trace(out, *contents.trace);
  out.write(file);
}

void write_full_report(io::OutputFile& file, ReportContents contents, const Device& device,
                       const Execution& execution) {
  detail::report::check_shapes(contents);
  Places places;
  Prediction prediction;
  if (contents.prediction == nullptr) {
    places = places_to_map(contents.data.places, contents.model.form.distance);
    prediction = predict(contents.data, contents.model, places, device,
                         {execution, {.extremes = Handling::keep}, contents.variable});
    contents.places = &places;
    contents.prediction = &prediction;
  }
  Validation validation;
  const auto explain = [&](const Error& error) {
    contents.warnings.push_back(fmt::format("there is no cross-validation: {}", error.what()));
  };
  try {
    if (contents.validation == nullptr) {
      validation = validate(contents.data, contents.model, device,
                            {.variable = contents.variable, .execution = execution});
      contents.validation = &validation;
      std::ranges::copy(validation.prediction.warnings, std::back_inserter(contents.warnings));
    }
  } catch (const InputError& error) {
    explain(error);
  } catch (const OutOfMemory& error) {
    explain(error);
  }
  write_report(file, contents, device.host());
}

}  // namespace yoke::geo
