#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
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

/// More would add much time, and little to the estimates.
constexpr std::size_t max_variogram_rows = 100'000;

/// Each has an area that grows with its pairs.
std::vector<page::Dot> dots_of(std::span<const Bin> bins) {
  double most = 0;
  for (const Bin& bin : bins) most = std::max(most, bin.lag.pairs);
  std::vector<page::Dot> dots;
  for (const Bin& bin : bins) {
    const double radius = std::max(5.5 * std::sqrt(bin.lag.pairs / most), 1.8);
    dots.push_back({{bin.lag.distance, bin.lag.semivariance}, radius, page::data_colour});
  }
  return dots;
}

std::string caption_of(std::span<const Bin> bins) {
  page::Interval pairs;
  for (const Bin& bin : bins) pairs.include(bin.lag.pairs);
  if (bins.empty()) return "No two places are this close.";
  return fmt::format("A dot's area shows its number of pairs, from {} to {}.",
                     page::to_digits(pairs.low), page::to_digits(pairs.high));
}

/// The variograms of one variable.
class VariogramCharts {
 public:
  /// Throws InputError if the trend cannot be fitted.
  VariogramCharts(const ReportContents& contents, const Observations& some, std::size_t variable,
                  const Device& host)
      : model_(contents.model),
        host_(host),
        variable_(variable),
        data_(variable_alone(some, variable)),
        sites_(sites_of(data_, model_.form.distance, host)),
        covariance_({model_.form, domain_of(some)}, model_.parameters),
        // Pairs that are further apart than this are few, and all from the edges.
        reach_(extent_of(sites_) / 2) {
    if (!std::isfinite(reach_) || !page::Interval{0, reach_}.has_width()) {
      throw InputError("it needs places with a distance between them");
    }
    const Positions& lambdas = covariance_.layout().lambdas;
    residuals_ = residuals_of(data_, sites_, model_.form,
                              lambdas.empty() ? 0 : covariance_.values()[lambdas[variable]]);
    if (!sites_.times.empty()) time_step_ = usual_time_step(sites_);
  }

  [[nodiscard]] std::vector<page::Figure> in_all_directions() const {
    const double near = std::min(10 * spacing_of(sites_), reach_ / 4);
    std::vector<page::Figure> figures;
    for (const auto& [title, cutoff] : {std::pair("Short distances", near > 0 ? near : reach_ / 4),
                                        std::pair("Up to half the data's extent", reach_)}) {
      const std::vector<Bin> bins = binned(binning_to(cutoff, sites_.size() < 500 ? 14 : 24));
      figures.push_back(figure_of(title, bins, cutoff, top_of(bins, cutoff)));
    }
    return figures;
  }

  /// Four directions, of which the first is the model's azimuth if it has one.
  [[nodiscard]] std::vector<page::Figure> by_direction() const {
    const double first = std::fmod(model_.parameters.find("azimuth").value_or(0) + 360, 180);
    const double cutoff = reach_of_structure();
    Binning binning = binning_to(cutoff, sites_.size() < 500 ? 10 : 18);
    for (const double angle : {0, 90, 45, 135})
      binning.azimuths.push_back(std::fmod(first + angle, 180));
    const std::vector<Bin> bins = binned(binning);
    std::vector<page::Figure> figures;
    for (const double azimuth : binning.azimuths) {
      std::vector<Bin> own = bins;
      std::erase_if(own, [&](const Bin& bin) { return bin.lag.azimuth != azimuth; });
      figures.push_back(
          figure_of(fmt::format("Azimuth {:.0f}°", azimuth), own, cutoff, top_of(bins, cutoff)));
    }
    return figures;
  }

  /// Of the pairs at one place or, if there are none, at places close together.
  [[nodiscard]] page::Figure in_time() const {
    Binning binning = binning_to(std::max(3 * spacing_of(sites_), reach_ / 10), 1);
    binning.time_lags = 20;
    std::vector<Bin> bins = binned(binning);
    const auto is_apart = [](const Bin& bin) { return bin.lag.distance > 0; };
    const auto at_one_place = std::ranges::count_if(bins, std::not_fn(is_apart));
    std::erase_if(bins, [&](const Bin& bin) { return is_apart(bin) == (at_one_place > 1); });
    page::Interval lags{0, time_step_};
    for (Bin& bin : bins) lags.include(bin.lag.distance = *bin.lag.time_lag);
    const Column& time = data_.places.time;
    const page::Axis across{fmt::format("lag in {}{}", time.name, time.is_date ? " (days)" : ""),
                            lags.from_zero()};
    return {"In time",
            (at_one_place > 1 ? "Of pairs at one place. "
                              : fmt::format("Of pairs within {} of each other. ",
                                            page::to_digits(binning.cutoff, 2))) +
                caption_of(bins),
            chart_of(bins, expected_curve(bins), across, top_of(bins, 0))};
  }

 private:
  [[nodiscard]] double semivariance(table::Site a, table::Site b) const {
    a.variable = b.variable = static_cast<std::int32_t>(variable_);
    return covariance_.unit() * ((covariance_.variance_of(a) + covariance_.variance_of(b)) / 2 -
                                 covariance_.between(a, b));
  }

  /// Directions differ only where the model still rises, so their charts end soon after that.
  [[nodiscard]] double reach_of_structure() const {
    const auto is_flat_from = [&](double distance) {
      const auto is_near_sill = [&](double angle) {
        const table::Site other{.x = distance * std::sin(angle), .y = distance * std::cos(angle)};
        return semivariance({}, other) >=
               0.95 * semivariance({}, {.x = 1e3 * reach_, .y = 1e3 * reach_});
      };
      return std::ranges::all_of(std::array{0.0, 0.5, 1.0, 1.5, 2.0, 2.5}, is_near_sill);
    };
    const double least = std::max(10 * spacing_of(sites_), reach_ / 100);
    double cutoff = reach_;
    while (cutoff > least && is_flat_from(cutoff / 2)) cutoff *= 0.8;
    return cutoff;
  }

