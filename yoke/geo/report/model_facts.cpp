#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <yoke/geo/parameterisation.hpp>
#include <yoke/geo/report/figures.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {
namespace {

std::string unit_of(const std::string& parameter, const Model& model) {
  if (parameter.starts_with("range"))
    return model.form.distance == Distance::great_circle ? " km" : "";
  if (parameter.starts_with("time_range")) return model.time_is_date ? " days" : "";
  return parameter == "azimuth" ? "°" : "";
}

std::vector<page::Fact> parameters_of(const ReportContents& contents) {
  const Model& model = contents.model;
  std::vector<page::Fact> facts;
  for (const auto& [name, value] :
       Parameterisation(model.form, domain_of(contents.data)).named(model.parameters)) {
    std::string title = name;
    title.front() = static_cast<char>(std::toupper(title.front()));
    std::ranges::replace(title, '_', ' ');
    if (const std::string own = variables_of(model, name); !own.empty()) title += ", of " + own;
    page::Fact shown{title, page::to_digits(value) + unit_of(name, model), ""};
    if (const auto error = model.standard_errors.find(name)) {
      shown.note = "standard error " + page::to_digits(*error, 3);
    }
    if (std::ranges::count(model.at_bound, name) > 0) shown.note = "stopped at a bound";
    if (std::ranges::count(model.held, name) > 0) shown.note = "held, not fitted";
    facts.push_back(shown);
  }
  return facts;
}

std::string model_in_words(const ReportContents& contents) {
  const Form& form = contents.model.form;
  const Observations& data = contents.data;
  const bool is_nested = form.covariance.families().size() > 1;
  std::string text = fmt::format(
      is_nested
          ? fmt::runtime(
                "A Gaussian field whose covariance is a sum of structures, {}, each with a "
                "variance and a range of its own.")
          : fmt::runtime(
                "A Gaussian field whose covariance at distance d is the variance times the {} "
                "correlation of d\u00A0/\u00A0range."),
      form.covariance.title());
  if (form.anisotropy == Anisotropy::geometric) {
    text +=
        " The range holds along the azimuth, clockwise from north, and is the ratio times as long "
        "across it.";
  } else if (form.anisotropy == Anisotropy::axes) {
    text += fmt::format(" There is a range for each of {}, in that order.",
                        listed(names_of(data.places.coordinates)));
  }
  if (data.places.has_time()) {
    text += fmt::format(
        " It also changes with {}. A lag in time is divided by the time range, as a distance is by "
        "the range.",
        data.places.time.name);
  }
  text += " Each observation has noise of its own, the nugget";
  text += data.error_variances.empty() ? "."
                                       : fmt::format(", and the known error variance in {}.",
                                                     listed(names_of(data.error_variances)));
  if (data.variables() > 1) {
    text += fmt::format(
        " Parameters of one kind are numbered by structure and then by variable: {}, then {}.",
        data.value.name, listed(names_of(data.secondary)));
  }
  if (form.transform != Transform::none) {
    text += fmt::format(
        " The field is that of the values' {}, and so are the parameters and the trend. "
        "Predictions and scores are on the scale of the data.",
        form.transform == Transform::log ? "logarithm" : "Box–Cox transform");
  }
  return text;
}

bool is_written_by_hand(const Model& model) { return model.evaluations == 0 && model.loglik == 0; }

page::Fact search_of(const Model& model) {
  if (is_written_by_hand(model) || (model.converged && model.evaluations <= 1)) {
    return {"Search", "None", "parameters as given"};
  }
  return {"Search", model.converged ? "Converged" : "Not converged",
          "after " + counted(model.evaluations, "evaluation")};
}

std::vector<page::Fact> likelihood_facts(const Model& model) {
  if (is_written_by_hand(model)) return {};
  std::vector<page::Fact> facts{{model.form.reml ? "Restricted log-likelihood" : "Log-likelihood",
                                 page::to_place(model.loglik, -2),
                                 "of " + counted(model.points, "observation")}};
  if (model.aic) facts.push_back({"AIC", page::to_place(*model.aic, -2), "lower is better"});
  if (model.bic) facts.push_back({"BIC", page::to_place(*model.bic, -2), "lower is better"});
  facts.push_back(
      model.method == Method::vecchia
          ? page::Fact{"Method", "Vecchia", "with " + counted(model.neighbors, "neighbour")}
          : page::Fact{"Method", "Exact", ""});
  return facts;
}

std::vector<page::Fact> setting_facts(const ReportContents& contents) {
  constexpr const char* trends[] = {"None", "Constant", "Linear", "Linear, Cartesian"};
  const Form& form = contents.model.form;
  const std::vector<std::string> covariates = names_of(contents.data.places.covariates);
  page::Fact trend{"Trend", trends[static_cast<std::size_t>(form.trend)],
                   covariates.empty() ? "" : "with " + listed(covariates)};
  if (!form.mean.empty())
    trend = {"Trend", "Known mean", fmt::format("{:.6g}", fmt::join(form.mean, ", "))};
  const std::string& crs = contents.data.crs;
  const std::string system = crs.starts_with("EPSG:") ? "in " + crs : "";
  if (form.distance == Distance::euclidean)
    return {search_of(contents.model), trend, {"Distance", "Euclidean", system}};
  return {search_of(contents.model), trend, {"Distance", "Great circle", "as the chord, in km"}};
}

std::string check_in_words(const ApproximationCheck& check) {
  std::string text = fmt::format(
      "The approximation was checked. With {}, the log-likelihood changes by {}",
      counted(check.neighbors, "neighbour"), page::to_digits(check.loglik_difference, 3));
  if (check.largest_shift) {
    text += fmt::format(", and no estimate moves by more than {} standard errors",
                        page::to_digits(*check.largest_shift, 2));
  }
  if (check.subset_points == 0) return text + ".";
  return text + fmt::format(
                    ". On a subset of {}, the exact log-likelihood less the approximate one is {}.",
                    counted(check.subset_points, "point"),
                    page::to_digits(check.subset_difference, 3));
}

}  // namespace

void add_model(page::Page& out, const ReportContents& contents) {
  const Model& model = contents.model;
  out.heading("Model");
  out.paragraph(model_in_words(contents));
  out.facts(parameters_of(contents));
  std::vector<page::Fact> facts = likelihood_facts(model);
  std::ranges::move(setting_facts(contents), std::back_inserter(facts));
  out.facts(facts);
  if (model.check) out.paragraph(check_in_words(*model.check));

  std::vector<page::Page::Row> rows;
  rows.reserve(model.coefficients.size());
  for (const Coefficient& term : model.coefficients) {
    rows.push_back(
        {term.term, page::to_digits(term.estimate), page::to_digits(term.standard_error, 3)});
  }
  if (!rows.empty()) out.table({"Term of the trend", "Estimate", "Standard error"}, rows);
}

}  // namespace yoke::geo::detail::report
