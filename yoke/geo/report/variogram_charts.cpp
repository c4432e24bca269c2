#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/kriging/semivariance.hpp>
#include <yoke/geo/report/figures.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {
namespace {

/// The median step between sites that follow each other on the curve: about that to a neighbour.
double spacing_of(const Sites& sites) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < sites.size(); ++i) {
    const double step = squared_distance(sites.points[i - 1], sites.points[i]);
    if (step > 0) steps.push_back(step);
  }
  if (steps.empty()) return 0;
  const auto median = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, median);
  return std::sqrt(*median);
}

std::vector<page::Position> fitted_curve(const Model& model, double reach) {
  const CovarianceTable covariance({model.form, domain_of(model)}, model.parameters);
  constexpr int steps = 120;
  std::vector<page::Position> curve;
  for (int step = 0; step <= steps; ++step) {
    const double distance = reach * std::pow(1.0 * step / steps, 2);  // It bends most near 0.
    const double fall = covariance.variance_of({}) - covariance.between({}, {.x = distance});
    curve.push_back({distance, covariance.unit() * fall});
  }
  return curve;
}

/// Each has an area that grows with its pairs.
std::vector<page::Dot> dots_of(const std::vector<Lag>& lags) {
  double most = 0;
  for (const Lag& lag : lags) most = std::max(most, lag.pairs);
  std::vector<page::Dot> dots;
  for (const Lag& lag : lags) {
    const double radius = std::max(5.5 * std::sqrt(lag.pairs / most), 1.8);
    dots.push_back({{lag.distance, lag.semivariance}, radius, page::data_colour});
  }
  return dots;
}

page::Chart chart_of(const std::vector<Lag>& lags, const Model& model, double reach) {
  const std::vector<page::Position> curve = fitted_curve(model, reach);
  page::Interval values;
  for (const Lag& lag : lags) values.include(lag.semivariance);
  values.include(curve.back().y);

  const bool sphere = model.form.distance == Distance::great_circle;
  page::Chart chart({sphere ? "distance (chord, km)" : "distance", {0, reach}},
                    {"semivariance", values.from_zero()});
  chart.line(curve, page::MarkStyle::model);
  chart.dots(dots_of(lags));
  chart.key(page::MarkStyle::data, "Empirical");
  chart.key(page::MarkStyle::model, "Fitted");
  if (const double nugget = model.parameters.nugget; nugget > 0) {
    chart.line(std::vector<page::Position>{{0, nugget}, {reach, nugget}}, page::MarkStyle::guide);
    chart.key(page::MarkStyle::guide, "Nugget");
  }
  return chart;
}

std::string caption_of(const std::vector<Lag>& lags) {
  page::Interval pairs;
  for (const Lag& lag : lags) pairs.include(lag.pairs);
  if (lags.empty()) return "No two places are this close.";
  return fmt::format("A dot's area shows its number of pairs, from {} to {}.",
                     page::to_digits(pairs.low), page::to_digits(pairs.high));
}

}  // namespace

void add_variogram(page::Page& out, const ReportContents& contents, const Device& host) {
  const Model& model = contents.model;
  const Sites sites = sites_of(contents.data.places, model.form.distance, host);
  // Pairs that are further apart than this are few, and all from the edges.
  const double reach = extent_of(sites) / 2;

  out.heading("Variogram");
  if (!std::isfinite(reach) || !page::Interval{0, reach}.has_width()) {
    out.paragraph("There is none to show: it needs places with a distance between them.");
    return;
  }
  std::vector<double> residuals;
  try {
    residuals = residuals_of(contents.data, sites, model.form);
  } catch (const InputError& error) {  // The rest of the page is still worth having.
    out.paragraph(fmt::format("There is none to show: {}.", error.what()));
    return;
  }
  out.paragraph(fmt::format(
      "Half the mean squared difference between two residuals, by the distance between them{}. The "
      "residuals are from an ordinary least squares fit of the trend. The model is fitted by "
      "likelihood, not to these dots: expect it to follow them at short distances, which matter "
      "most for prediction, and less at long ones.",
      sites.size() > max_sites_unsampled ? ", estimated from a sample of the pairs" : ""));

  const auto figure = [&](std::string title, double up_to, std::size_t classes) {
    const std::vector<Lag> lags = binned_semivariance(sites, residuals, up_to, classes, host);
    return page::Figure{std::move(title), caption_of(lags), chart_of(lags, model, up_to)};
  };
  const std::size_t classes = sites.size() < 500 ? 14 : 24;
  const double near = std::min(10 * spacing_of(sites), reach / 4);
  out.figures({figure("Short distances", near > 0 ? near : reach / 4, classes),
               figure("Up to half the data's extent", reach, classes)});
}

}  // namespace yoke::geo::detail::report
