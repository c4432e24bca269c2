#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <utility>

#include <fmt/format.h>

#include <yoke/geo/report/figures.hpp>
#include <yoke/geo/report/layer.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {
namespace {

using Layers = std::initializer_list<const Layer*>;

/// A frame around the layers, in which a distance is as long across as it is up. A strip gets empty
/// room beside it rather than a frame of its own shape.
MapExtent frame_around(Layers layers, const Projection& projection,
                       const ReportContents& contents) {
  constexpr double least_aspect = 0.4;
  constexpr double max_aspect = 1.15;
  page::Interval x;
  page::Interval y;
  for (const Layer* layer : layers) layer->extend(x, y);
  if (x.low > x.high) x = y = {0, 0};

  const bool sphere = contents.model.form.distance == Distance::great_circle;
  const double latitude = std::clamp(y.middle(), -85.0, 85.0);
  const double x_unit = sphere ? std::cos(latitude * std::numbers::pi / 180) : 1;
  double half_width = 1.06 * std::max(x.radius() * x_unit, y.radius() / max_aspect);
  if (half_width == 0) half_width = 1;
  const double aspect = std::max(1.06 * (y.radius() / half_width), least_aspect);

  const std::vector<Column>& coordinates = contents.data.places.coordinates;
  return {{coordinates[projection.across()].name, x.with_radius(half_width / x_unit).padded(),
           sphere ? page::Notation::longitude : page::Notation::plain},
          {coordinates[projection.up()].name, y.with_radius(half_width * aspect).padded(),
           sphere ? page::Notation::latitude : page::Notation::plain},
          page::Chart::width * aspect};
}

/// The values of each layer, but for those far beyond its bulk, which would leave the rest one
/// colour.
page::Interval values_in(Layers layers) {
  page::Interval values;
  for (const Layer* layer : layers) {
    std::vector<double> all(layer->samples().size());
    std::ranges::transform(layer->samples(), all.begin(), &Sample::value);
    const Quantiles quantiles(std::move(all));
    const page::Interval bulk{quantiles.at(0.05), quantiles.at(0.95)};
    const page::Interval fences = bulk.with_radius(2 * bulk.radius());
    for (const double value : quantiles.sorted()) {
      if (!bulk.has_width() || (value >= fences.low && value <= fences.high)) values.include(value);
    }
  }
  return values.padded();
}

/// What a caption must add about a layer's values that the scale does not reach.
std::string beyond_scale(const Layer& layer, const page::ColourScale& scale) {
  page::Interval all;
  std::size_t count = 0;
  for (const Sample& sample : layer.samples()) {
    all.include(sample.value);
    if (sample.value < scale.axis.span.low || sample.value > scale.axis.span.high) ++count;
  }
  if (count == 0) return "";
  return fmt::format(
      " The colours stop short of {}, which {} the colour of the nearer end: all run from {} to "
      "{}.",
      counted(count, "value"), count == 1 ? "has" : "have", page::to_digits(all.low, 4),
      page::to_digits(all.high, 4));
}

page::Chart map_of(const Layer& layer, const MapExtent& frame, const page::ColourScale& scale) {
  page::Chart chart(frame.x, frame.y, frame.height);
  layer.draw(chart, frame, scale);
  chart.colour_bar(scale);
  return chart;
}

/// A grid and the gaps that were filled in it become one layer, with no seam, and so do data too
/// many for dots. Others go on top of the prediction.
page::Chart joint_map(const Layer& data, const Layer& mean, const MapExtent& frame,
                      const page::ColourScale& scale) {
  std::vector<Sample> samples = data.samples();
  samples.insert(samples.end(), mean.samples().begin(), mean.samples().end());
  const Layer both(std::move(samples));
  if (!data.is_small() || (data.is_grid() && both.is_grid())) return map_of(both, frame, scale);
  page::Chart chart = map_of(mean, frame, scale);
  data.draw_dots(chart, frame, scale);
  return chart;
}

page::Figure figure_of(std::string title, const std::string& caption, const Layer& layer,
                       const MapExtent& frame, const page::ColourScale& scale) {
  return {std::move(title), caption + beyond_scale(layer, scale), map_of(layer, frame, scale)};
}

/// The values of a variable that are mapped, with NaN for the rest, and what they are.
struct MappedValues {
  std::vector<double> values;
  std::string caption;
};

/// Beside a prediction for one time, only the observations of that time belong.
MappedValues mapped_values(const Subject& subject, const Column& variable) {
  std::vector<double> values = subject.of_shown(variable.values);
  const Column& times = subject.places.time;
  std::string when =
      subject.places.has_time() ? " of all times. A place has the colour of its mean" : "";
  if (const auto time = time_of_prediction(subject.contents);
      time && std::ranges::count(times.values, *time) > 4) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = times.values[i] == *time ? values[i] : NAN;
    when = fmt::format(" at {} {}", times.name, time_in_words(times, *time));
  }
  const auto count = std::ranges::count_if(values, [](double value) { return !std::isnan(value); });
  const bool is_sample = subject.contents.data.size() > max_rows_mapped;
  return {std::move(values), fmt::format("{}{}{}.", is_sample ? "A sample of " : "",
                                         counted(count, "observation"), when)};
}

