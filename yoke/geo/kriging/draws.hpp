#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/execution.hpp>

namespace yoke::geo::detail {

/// Draws of a field with mean 0 at some sites, given that it is 0 at others.
struct FieldDraws {
  /// For each site that is not given, a number for each draw.
  std::vector<double> values;
  std::optional<std::size_t> singular_at;
  Effort effort;
};

/// The first `given` sites are those where it is 0. `noise(site, draw)` is standard normal, and
/// counts the sites after those from 0.
FieldDraws draw_field(const std::vector<table::Site>& sites, std::size_t given,
                      const CovarianceTable& covariance, std::size_t draws,
                      const std::function<double(std::size_t site, std::size_t draw)>& noise,
                      const Execution& execution, const Device& device);

}  // namespace yoke::geo::detail
