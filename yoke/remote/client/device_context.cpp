#include <algorithm>
#include <chrono>
#include <functional>
#include <string_view>

#include <driver_types.h>

#include <yoke/remote/client/device_context.hpp>
#include <yoke/remote/wire/bytes.hpp>

namespace yoke::remote::detail {
namespace {

/// The size limit of the caches of accepted launches and of occupancy queries.
constexpr std::size_t max_shapes = 4096;

/// A hash of everything that decides whether CUDA accepts a launch.
std::size_t shape_of(KernelLaunch launch) {
  constexpr std::array<std::uint32_t, 3> largest_grid{0x7fffffff, 0xffff, 0xffff};
  launch.stream = 0;
  for (std::size_t axis = 0; axis < launch.grid.size() && launch.attribute_count == 0; ++axis) {
    if (launch.grid[axis] > 0 && launch.grid[axis] <= largest_grid[axis]) launch.grid[axis] = 1;
  }
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&launch), sizeof launch});
}

}  // namespace

/// Ids are even, so that a non-blocking stream can take the odd id that follows.
Id DeviceContext::new_id() {
  const auto is_taken = [this](Id id) {
    return resources_.streams.contains(id) || resources_.events.contains(id) ||
           resources_.log.contains(id);
  };
  do {
    last_id_ += 2;
  } while (last_id_ == 0 || last_id_ + 1 == Heap::now || is_taken(last_id_) ||
           is_taken(last_id_ + 1));
  return last_id_;
}

void DeviceContext::set_aside_error() {
  try {
    executor().confirm();
  } catch (const CallError& error) {
    if (is_sticky(error.code())) throw;
    pending_error_.keep(error);
  }
}

void DeviceContext::set_limit(int which, std::uint64_t value) {
  executor().run_confirmed(requests::SetLimit{which, value});
  resources_.limits[which] = value;
}

std::optional<Address> DeviceContext::allocate(std::uint64_t bytes, Id stream) {
  if (const auto address = heap_.take(bytes, stream)) return address;
  set_aside_error();
  settle_idle_streams();
  if (const auto address = heap_.take(bytes, stream)) return address;
  // Freed memory is kept for later allocations, but not out of all proportion.
  if (heap_.slab_bytes() > 3 * (heap_.used_bytes() + bytes) + 64 * slab_unit) trim();
  const std::optional<Range> slab = heap_.room_for_slab(bytes);
  if (!slab) return std::nullopt;
  try {
    executor().run(requests::Map{*slab});
    executor().confirm();
  } catch (const CallError& error) {
    if (error.code() != cudaErrorMemoryAllocation) throw;
    return std::nullopt;
  }
  heap_.add_slab(*slab, bytes);
  return heap_.take(bytes, stream);
}

void DeviceContext::free(Address address, Id stream) {
  require_allocation(address);
  heap_.give_back(address, stream);
  if (const auto slab = heap_.empty_large_slab_at(address)) unmap(*slab);
}

void DeviceContext::trim() {
  settle_idle_streams();
  for (const Range slab : heap_.empty_slabs()) unmap(slab);
}

void DeviceContext::unmap(Range slab) {
  heap_.remove_slab(slab);
  executor().run(requests::Unmap{slab.address});
}

void DeviceContext::settle_idle_streams() {
  std::erase_if(orphans_, [this](Id orphan) {
    if (!executor().run(requests::Wait{{Awaited::Kind::event, orphan}, 0})) return false;
    heap_.settle(orphan);
    destroy_event(orphan);
    return true;
  });
  for (const Id stream : heap_.unsettled_streams()) {
    const bool exists = stream == 0 || resources_.streams.contains(stream);
    if (exists && executor().run(requests::Wait{{Awaited::Kind::stream, stream}, 0}))
      heap_.settle(stream);
  }
}

void DeviceContext::require_memory(Rows rows, Extent extent) const {
  std::optional<Range> whole = heap_.allocation_at(rows.address);
  for (const auto& [variable, range] : variables_) {
    if (whole) break;
    if (range.holds({rows.address, 1})) whole = range;
  }
  Range used{rows.address, 0};
  if (!whole || __builtin_mul_overflow(extent.height - 1, rows.pitch, &used.bytes) ||
      __builtin_add_overflow(used.bytes, extent.width, &used.bytes) || !whole->holds(used)) {
    throw CallError(cudaErrorInvalidValue);
  }
}

void DeviceContext::require_allocation(Address address) const {
  const std::optional<Range> allocation = heap_.allocation_at(address);
  if (!allocation || allocation->address != address) throw CallError(cudaErrorInvalidValue);
}

Id DeviceContext::create_stream(ResourceTable::StreamSettings stream) {
  const Id id = new_id() + ((stream.flags & cudaStreamNonBlocking) != 0 ? 1 : 0);
  const GpuDescription& gpu = executor().description();
  stream.priority = std::max(std::min(stream.priority, gpu.least_priority), gpu.greatest_priority);
  executor().run(requests::CreateStream{id, stream.flags, stream.priority});
  resources_.streams[id] = stream;
  return id;
}

