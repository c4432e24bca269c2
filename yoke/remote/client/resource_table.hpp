#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <yoke/remote/client/executor.hpp>
#include <yoke/remote/client/module_registry.hpp>
#include <yoke/remote/client/replay_log.hpp>

namespace yoke::remote::detail {

/// All that a device has on its GPU, but for its memory.
struct ResourceTable {
  struct StreamSettings {
    std::uint32_t flags = 0;
    int priority = 0;
  };

  struct EventState {
    std::uint32_t flags = 0;
    bool is_recorded = false;
    /// If it was last recorded on an earlier GPU: when, in milliseconds from `arrival`.
    std::optional<double> earlier;
  };

  struct LoadedKernel {
    const RegisteredKernel* kernel = nullptr;
    std::map<int, int> attributes;
  };

  /// The event that was recorded when the device came to its present GPU. No other has this number.
  static constexpr Id arrival = 1;

  std::map<int, std::uint64_t> limits;
  std::map<Id, StreamSettings> streams;
  std::map<Id, EventState> events;
  std::map<Id, RegisteredModule*> modules;
  std::map<Id, LoadedKernel> kernels;
  /// Everything that the client only has to create again, and answers no questions about.
  ReplayLog<Executor> log;
};

requests::LoadModule request_to_load(RegisteredModule& module, const Executor& executor);

/// Updates a GPU that has the resources `has` so that it has `wanted`. Modules are only added.
void replay_resources(const Executor& executor, const ResourceTable& has,
                      const ResourceTable& wanted);

}  // namespace yoke::remote::detail
