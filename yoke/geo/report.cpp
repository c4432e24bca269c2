#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/parameterisation.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/report/figures.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo {
namespace detail::report {

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", page::to_place(static_cast<double>(count), 0), noun,
                     count == 1 ? "" : "s");
}

namespace {

bool has_rows(const Places& places, std::size_t rows) {
  const auto fits = [rows](const Column& column) { return column.values.size() == rows; };
  return std::ranges::all_of(places.coordinates, fits) &&
         std::ranges::all_of(places.covariates, fits);
}

void check_shapes(const ReportContents& contents) {
  const std::size_t coordinates = contents.data.places.coordinates.size();
  if (coordinates < 1 || coordinates > 3 || !has_rows(contents.data.places, contents.data.size())) {
    throw InputError(
        "a report needs data with one to three coordinates, and columns of one length");
  }
  const Places* const places = contents.places;
  const Prediction* const prediction = contents.prediction;
  if (!places && !prediction) return;
  if (!places || !prediction || places->coordinates.size() != coordinates ||
      !has_rows(*places, prediction->mean.size()) ||
      prediction->variance.size() != prediction->mean.size()) {
    throw InputError(
        "a report needs a prediction with one entry for each of its places, and places "
        "with the coordinates of the data");
  }
}

std::string listed_names(const std::vector<Column>& columns) {
  std::string names;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i > 0) names += i + 1 == columns.size() ? " and " : ", ";
    names += columns[i].name;
  }
  return names;
}

std::string summary_of(const Observations& data) {
  return fmt::format("{} of {}, located by {}.", counted(data.size(), "observation"),
                     data.value.name, listed_names(data.places.coordinates));
}

std::vector<page::Fact> parameters_of(const Model& model) {
  std::vector<page::Fact> facts;
  for (const auto& [name, value] : named_parameters(model)) {
    const bool is_in_km = name == "range" && model.form.distance == Distance::great_circle;
    std::string title = name;
    title.front() = static_cast<char>(std::toupper(title.front()));
    page::Fact shown{title, page::to_digits(value) + (is_in_km ? " km" : ""), ""};
    if (const auto error = model.standard_errors.find(name)) {
      shown.note = "standard error " + page::to_digits(*error, 3);
    }
    if (std::ranges::count(model.at_bound, name) > 0) shown.note = "stopped at a bound";
    facts.push_back(shown);
  }
  return facts;
}

bool is_written_by_hand(const Model& model) { return model.evaluations == 0 && model.loglik == 0; }

page::Fact search_of(const Model& model) {
  if (is_written_by_hand(model) || (model.converged && model.evaluations <= 1)) {
    return {"Search", "None", "parameters as given"};
  }
  return {"Search", model.converged ? "Converged" : "Not converged",
          "after " + counted(model.evaluations, "evaluation")};
}

void add_model(page::Page& out, const Model& model, const std::vector<Column>& covariates) {
  constexpr const char* trends[] = {"None", "Constant", "Linear", "Linear, Cartesian"};
  const bool sphere = model.form.distance == Distance::great_circle;
  out.heading("Model");
  out.paragraph(fmt::format(
      "A Gaussian field whose covariance at distance d is the variance times the {} "
      "correlation of d\u00A0/\u00A0range. Each observation has noise of its own, the nugget.",
      model.form.covariance.title()));
  out.facts(parameters_of(model));
  std::vector<page::Fact> facts;
  if (!is_written_by_hand(model)) {
    facts.push_back({"Log-likelihood", page::to_place(model.loglik, -2),
                     "of " + counted(model.points, "observation")});
  }
  facts.push_back(search_of(model));
  facts.push_back({"Trend", trends[static_cast<std::size_t>(model.form.trend)],
                   covariates.empty() ? "" : "with " + listed_names(covariates)});
  facts.push_back(
      {"Distance", sphere ? "Great circle" : "Euclidean", sphere ? "as the chord, in km" : ""});
  out.facts(facts);

  std::vector<page::Page::Row> rows;
  rows.reserve(model.coefficients.size());
  for (const Coefficient& term : model.coefficients) {
    rows.push_back(
        {term.term, page::to_digits(term.estimate), page::to_digits(term.standard_error, 3)});
  }
  if (!rows.empty()) out.table({"Term of the trend", "Estimate", "Standard error"}, rows);
}

void add_scores(page::Page& out, const Scores& scores) {
  out.heading("Scores");
  out.paragraph(
      fmt::format("The prediction against the known value at {}.", counted(scores.count, "place")));
  out.facts({{"MAE", page::to_digits(scores.mae, 4), "mean absolute error"},
             {"RMSE", page::to_digits(scores.rmse, 4), "root mean squared error"},
             {"CRPS", page::to_digits(scores.crps, 4), "ranked probability score"},
             {"Coverage", page::to_place(100 * scores.coverage, -1) + "%", "of the 95% interval"}});
}

}  // namespace
}  // namespace detail::report

void write_report(io::OutputFile& file, const ReportContents& contents, const Device& host) {
  namespace report = detail::report;
  report::check_shapes(contents);
  const Observations& data = contents.data;

  report::page::Page out(contents.title.empty() ? data.value.name : contents.title,
                         report::summary_of(data));
  for (const std::string& warning : contents.warnings) out.warning(warning);
  report::add_model(out, contents.model, data.places.covariates);
  if (contents.scores && contents.scores->count > 0) report::add_scores(out, *contents.scores);
  if (data.places.coordinates.size() == 1) {
    report::add_profile(out, contents);
  } else {
    report::add_maps(out, contents);
  }
  report::add_variogram(out, contents, host);
  if (contents.trace) report::add_trace(out, *contents.trace);
  out.write(file);
}

}  // namespace yoke::geo
