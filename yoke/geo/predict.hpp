#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/screening.hpp>

namespace yoke::geo {

struct PredictOptions {
  Execution execution;
  /// For the places. One whose coordinate or covariate is taken for missing gets no prediction.
  Screening screening;
  std::size_t variable = 0;  ///< Which of several to predict, as `Observations::variable` counts.
  /// For the mean over a block around each place, its side along each coordinate. A side may be 0.
  std::vector<double> block;
  std::size_t block_points = 4;  ///< Along each side that is not 0, from 2 to 16.
};

/// A prediction before it was transformed back.
struct GaussianPrediction {
  double lambda = 0;  ///< Of the Box–Cox transform; 0 for the logarithm.
  std::vector<double> mean;
  std::vector<double> variance;
};

/// One entry a place, in their order, on the scale of the data. It is NaN for a place that lacks a
/// coordinate or a covariate, or that has a level which no observation has.
struct Prediction {
  std::vector<double> mean;
  /// Of a new observation there: with the nugget, and with the uncertainty of the trend. That of a
  /// block has no nugget.
  std::vector<double> variance;
  /// The same less what the nugget adds. It is never negative.
  std::vector<double> field_variance;
  Effort effort;

  /// Only with a transform: the ends of the central 95% interval, which is not symmetric.
  std::vector<double> lower;
  std::vector<double> upper;
  std::optional<GaussianPrediction> gaussian;
  /// Whether the data have this variable at the very place and time.
  std::vector<std::uint8_t> is_observed;
  /// What the user should be told, a sentence each.
  std::vector<std::string> warnings;
};

/// Predicts the field at `places` by universal kriging, or cokriging, from `data`. The places are
/// processed in batches, so there can be any number of them. The nugget is treated as noise, so at
/// a place that was observed the mean is not the observed value.
///
/// ```cpp
/// const geo::Places places{.coordinates = {{"x", {0.25, 0.5}}, {"y", {0.5, 0.5}}}};
/// const geo::Prediction map = geo::predict(data, model, places, device);
/// const double deviation = std::sqrt(map.variance[0]);
/// ```
Prediction predict(const Observations& data, const Model& model, const Places& places,
                   const Device& device, const PredictOptions& options = {});

/// As `predict`, for places that come a part at a time. It does the work on the data only once.
///
/// ```cpp
/// geo::Predictor predictor(data, model, strip.size(), device);
/// const geo::Prediction first = predictor(strip);
/// ```
class Predictor {
 public:
  /// `data` must outlive it. It sets memory aside for calls with about `places` places.
  Predictor(const Observations& data, const Model& model, std::size_t places, const Device& device,
            const PredictOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  Prediction operator()(const Places& places);
  /// If all the places so far were beyond the reach of the data, a sentence that says so.
  [[nodiscard]] std::optional<std::string> warning() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The covariances of the prediction's errors between all the places, in row-major order. Its
/// diagonal is `Prediction::variance` or, without the nugget, `field_variance`. It takes the exact
/// method and at most 10,000 places.
std::vector<double> prediction_covariance(const Observations& data, const Model& model,
                                          const Places& places, bool with_nugget,
                                          const Device& device, const PredictOptions& options = {});

/// Means over the places that have both a prediction and a value; NaN if there are none.
struct Scores {
  std::uint64_t count = 0;
  double mae = 0;
  double rmse = 0;
  double crps = 0;
  double coverage = 0;  ///< The share of the values within the central 95% interval.
  /// The mean square of `standardised_errors`, which is near 1 if the variances are right.
  double msdr = 0;
  /// Not empty if some of the places are the data's own, so that the scores are no test.
  std::string warning;
};

/// Scores a prediction against known values. `values` has one entry for each place, which is NaN
/// where the value is not known.
///
/// ```cpp
/// const geo::Prediction prediction = geo::predict(train, model, test.places, device);
/// const double rmse = geo::score(prediction, test.value.values).rmse;
/// ```
Scores score(const Prediction& prediction, std::span<const double> values);

/// Each value less its prediction, over the standard deviation, all after any transform. Under the
/// model they are standard normal. It is NaN for a value that the transform cannot take.
std::vector<double> standardised_errors(const Prediction& prediction,
                                        std::span<const double> values);

}  // namespace yoke::geo
