#include <algorithm>
#include <cmath>
#include <span>

#include <yoke/geo/kriging/transform.hpp>
#include <yoke/geo/report/figures.hpp>

namespace yoke::geo::detail::report {
namespace {

struct Estimate {
  double x;
  double mean;
  double deviation;
  page::Interval interval;  ///< The central 95%.
};

/// Predictions that are close enough to each other to be joined by a line.
struct LineSegment {
  std::vector<page::Position> mean;
  std::vector<page::Position> deviation;
  std::vector<page::Reach> band;
};

/// In order of x. There are none if they are for several times, which no line could join.
std::vector<Estimate> estimates_of(const ReportContents& contents) {
  if (!contents.prediction || (contents.places->has_time() && !time_of_prediction(contents)))
    return {};
  const Prediction& prediction = *contents.prediction;
  std::vector<Estimate> estimates;
  for (const std::size_t i : some_rows(contents.places->size(), max_rows_mapped)) {
    Estimate at{contents.places->coordinates[0].values[i], prediction.mean[i],
                std::sqrt(prediction.variance[i])};
    const double reach = normal_quantile_975 * at.deviation;
    at.interval = prediction.lower.empty()
                      ? page::Interval{at.mean - reach, at.mean + reach}
                      : page::Interval{prediction.lower[i], prediction.upper[i]};
    if (std::isfinite(at.x) && std::isfinite(at.mean) && std::isfinite(at.deviation)) {
      estimates.push_back(at);
    }
  }
  std::ranges::sort(estimates, {}, &Estimate::x);
  return estimates;
}

/// Adds one vertex for estimates that a chart cannot tell apart. The band covers them all.
void add_vertex(LineSegment& run, std::span<const Estimate> alike) {
  page::Interval band;
  for (const Estimate& at : alike) {
    band.include(at.interval.low);
    band.include(at.interval.high);
  }
  const Estimate& middle = alike[alike.size() / 2];
  run.mean.push_back({middle.x, middle.mean});
  run.deviation.push_back({middle.x, middle.deviation});
  run.band.push_back({middle.x, band});
}

/// A line across a long stretch with no prediction would claim one, so a run ends there.
std::vector<LineSegment> runs_of(std::span<const Estimate> estimates, const page::Interval& span) {
  const auto apart = [&](std::size_t from, std::size_t to) {
    return (span.share(estimates[to].x) - span.share(estimates[from].x)) * page::Chart::width;
  };
  std::vector<double> gaps = {0};
  for (std::size_t i = 1; i < estimates.size(); ++i) gaps.push_back(apart(i - 1, i));
  std::ranges::sort(gaps);
  const double long_gap = std::max(10 * gaps[gaps.size() / 2], 4.0);

  std::vector<LineSegment> runs;
  for (std::size_t first = 0, end = 0; first < estimates.size(); first = end) {
    while (end < estimates.size() && apart(first, end) < 0.5) ++end;
    if (first == 0 || apart(first - 1, first) > long_gap) runs.emplace_back();
    add_vertex(runs.back(), estimates.subspan(first, end - first));
  }
  return runs;
}

page::Chart values_chart(const std::vector<page::Position>& data,
                         const std::vector<LineSegment>& runs, const page::Axis& x,
                         const std::string& name) {
  page::Interval values;
  for (const page::Position& at : data) values.include(at.y);
  for (const LineSegment& run : runs) {
    for (const page::Reach& reach : run.band) {
      values.include(reach.y.low);
      values.include(reach.y.high);
    }
  }
  page::Chart chart(x, {name, values.padded(0.08)});
  for (const LineSegment& run : runs) chart.band(run.band);
  chart.cloud(data);
  for (const LineSegment& run : runs) chart.line(run.mean, page::MarkStyle::model);
  if (runs.empty()) return chart;
  chart.key(page::MarkStyle::data, "Data");
  chart.key(page::MarkStyle::model, "Prediction");
  chart.key(page::MarkStyle::band, "95% interval");
  return chart;
}

page::Chart deviations_chart(const std::vector<LineSegment>& runs, const page::Axis& x,
                             const std::string& name) {
  page::Interval values;
  for (const LineSegment& run : runs) {
    for (const page::Position& at : run.deviation) values.include(at.y);
  }
  page::Chart chart(x, {"standard deviation of " + name, values.from_zero()});
  for (const LineSegment& run : runs) chart.line(run.deviation, page::MarkStyle::model);
  return chart;
}

}  // namespace

void add_profile(page::Page& out, const Subject& subject) {
  const ReportContents& contents = subject.contents;
  const Column& along = subject.places.coordinates[0];
  const Column value{subject.value().name, subject.of_shown(subject.value().values)};
  const std::vector<Estimate> estimates = estimates_of(contents);
  std::vector<page::Position> data;
  page::Interval span;
  for (std::size_t row = 0; row < value.values.size(); ++row) {
    if (std::isnan(value.values[row])) continue;
    data.push_back({along.values[row], value.values[row]});
    span.include(along.values[row]);
  }
  for (const Estimate& at : estimates) span.include(at.x);

  const page::Axis x{along.name, span.padded(0.05)};
  const std::vector<LineSegment> runs = runs_of(estimates, x.span);
  std::vector<page::Figure> figures = {
      {"Data",
       counted(data.size(), "observation") + (subject.places.has_time() ? " of all times." : "."),
       values_chart(data, runs, x, value.name)}};
  if (!runs.empty()) {
    figures[0].title += " and prediction";
    figures[0].caption += " The kriging mean at " + counted(estimates.size(), "place");
    if (const auto time = time_of_prediction(contents)) {
      figures[0].caption += " and the time " + time_in_words(contents.places->time, *time);
    }
    figures[0].caption += contents.is_of_blocks ? ", and the interval for a block."
                                                : ", and the interval for a new observation.";
    figures.push_back(
        {"Uncertainty", uncertainty_caption(contents), deviations_chart(runs, x, value.name)});
  }
  out.heading("Along " + along.name);
  out.figures(figures);
}

}  // namespace yoke::geo::detail::report