void DeviceContext::destroy_stream(Id stream) {
  constexpr std::size_t many_orphans = 32;
  detail::find(resources_.streams, stream);
  captures_.forbid(stream);
  executor().run(requests::CreateEvent{stream, cudaEventDisableTiming});
  resources_.events[stream] = {cudaEventDisableTiming};
  executor().run(requests::RecordEvent{stream, stream});
  executor().run(requests::DestroyStream{stream});
  resources_.streams.erase(stream);
  destroy_object(stream);
  orphans_.push_back(stream);
  if (orphans_.size() % many_orphans == 0) settle_idle_streams();
}

void DeviceContext::require_stream(Id stream) const {
  if (stream != 0) detail::find(resources_.streams, stream);
}

Id DeviceContext::idle_stream() {
  if (idle_stream_ == 0) idle_stream_ = create_stream({cudaStreamNonBlocking});
  return idle_stream_;
}

Id DeviceContext::create_event(std::uint32_t flags) {
  const Id id = new_id();
  executor().run(requests::CreateEvent{id, flags});
  resources_.events[id] = {flags};
  return id;
}

void DeviceContext::destroy_event(Id event) {
  detail::find(resources_.events, event);
  resources_.events.erase(event);
  destroy_object(event);
  executor().run(requests::DestroyEvent{event});
}

void DeviceContext::record(Id event, Id stream) {
  require_stream(stream);
  ResourceTable::EventState& state = detail::find(resources_.events, event);
  if (captures_.take(requests::RecordEvent{event, stream})) return;
  executor().run(requests::RecordEvent{event, stream});
  state.is_recorded = true;
  state.earlier.reset();
}

double DeviceContext::time_of(Id event) const {
  const std::optional<double> earlier = resources_.events.at(event).earlier;
  return earlier ? *earlier
                 : executor().run(requests::GetElapsedTime{ResourceTable::arrival, event});
}

float DeviceContext::milliseconds_between(Id first, Id second) {
  if (!detail::find(resources_.events, first).earlier &&
      !detail::find(resources_.events, second).earlier) {
    return executor().run(requests::GetElapsedTime{first, second});
  }
  return static_cast<float>(time_of(second) - time_of(first));
}

std::vector<Id> DeviceContext::mark(Awaited awaited) {
  const auto mark_after = [this](Id stream) {
    const Id mark = create_event(cudaEventDisableTiming);
    executor().run(requests::RecordEvent{mark, stream});
    return mark;
  };
  if (awaited.kind == Awaited::Kind::stream) return {mark_after(awaited.id)};
  const Id collector = create_stream({cudaStreamNonBlocking});
  for (const Id orphan : orphans_) executor().run(requests::StreamWaitEvent{collector, orphan});
  std::vector marks{mark_after(0)};
  for (const auto& [stream, settings] : resources_.streams) marks.push_back(mark_after(stream));
  executor().run(requests::DestroyStream{collector});
  resources_.streams.erase(collector);
  return marks;
}

void DeviceContext::load(RegisteredModule& module) {
  if (resources_.modules.contains(module.id)) return;
  if (module.image.empty()) throw CallError(cudaErrorInvalidKernelImage);
  executor().run_confirmed(request_to_load(module, executor()));
  resources_.modules[module.id] = &module;
}

const std::vector<Parameter>& DeviceContext::load(RegisteredKernel& kernel) {
  if (resources_.kernels.contains(kernel.id)) return kernel.parameters;
  load(*kernel.module);
  std::vector<Parameter> parameters =
      executor().run(requests::FindKernel{kernel.id, kernel.module->id, kernel.name});
  std::call_once(kernel.measured, [&] { kernel.parameters = std::move(parameters); });
  resources_.kernels[kernel.id] = {&kernel, {}};
  return kernel.parameters;
}

void DeviceContext::unload(const RegisteredModule& module) {
  if (resources_.modules.erase(module.id) == 0) return;
  std::erase_if(resources_.kernels,
                [&](const auto& entry) { return entry.second.kernel->module == &module; });
  std::erase_if(variables_, [&](const auto& entry) { return entry.first->module == &module; });
  std::erase_if(exposed_,
                [&](const RegisteredVariable* variable) { return variable->module == &module; });
  executor().run(requests::UnloadModule{module.id});
}

const KernelAttributes& DeviceContext::attributes_of(RegisteredKernel& kernel) {
  load(kernel);
  if (!kernel_attributes_.contains(kernel.id)) {
    kernel_attributes_.emplace(kernel.id, executor().run(requests::GetKernelAttributes{kernel.id}));
  }
  return kernel_attributes_.at(kernel.id);
}