std::string prediction_caption(const ReportContents& contents) {
  const auto count = std::ranges::count_if(contents.prediction->mean,
                                           [](double mean) { return !std::isnan(mean); });
  std::string when =
      contents.places->has_time() ? " and several times, averaged for each place" : "";
  if (const auto time = time_of_prediction(contents)) {
    when = fmt::format(" and {} {}", contents.data.places.time.name,
                       time_in_words(contents.places->time, *time));
  }
  return fmt::format("The kriging mean {} {}{}, in the colours of the data.",
                     contents.is_of_blocks ? "of the blocks around" : "at", counted(count, "place"),
                     when);
}

/// The prediction's places, or a sample of very many.
class PredictedPlaces {
 public:
  explicit PredictedPlaces(const ReportContents& contents) : prediction_(contents.prediction) {
    if (prediction_ == nullptr) return;
    rows_ = some_rows(contents.places->size(), max_rows_mapped);
    places_ = rows_of(*contents.places, rows_);
  }

  [[nodiscard]] std::vector<const Places*> sets_with(const Places& data) const {
    return prediction_ == nullptr ? std::vector{&data} : std::vector{&data, &places_};
  }

  [[nodiscard]] std::vector<Sample> samples(const Projection& projection,
                                            std::vector<double> Prediction::* column) const {
    if (prediction_ == nullptr || (prediction_->*column).empty()) return {};
    std::vector<double> values(rows_.size());
    std::ranges::transform(rows_, values.begin(),
                           [&](std::size_t row) { return (prediction_->*column)[row]; });
    return projection.samples(places_, values);
  }

 private:
  const Prediction* prediction_;
  std::vector<std::size_t> rows_;
  Places places_;
};

}  // namespace

page::Figure map_of_errors(const Subject& subject) {
  const Places* const sets[] = {&subject.places};
  const Projection projection(sets, subject.contents.model.form.distance);
  const Layer errors(projection.samples(subject.places, subject.of_shown(subject.errors)));
  return {"Residuals",
          "Red values are higher than predicted, and blue ones lower. Patches of one colour are a "
          "pattern "
          "that the model misses. Residuals that fall together are averaged.",
          map_of(errors, frame_around({&errors}, projection, subject.contents),
                 {{"standardised residual", {-3, 3}}, page::Palette::diverging})};
}

void add_maps(page::Page& out, const Subject& subject) {
  const ReportContents& contents = subject.contents;
  const PredictedPlaces predicted(contents);
  const Projection projection(predicted.sets_with(subject.places), contents.model.form.distance);
  std::vector<Sample> deviations = predicted.samples(projection, &Prediction::variance);
  for (Sample& sample : deviations) sample.value = std::sqrt(std::max(sample.value, 0.0));
  const MappedValues observed = mapped_values(subject, subject.value());
  const Layer data(projection.samples(subject.places, observed.values));
  const Layer mean(predicted.samples(projection, &Prediction::mean));
  const Layer deviation(std::move(deviations));

  const std::string& name = subject.value().name;
  const MapExtent frame = frame_around({&data, &mean}, projection, contents);
  const page::ColourScale scale{{name, values_in({&data, &mean})}};
  std::vector<page::Figure> figures = {figure_of("Data", observed.caption, data, frame, scale)};
  if (!mean.samples().empty()) {
    const page::ColourScale doubt{{"standard deviation of " + name, values_in({&deviation})},
                                  page::Palette::magma};
    figures.push_back(figure_of("Prediction", prediction_caption(contents), mean, frame, scale));
    figures.push_back(
        {"Data and prediction", "The two maps in one.", joint_map(data, mean, frame, scale)});
    figures.push_back(
        figure_of("Uncertainty", uncertainty_caption(contents), deviation, frame, doubt));
  }
  if (const Layer lower(predicted.samples(projection, &Prediction::lower));
      !lower.samples().empty()) {
    const Layer upper(predicted.samples(projection, &Prediction::upper));
    const std::string caption = "Of the 95% interval, in colours of its own.";
    figures.push_back(
        figure_of("Lower limit", caption, lower, frame, {{name, values_in({&lower})}}));
    figures.push_back(
        figure_of("Upper limit", caption, upper, frame, {{name, values_in({&upper})}}));
  }
  for (std::size_t i = 0; i < contents.data.variables(); ++i) {
    if (i == contents.variable) continue;
    const Column& other = contents.data.variable(i);
    const MappedValues mapped = mapped_values(subject, other);
    const Layer layer(projection.samples(subject.places, mapped.values));
    figures.push_back(figure_of("Data of " + other.name, mapped.caption, layer,
                                frame_around({&layer, &data, &mean}, projection, contents),
                                {{other.name, values_in({&layer})}}));
  }
  if (subject.places.has_time()) {
    figures.push_back(
        {"Data over time", "Of all places.",
         scatter_along(subject.places.time, subject.of_shown(subject.value().values), name)});
  }

  out.heading(figures.size() == 1 ? "Map" : "Maps");
  if (subject.places.coordinates.size() == 3) {
    out.paragraph(fmt::format(
        "The places have three coordinates, and are seen here along {}. Where some lie behind "
        "others, the colour is that of their mean.",
        subject.places.coordinates[projection.dropped()].name));
  }
  out.figures(figures);
}

}  // namespace yoke::geo::detail::report
