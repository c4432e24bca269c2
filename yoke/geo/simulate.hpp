#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo {

/// Places named x and y, uniform on the unit square, the same for a seed on every machine.
Places random_places(std::size_t count, std::uint64_t seed);

struct SimulateOptions {
  Parameters parameters;
  Distance distance = Distance::euclidean;
  /// Gives the same field, but for rounding, on any device and with any tile.
  std::uint64_t seed = 0;
  Execution execution;
};

struct Simulation {
  std::vector<double> values;  ///< One for each place, in their order.
  Effort effort;
};

/// An exact draw of the field with mean 0, and with the nugget's noise.
Simulation simulate(const Places& places, const Device& device,
                    const SimulateOptions& options = {});

}  // namespace yoke::geo
