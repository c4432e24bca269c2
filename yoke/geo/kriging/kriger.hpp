#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/kriging/regression.hpp>
#include <yoke/geo/kriging/targets.hpp>

namespace yoke::geo::detail {

/// A model with the data that it predicts from: what predictions, draws and validation share.
class Kriger {
 public:
  /// `data` must outlive it. Throws InputError if the three do not suit each other.
  Kriger(const Observations& data, const Model& model, std::size_t places,
         const PredictOptions& options, const Device& device);

  [[nodiscard]] WantedPlaces wanted(const Places& places) const;

  /// On the transformed scale, by row of the places. If `trend_weights` is given, it gets for each
  /// site in turn those of TrendEstimate::krige, in the units of the values.
  Prediction krige(const WantedPlaces& wanted, std::vector<double>* trend_weights = nullptr);
  /// On the transformed scale, by row of the data.
  Prediction leave_one_out();
  /// Of the variable that is predicted.
  [[nodiscard]] std::optional<BoxCox> transform() const;

  /// If all the places so far lay beyond the reach of the data, a sentence that says so.
  [[nodiscard]] std::optional<std::string> warning_if_all_far() const;

  /// It has been solved.
  Regression& regression();
  [[nodiscard]] const Execution& execution() const { return options_.execution; }

 private:
  void krige_blocks(const WantedPlaces& wanted, Prediction& prediction,
                    std::vector<double>* trend_weights);

  std::optional<Observations> screened_;
  const Observations& data_;
  Model model_;
  PredictOptions options_;
  Device host_;
  BlockShape block_;
  Regression regression_;
  std::optional<TrendEstimate> trend_;
  /// Around the data, and three times as wide along each axis and in time.
  std::array<Bounds, 4> surroundings_;
  bool has_kriged_ = false;
  std::atomic<bool> has_come_near_ = false;
};

/// A copy that is marked as screened, if these are unmarked and the model was fitted to them.
std::optional<Observations> as_screened(const Observations& data, const Model& model);

/// With NaN for each of so many places.
Prediction unknown_prediction(std::size_t places);

}  // namespace yoke::geo::detail
