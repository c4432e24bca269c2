#pragma once

// The time that many GPUs would take, projected from parts that took turns on one. Each part was
// timed as if it had a GPU to itself, and a model of the network gives the time for the bytes that
// they sent.

#include <cstddef>
#include <vector>

#include <yoke/core/group.hpp>

namespace yoke::bench {

struct Network {
  double seconds_to_meet;
  double bytes_per_second;  ///< Into one GPU, and out of it.
};

/// NVLink among the eight GPUs of a machine, and beyond that 400 Gbit/s for each.
Network network_for(int parts);

struct Projection {
  std::size_t supersteps = 0;
  double busy = 0;
  double collective = 0;
  double sending = 0;

  [[nodiscard]] double seconds() const { return busy + collective + sending; }
};

/// Each superstep lasts as long as its slowest part, and then its largest sender or receiver.
Projection project(const std::vector<PartUsage>& parts);

/// Keeps each superstep's least time, if both runs took the same steps. The slowest of many parts
/// would otherwise be whichever the host had interrupted.
bool keep_least(std::vector<PartUsage>& best, const std::vector<PartUsage>& next);

}  // namespace yoke::bench
