#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <yoke/remote/client/code.hpp>
#include <yoke/remote/client/site.hpp>

namespace yoke::remote::detail {

/// All that a device has on its GPU, but for its memory.
struct Equipment {
  struct Stream {
    std::uint32_t flags = 0;
    int priority = 0;
  };

  struct Event {
    std::uint32_t flags = 0;
    bool is_recorded = false;
    /// If it was last recorded on an earlier GPU: when, in milliseconds from `arrival`.
    std::optional<double> earlier;
  };

  struct LoadedKernel {
    const Kernel* kernel = nullptr;
    std::map<int, int> attributes;
  };

  /// The event that was recorded when the device came to its present GPU. No other has this number.
  static constexpr Id arrival = 1;

  std::map<int, std::uint64_t> limits;
  std::map<Id, Stream> streams;
  std::map<Id, Event> events;
  std::map<Id, Module*> modules;
  std::map<Id, LoadedKernel> kernels;
  std::set<Id> blas_handles;
};

/// Makes a site that has one equipment have another. Modules are only added.
void refit(const Site& site, const Equipment& has, const Equipment& wanted);

}  // namespace yoke::remote::detail
