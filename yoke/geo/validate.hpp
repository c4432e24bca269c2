#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/predict.hpp>

namespace yoke::geo {

struct ValidateOptions {
  /// From 2 to 1,000, or 0 to leave out one value at a time.
  std::size_t folds = 0;
  /// Whether each fold is one compact region, or else a random share of the rows.
  bool spatial_blocks = false;
  std::uint64_t seed = 0;
  /// Which of several variables to predict. The values of the others are kept, unless `whole_rows`.
  std::size_t variable = 0;
  /// Leave-one-out by the exact method is always in double precision.
  Execution execution;
  /// Whether a fold leaves out every variable of its rows, as if nothing were measured there.
  bool whole_rows = false;
};

struct Validation {
  /// For each row, from the rows that were not left out with it. The variance includes the row's
  /// own error variance. It is NaN for a row that lacks the variable, and for one without which the
  /// trend cannot be estimated, such as the only row of a level.
  Prediction prediction;
  Scores scores;
  std::vector<std::uint32_t> folds;  ///< Of each row, from 1. Empty for leave-one-out.
};

/// Cross-validates a model. Its covariance parameters are held, and the trend is estimated again
/// without the values that are left out. Leave-one-out takes one factorisation, and K folds take K.
///
/// ```cpp
/// const geo::Scores scores = geo::validate(data, model, device, {.folds = 10}).scores;
/// ```
Validation validate(const Observations& data, const Model& model, const Device& device,
                    const ValidateOptions& options = {});

}  // namespace yoke::geo