void DeviceContext::set_attribute(RegisteredKernel& kernel, int which, int value) {
  load(kernel);
  std::map<int, int>& attributes = resources_.kernels[kernel.id].attributes;
  // Some programs set them anew before each launch.
  if (attributes.contains(which) && attributes[which] == value) return;
  executor().run_confirmed(requests::SetKernelAttribute{kernel.id, which, value});
  attributes[which] = value;
  kernel_attributes_.erase(kernel.id);
  accepted_launches_.erase(kernel.id);
  occupancies_.clear();
}

void DeviceContext::launch(RegisteredKernel& kernel, const KernelLaunch& launch,
                           ByteView parameters) {
  load(kernel);
  require_stream(launch.stream);
  if (captures_.graph_of(launch.stream) != 0) {
    check_launch(kernel, launch, parameters);
    return run(requests::LaunchKernel{launch, parameters});
  }
  executor().run(requests::LaunchKernel{launch, parameters});
  if (executor().local() == nullptr && !is_accepted(launch)) confirm_and_accept(launch);
}

void DeviceContext::check_launch(RegisteredKernel& kernel, const KernelLaunch& launch,
                                 ByteView parameters) {
  load(kernel);
  require_stream(launch.stream);
  if (is_accepted(launch)) return;
  executor().run(requests::CheckLaunch{launch, parameters});
  confirm_and_accept(launch);
}

bool DeviceContext::is_accepted(const KernelLaunch& launch) {
  return accepted_launches_[launch.kernel].contains(shape_of(launch));
}

void DeviceContext::confirm_and_accept(const KernelLaunch& launch) {
  executor().confirm();
  std::unordered_set<std::size_t>& accepted = accepted_launches_[launch.kernel];
  if (accepted.size() == max_shapes) accepted.clear();
  accepted.insert(shape_of(launch));
}

std::uint64_t DeviceContext::occupancy(Occupancy question, const KernelLaunch& launch,
                                       std::uint32_t number) {
  Bytes bytes;
  Encoder{bytes}(question, launch, number);
  const std::string key(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (const auto known = occupancies_.find(key); known != occupancies_.end()) return known->second;
  const std::uint64_t answer = executor().run(requests::GetOccupancy{question, launch, number});
  if (occupancies_.size() == max_shapes) occupancies_.clear();
  return occupancies_[key] = answer;
}

Range DeviceContext::find(const RegisteredVariable& variable) {
  if (const auto known = variables_.find(&variable); known != variables_.end())
    return known->second;
  load(*variable.module);
  const Range range = executor().run(requests::FindVariable{variable.module->id, variable.name});
  if (range.bytes == 0) throw CallError(cudaErrorInvalidSymbol);
  return variables_[&variable] = range;
}

Range DeviceContext::expose(const RegisteredVariable& variable) {
  const Range range = find(variable);
  if (std::ranges::count(exposed_, &variable) == 0) exposed_.push_back(&variable);
  return range;
}

bool DeviceContext::holds(Address address) const {
  return heap_.allocation_at(address) ||
         std::ranges::any_of(exposed_, [&](const RegisteredVariable* variable) {
           return variables_.at(variable).holds({address, 1});
         });
}

const RegisteredVariable* DeviceContext::any_exposed() const {
  return exposed_.empty() ? nullptr : exposed_.front();
}

void DeviceContext::destroy_object(Id object) { resources_.log.destroy(executor(), object); }

/// Events cannot be timed across GPUs, so the host's clock bridges the move.
void DeviceContext::move_to(std::shared_ptr<Executor> target) {
  const auto stamp = [](const Executor& where, Id event) {
    where.run(requests::CreateEvent{event, 0});
    where.run(requests::RecordEvent{event, 0});
    while (!where.run(requests::Wait{{Awaited::Kind::event, event}, 1000})) {
    }
    return std::chrono::steady_clock::now();
  };
  const Id departure = new_id();
  const auto left = stamp(executor(), departure);
  std::map<Id, double> ages;
  for (const auto& [id, event] : resources_.events) {
    if (!event.is_recorded || (event.flags & cudaEventDisableTiming) != 0) continue;
    ages[id] = event.earlier
                   ? executor().run(requests::GetElapsedTime{ResourceTable::arrival, departure}) -
                         *event.earlier
                   : executor().run(requests::GetElapsedTime{id, departure});
  }
  executor().run(requests::DestroyEvent{departure});
  const std::chrono::duration<double, std::milli> under_way =
      stamp(*target, ResourceTable::arrival) - left;

  for (const auto& [id, age] : ages) resources_.events[id].earlier = -age - under_way.count();
  for (const Id stream : heap_.unsettled_streams()) heap_.settle(stream);
  for (const Range slab : heap_.empty_slabs()) heap_.remove_slab(slab);
  variables_.clear();
  executor_ = std::move(target);
}

}  // namespace yoke::remote::detail
