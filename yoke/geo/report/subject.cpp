#include <algorithm>
#include <chrono>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/report/figures.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {

Subject::Subject(const ReportContents& given)
    : contents(given),
      far(far_rows(given.data.places, given.model.form.distance)),
      rows(some_rows(given.data.size(), max_rows_mapped, far.rows)),
      places(rows_of(given.data.places, rows)) {
  places.covariates.clear();
  if (given.validation != nullptr)
    errors = standardised_errors(given.validation->prediction, value().values);
}

std::vector<double> Subject::of_shown(std::span<const double> by_row) const {
  std::vector<double> shown(rows.size());
  std::ranges::transform(rows, shown.begin(), [&](std::size_t row) { return by_row[row]; });
  return shown;
}

page::Chart scatter_along(const Column& along, std::span<const double> values,
                          const std::string& name) {
  page::Interval x;
  for (const double at : along.values) x.include(at);
  const double origin = along.is_date ? std::floor(x.low) : 0;
  page::Interval y;
  std::vector<page::Position> cloud;
  for (std::size_t i = 0; i < values.size(); ++i) {
    cloud.push_back({along.values[i] - origin, values[i]});
    y.include(values[i]);
  }
  const std::string title =
      along.is_date ? fmt::format("{} (days from {})", along.name, time_in_words(along, origin))
                    : along.name;
  page::Chart chart({title, page::Interval{x.low - origin, x.high - origin}.padded(0.05)},
                    {name, y.padded(0.08)});
  chart.cloud(cloud);
  return chart;
}

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", page::to_place(static_cast<double>(count), 0), noun,
                     count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " and " : ", ";
    text += names[i];
  }
  return text;
}

std::string time_in_words(const Column& times, double time) {
  constexpr double calendar_days = 3e6;
  if (!times.is_date || !(std::abs(time) < calendar_days)) return fmt::format("{:.10g}", time);
  const std::chrono::sys_time<std::chrono::minutes> moment{
      std::chrono::minutes(std::llround(time * 24 * 60))};
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const auto minutes = (moment - midnight).count();
  return fmt::format(
      "{:04}-{:02}-{:02}{}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()),
      minutes == 0 ? "" : fmt::format(" {:02}:{:02} UTC", minutes / 60, minutes % 60));
}

std::string uncertainty_caption(const ReportContents& contents) {
  return contents.is_of_blocks ? "The standard deviation of a block's mean, with the trend's "
                                 "uncertainty and no nugget."
                               : "The standard deviation of a new observation, with the nugget and "
                                 "the trend's uncertainty.";
}

std::optional<double> time_of_prediction(const ReportContents& contents) {
  if (contents.places == nullptr) return std::nullopt;
  page::Interval times;
  for (const double time : contents.places->time.values) times.include(time);
  return times.low == times.high ? std::optional(times.low) : std::nullopt;
}

}  // namespace yoke::geo::detail::report
