#pragma once

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::bench {

struct BareCholesky {
  double milliseconds;  ///< Of cuSOLVER's factorisation alone, on the full square.
  double loglik;        ///< From that factor, with no trend.
};

/// The number of observations must be a multiple of 16.
BareCholesky bare_cholesky(const geo::Observations& data, const geo::Parameters& parameters,
                           const Device& gpu);

}  // namespace yoke::bench