  /// Whether the model's semivariance depends on nothing but the distance.
  [[nodiscard]] bool is_one_curve() const {
    return model_.form.anisotropy == Anisotropy::none && sites_.times.empty() &&
           sites_.error_variances.empty();
  }

  [[nodiscard]] Binning binning_to(double cutoff, int bins) const {
    return {.cutoff = cutoff,
            .width = cutoff / bins,
            .distance = model_.form.distance,
            .time_step = time_step_};
  }

  [[nodiscard]] std::vector<Bin> binned(Binning binning) const {
    if (!is_one_curve())
      binning.model = [this](std::size_t i, std::size_t j) {
        return semivariance(sites_[i], sites_[j]);
      };
    return binned_semivariance(sites_, residuals_, binning, host_);
  }

  [[nodiscard]] std::vector<page::Position> smooth_curve(double cutoff) const {
    constexpr int steps = 120;
    std::vector<page::Position> curve;
    for (int step = 0; step <= steps; ++step) {
      const double distance = cutoff * std::pow(1.0 * step / steps, 2);  // It bends most near 0.
      curve.push_back({distance, semivariance({}, {.x = distance})});
    }
    return curve;
  }

  static std::vector<page::Position> expected_curve(std::span<const Bin> bins) {
    std::vector<page::Position> curve;
    for (const Bin& bin : bins) curve.push_back({bin.lag.distance, bin.expected});
    return curve;
  }

  [[nodiscard]] page::Interval top_of(std::span<const Bin> bins, double cutoff) const {
    page::Interval values;
    values.include(semivariance({}, {.x = is_one_curve() ? cutoff : 0}));
    for (const Bin& bin : bins) {
      values.include(bin.lag.semivariance);
      values.include(bin.expected);
    }
    return values.from_zero();
  }

  [[nodiscard]] page::Chart chart_of(std::span<const Bin> bins,
                                     std::span<const page::Position> curve,
                                     const page::Axis& across, const page::Interval& values) const {
    const Transform transform = model_.form.transform;
    const char* const scale = transform == Transform::none  ? ""
                              : transform == Transform::log ? "log "
                                                            : "transformed ";
    page::Chart chart(across,
                      {fmt::format("semivariance of {}{}", scale, data_.value.name), values});
    chart.line(curve, page::MarkStyle::model);
    chart.dots(dots_of(bins));
    chart.key(page::MarkStyle::data, "Empirical");
    chart.key(page::MarkStyle::model, is_one_curve() ? "Model" : "Model, for the same pairs");
    if (const double nugget = covariance_.unit() * covariance_.nugget_of(variable_); nugget > 0) {
      chart.line(std::vector<page::Position>{{0, nugget}, {across.span.high, nugget}},
                 page::MarkStyle::guide);
      chart.key(page::MarkStyle::guide, "Nugget");
    }
    return chart;
  }

  [[nodiscard]] page::Figure figure_of(std::string title, std::span<const Bin> bins, double cutoff,
                                       const page::Interval& values) const {
    const bool sphere = model_.form.distance == Distance::great_circle;
    return {std::move(title), caption_of(bins),
            chart_of(bins, is_one_curve() ? smooth_curve(cutoff) : expected_curve(bins),
                     {sphere ? "distance (chord, km)" : "distance", {0, cutoff}}, values)};
  }

  const Model& model_;
  Device host_;
  std::size_t variable_;
  Observations data_;
  Sites sites_;
  CovarianceTable covariance_;
  double reach_;
  std::vector<double> residuals_;
  double time_step_ = 0;
};

void add_main_variograms(page::Page& out, const VariogramCharts& charts, const Observations& some) {
  out.paragraph(fmt::format(
      "Half the mean squared difference between two residuals{}, by the distance between them{}. "
      "The "
      "residuals are from an ordinary least squares fit of the trend. The model is fitted by "
      "likelihood, not to these dots: expect it to follow them at short distances, which matter "
      "most for prediction, and less at long ones.",
      some.places.has_time() ? " of about the same time" : "",
      some.size() > max_sites_unsampled ? ", estimated from a sample of the pairs" : ""));
  std::vector<page::Figure> figures = charts.in_all_directions();
  if (some.places.has_time()) figures.push_back(charts.in_time());
  out.figures(figures);
  if (some.places.coordinates.size() < 2) return;
  out.heading("Variograms by direction");
  out.paragraph(
      "Each has the pairs within 22.5° of an azimuth, clockwise from north. Dots that rise faster "
      "than the model in one direction, and slower across it, show anisotropy that it lacks.");
  out.figures(charts.by_direction());
}

}  // namespace

void add_variograms(page::Page& out, const Subject& subject, const Device& host) {
  const ReportContents& contents = subject.contents;
  const Observations some =
      rows_of(contents.data, some_rows(contents.data.size(), max_variogram_rows, subject.far.rows));
  for (std::size_t i = 0; i < some.variables(); ++i) {
    const std::size_t variable = (contents.variable + i) % some.variables();
    out.heading(some.variables() == 1 ? "Variogram"
                                      : "Variogram of " + some.variable(variable).name);
    try {
      const VariogramCharts charts(contents, some, variable, host);
      if (i == 0) {
        add_main_variograms(out, charts, some);
      } else {
        out.figures(charts.in_all_directions());
      }
    } catch (const InputError& error) {  // The rest of the page is still worth having.
      out.paragraph(fmt::format("There is none to show: {}.", error.what()));
    }
  }
}

}  // namespace yoke::geo::detail::report
