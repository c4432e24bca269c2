#include "projection.hpp"

#include <algorithm>

namespace yoke::bench {

Network network_for(int parts) { return parts <= 8 ? Network{5e-6, 300e9} : Network{10e-6, 45e9}; }

Projection project(const std::vector<PartUsage>& parts) {
  const Network network = network_for(static_cast<int>(parts.size()));
  Projection total{parts.front().supersteps.size()};
  for (std::size_t i = 0; i < parts.front().supersteps.size(); ++i) {
    double busy = 0;
    double end = 0;
    for (const PartUsage& part : parts) busy = std::max(busy, part.supersteps.at(i).busy_seconds);
    for (const PartUsage& part : parts) {
      const PartUsage::Superstep& superstep = part.supersteps[i];
      const auto bytes =
          static_cast<double>(std::max(superstep.bytes_sent, superstep.bytes_received));
      end = std::max(end, (superstep.overlapped ? 0 : busy) + bytes / network.bytes_per_second);
    }
    total.busy += busy;
    total.sending += std::max(end - busy, 0.0);
    total.collective += network.seconds_to_meet;
  }
  return total;
}

bool keep_least(std::vector<PartUsage>& best, const std::vector<PartUsage>& next) {
  if (best.empty() || best.front().supersteps.size() != next.front().supersteps.size())
    return false;
  for (std::size_t part = 0; part < best.size(); ++part) {
    for (std::size_t i = 0; i < best[part].supersteps.size(); ++i) {
      double& seconds = best[part].supersteps[i].busy_seconds;
      seconds = std::min(seconds, next[part].supersteps[i].busy_seconds);
    }
  }
  return true;
}

}  // namespace yoke::bench
