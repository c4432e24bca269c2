#pragma once

#include <cstdint>

#include <yoke/geo/model.hpp>

namespace yoke::geo::detail {

/// In models and checkpoints of version 1, "linear" on the sphere is the Cartesian trend.
inline Form form_meant_by(Form written, std::uint64_t version) {
  if (version == 1 && written.distance == Distance::great_circle &&
      written.trend == Trend::linear) {
    written.trend = Trend::cartesian;
  }
  return written;
}

}  // namespace yoke::geo::detail
