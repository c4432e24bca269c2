#include <yoke/remote/client/resource_table.hpp>

namespace yoke::remote::detail {
namespace {

/// Calls `visit` with the number and the value of each of `these` that is not among `those`.
template <class Map, class Visit>
void for_each_beyond(const Map& these, const Map& those, Visit visit) {
  for (const auto& [id, value] : these) {
    if (!those.contains(id)) visit(id, value);
  }
}

}  // namespace

requests::LoadModule request_to_load(RegisteredModule& module, const Executor& executor) {
  const ImageFacts& facts = module.facts_for(executor.description());
  requests::LoadModule request{module.id, module.image, facts.variables};
  request.symbols.insert(request.symbols.end(), facts.constants.begin(), facts.constants.end());
  return request;
}

void replay_resources(const Executor& executor, const ResourceTable& has,
                      const ResourceTable& wanted) {
  for (const auto& [which, value] : wanted.limits) {
    if (!has.limits.contains(which) || has.limits.at(which) != value)
      executor.run(requests::SetLimit{which, value});
  }
  for_each_beyond(has.streams, wanted.streams,
                  [&](Id id, auto&) { executor.run(requests::DestroyStream{id}); });
  for_each_beyond(wanted.streams, has.streams,
                  [&](Id id, const ResourceTable::StreamSettings& stream) {
                    executor.run(requests::CreateStream{id, stream.flags, stream.priority});
                  });
  for_each_beyond(has.events, wanted.events,
                  [&](Id id, auto&) { executor.run(requests::DestroyEvent{id}); });
  for_each_beyond(wanted.events, has.events, [&](Id id, const ResourceTable::EventState& event) {
    executor.run(requests::CreateEvent{id, event.flags});
  });
  for_each_beyond(wanted.modules, has.modules, [&](Id, RegisteredModule* module) {
    executor.run(request_to_load(*module, executor));
  });
  for (const auto& [id, loaded] : wanted.kernels) {
    const auto had = has.kernels.find(id);
    if (had == has.kernels.end()) {
      executor.run(requests::FindKernel{id, loaded.kernel->module->id, loaded.kernel->name});
    } else if (had->second.attributes == loaded.attributes) {
      continue;
    }
    for (const auto& [which, value] : loaded.attributes)
      executor.run(requests::SetKernelAttribute{id, which, value});
  }
  wanted.log.replay(executor, has.log);
  executor.run(requests::Confirm{});
}

}  // namespace yoke::remote::detail
