#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include <yoke/geo/report/figures.hpp>
#include <yoke/geo/report/normal.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {
namespace {

constexpr const char* error_title = "standardised residual";

std::vector<page::Fact> facts_of(const Scores& scores) {
  std::vector<page::Fact> facts{
      {"MAE", page::to_digits(scores.mae, 4), "mean absolute error"},
      {"RMSE", page::to_digits(scores.rmse, 4), "root mean squared error"},
      {"CRPS", page::to_digits(scores.crps, 4), "ranked probability score"},
      {"Coverage", page::to_place(100 * scores.coverage, -1) + "%", "of the 95% interval"}};
  if (scores.msdr > 0 && std::isfinite(scores.msdr)) {
    facts.push_back({"MSDR", page::to_digits(scores.msdr, 3), "1 if the variances are right"});
  }
  return facts;
}

/// Compares the errors with those of predicting every value by the mean of all.
std::string accuracy_in_words(const Subject& subject) {
  const Validation& validation = *subject.contents.validation;
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (std::size_t row = 0; row < subject.errors.size(); ++row) {
    if (std::isnan(subject.errors[row])) continue;
    const double step = subject.value().values[row] - mean;
    mean += step / ++count;
    squares += step * (subject.value().values[row] - mean);
  }
  const double deviation = std::sqrt(squares / count);
  if (!(deviation > 0) || !std::isfinite(deviation)) return "";
  const double explained = 1 - std::pow(validation.scores.rmse / deviation, 2);
  return fmt::format("{}: its RMSE is {}, where the values' standard deviation is {}. ",
                     explained < 0.05
                         ? "The model predicts hardly better than the mean of the data, if at all"
                         : fmt::format("The model accounts for {}% of the variance",
                                       page::to_place(std::floor(100 * explained), 0)),
                     page::to_digits(validation.scores.rmse, 3), page::to_digits(deviation, 3));
}

/// The limits are three standard errors of each score, but no less than would matter in use.
std::string calibration_in_words(const Scores& scores) {
  const auto count = static_cast<double>(scores.count);
  if (!std::isfinite(scores.msdr))
    return "Some of its variances are 0, so its intervals cannot be trusted.";
  if (std::abs(scores.msdr - 1) > std::max(3 * std::sqrt(2 / count), 0.2)) {
    if (scores.msdr > 1 && scores.coverage >= 0.945) {
      return "Its intervals hold enough of the values, but a few errors are far larger than it "
             "expects. See the outliers.";
    }
    return fmt::format("Its intervals are too {}: the errors are {} times as large as it expects.",
                       scores.msdr > 1 ? "narrow" : "wide",
                       page::to_digits(std::sqrt(scores.msdr), 2));
  }
  if (std::abs(scores.coverage - 0.95) > std::max(3 * std::sqrt(0.95 * 0.05 / count), 0.02)) {
    return "Its variances are about right on average, but its intervals do not hold 95% of the "
           "values, "
           "so the errors are not Gaussian. Look for outliers, or try a transform.";
  }
  return "Its variances and its intervals are about right.";
}

/// Draws the line on which the two numbers are equal, behind the cloud.
page::Chart against_diagonal(const std::vector<page::Position>& cloud, const std::string& across,
                             const std::string& up) {
  page::Interval x;
  page::Interval y;
  for (const page::Position& at : cloud) {
    x.include(at.x);
    y.include(at.x);
    y.include(at.y);
  }
  page::Chart chart({across, x.padded(0.08)}, {up, y.padded(0.08)});
  chart.line(std::vector<page::Position>{{x.low, x.low}, {x.high, x.high}}, page::MarkStyle::model);
  chart.cloud(cloud);
  return chart;
}

page::Figure qq_plot(const std::vector<double>& errors) {
  const Quantiles quantiles(errors);
  const std::vector<double>& sorted = quantiles.sorted();
  constexpr double limit = 10;  // One wild error would flatten the rest.
  std::vector<page::Position> cloud;
  // Every error in the tails is drawn, and fewer towards the middle, where they overlap.
  for (std::size_t i = 0; i < sorted.size(); i += 1 + std::min(i, sorted.size() - 1 - i) / 100) {
    cloud.push_back(
        {normal_quantile((static_cast<double>(i) + 0.5) / static_cast<double>(sorted.size())),
         std::clamp(sorted[i], -limit, limit)});
  }
  const std::string cut = std::max(-sorted.front(), sorted.back()) > limit
                              ? fmt::format(" Residuals beyond ±{} are drawn there.", limit)
                              : "";
  return {
      "QQ plot",
      "The dots follow the line if the errors are Gaussian and of the size that the model expects. "
      "A bend suggests a transform, and ends that leave the line are heavy tails or outliers." +
          cut,
      against_diagonal(cloud, "normal quantile", error_title)};
}

page::Figure observed_against_predicted(const Subject& subject) {
  std::vector<page::Position> cloud;
  for (const std::size_t row : subject.rows) {
    if (std::isnan(subject.errors[row])) continue;
    cloud.push_back(
        {subject.contents.validation->prediction.mean[row], subject.value().values[row]});
  }
  return {"Observed and predicted", "Without bias, the dots lie evenly above and below the line.",
          against_diagonal(cloud, "predicted " + subject.value().name,
                           "observed " + subject.value().name)};
}

}  // namespace

void add_validation(page::Page& out, const Subject& subject) {
  const Validation& validation = *subject.contents.validation;
  const Observations& data = subject.contents.data;
  out.heading("Cross-validation");
  if (std::ranges::none_of(subject.errors, [](double error) { return std::isfinite(error); })) {
    out.paragraph("There is none to show: no value can be predicted from the others.");
    return;
  }
  out.paragraph(accuracy_in_words(subject) + calibration_in_words(validation.scores));
  out.facts(facts_of(validation.scores));
  const std::string scheme =
      validation.folds.empty()
          ? "all the others (leave-one-out)"
          : fmt::format("the other folds, of {}", std::ranges::max(validation.folds));
  out.paragraph(fmt::format(
      "Each of {} of {} was predicted from {}{}. A standardised residual is a value less its "
      "prediction, over the standard deviation{}.",
      counted(validation.scores.count, "value"), subject.value().name, scheme,
      data.variables() > 1 ? ", and from every value of the other variables" : "",
      subject.contents.model.form.transform == Transform::none ? "" : ", all after the transform"));

  const std::vector<double> errors = subject.of_shown(subject.errors);
  const auto along = [&](const Column& column) {
    return page::Figure{"Residuals by " + column.name,
                        "They should have the same spread throughout, around 0.",
                        scatter_along(column, errors, error_title)};
  };
  const std::vector<Column>& axes = subject.places.coordinates;
  std::vector<page::Figure> figures{axes.size() == 1 ? along(axes[0]) : map_of_errors(subject),
                                    qq_plot(subject.errors), observed_against_predicted(subject)};
  if (data.places.has_time()) figures.push_back(along(subject.places.time));
  out.figures(figures);
}

void add_scores(page::Page& out, const Scores& scores) {
  out.heading("Scores");
  if (!scores.warning.empty()) out.warning(scores.warning);
  out.paragraph(
      fmt::format("The prediction against the known value at {}.", counted(scores.count, "place")));
  out.facts(facts_of(scores));
}

}  // namespace yoke::geo::detail::report
