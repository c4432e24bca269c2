#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/screening.hpp>

namespace yoke::geo {

/// Places named x and y, uniform on the unit square, the same for a seed on every machine.
Places random_places(std::size_t count, std::uint64_t seed);

struct SimulateOptions {
  Parameters parameters;
  /// By default Euclidean, but it must be chosen for coordinates that are named as degrees.
  std::optional<Distance> distance;
  /// Gives the same field, but for rounding, on any device and with any tile.
  std::uint64_t seed = 0;
  Execution execution;
  Covariance covariance;
  Anisotropy anisotropy = Anisotropy::none;
};

/// Throws OutOfMemory if a field at so many places cannot fit. `simulate` checks exactly, but needs
/// the places, and too many would take long to draw.
void refuse_hopeless_size(std::size_t points, const Device& device, const Execution& execution);

struct Simulation {
  std::vector<double> values;  ///< One for each place, in their order.
  Effort effort;
};

/// Draws a sample of the field at `places`. It has mean 0, and includes the nugget's noise.
///
/// ```cpp
/// const geo::Places places = geo::random_places(1000, 7);
/// const auto values = geo::simulate(places, device, {.parameters = {.range = 0.2}}).values;
/// ```
Simulation simulate(const Places& places, const Device& device,
                    const SimulateOptions& options = {});

struct DrawOptions {
  std::size_t draws = 1;
  /// With the same places in the same order, it gives the same draws on any device, but for
  /// rounding.
  std::uint64_t seed = 0;
  /// Whether the draws are of new observations, or else of the field without its noise.
  bool with_nugget = true;
  std::size_t variable = 0;  ///< Which of several to draw.
  Execution execution;
  Screening screening;  ///< For the places.
};

struct ConditionalDraws {
  /// For each draw, a value for each place. It is NaN where `predict` would give NaN.
  std::vector<std::vector<double>> draws;
  std::vector<std::string> warnings;
  Effort effort;
};

/// Draws from the distribution of the values at `places`, given `data`. The draws have the kriging
/// mean and covariance, with the uncertainty of the trend, and are on the scale of the data.
///
/// ```cpp
/// const auto maps = geo::conditional_draws(data, model, places, device, {.draws = 100}).draws;
/// ```
ConditionalDraws conditional_draws(const Observations& data, const Model& model,
                                   const Places& places, const Device& device,
                                   const DrawOptions& options = {});

}  // namespace yoke::geo
