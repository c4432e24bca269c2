#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <yoke/remote/broker.hpp>
#include <yoke/remote/broker/slurm.hpp>

namespace yoke::remote::detail::broker {

/// Slurm's state at the start of a round.
struct SlurmSnapshot {
  UnixTime now = 0;
  std::vector<SlurmJob> jobs;  ///< By id, without placeholders.
  std::vector<SlurmJob>
      placeholders;  ///< By id: those that are stamped or in the lending partition.
  SlurmCluster cluster;
};

}  // namespace yoke::remote::detail::broker
