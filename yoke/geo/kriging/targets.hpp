#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/solver/solver.hpp>

namespace yoke::geo::detail {

/// The places at which one variable is wanted, made ready for kriging from some observations.
struct WantedPlaces {
  /// Screened, and with the observations' levels.
  Places places;
  /// Those that lack nothing. At a place where a sample lacks the variable, it is of that sample.
  Sites sites;
  std::vector<std::uint8_t> is_observed;  ///< By row.
  std::vector<std::string> warnings;
};

/// `observed` are the sites of `data`.
WantedPlaces wanted_places(const Places& places, const Observations& data, const Sites& observed,
                           const Model& model, const PredictOptions& options, const Device& host);

/// The points that stand for a block, as offsets along each coordinate.
class BlockShape {
 public:
  /// With no block in the options, it is one point. Throws InputError for a bad block.
  BlockShape(const PredictOptions& options, const Model& model, std::size_t coordinates);

  [[nodiscard]] bool is_point() const { return offsets_.size() == 1; }
  [[nodiscard]] Targets targets_at(const WantedPlaces& wanted) const;
  /// The variance of the field's mean over each target.
  [[nodiscard]] std::vector<double> variances(const Targets& targets, const WantedPlaces& wanted,
                                              const CovarianceTable& covariance,
                                              const Device& host) const;

 private:
  Distance distance_;
  std::vector<Point> offsets_{Point{}};
};

}  // namespace yoke::geo::detail
