#include <algorithm>
#include <cstdio>
#include <utility>

#include <driver_types.h>
#include <fmt/format.h>

#include <yoke/remote/client/device.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/posted_place.hpp>

namespace yoke::remote::detail {

void tell_user(const std::string& message) {
  std::fputs(("yoke: " + message + '\n').c_str(), stderr);
}

VirtualDevice::VirtualDevice(int ordinal, int place_index, Placement placement, Opener open)
    : ordinal_(ordinal),
      place_index_(place_index),
      open_(std::move(open)),
      status_{.place = std::move(placement.place)},
      token_file_(std::move(placement.token_file)),
      is_local_(status_.place.is_local()) {}

DeviceStatus VirtualDevice::status() const {
  const std::scoped_lock lock(reporting_);
  DeviceStatus status = status_;
  status.memory_bytes = memory_bytes_;
  status.bytes_sent = traffic_->sent;
  status.bytes_received = traffic_->received;
  return status;
}

Placement VirtualDevice::placement() const {
  const std::scoped_lock lock(reporting_);
  return {status_.place, token_file_};
}

void VirtualDevice::create_context() {
  const auto posted = posted_place(variable(places_folder_variable), place_index_);
  if (posted && *posted != placement().place) note_move({*posted, placement().token_file});
  context_.emplace(open(placement()), arena(), pending_error_);
  is_in_use_ = true;
  const std::scoped_lock lock(reporting_);
  status_.model = context_->executor().description().name.data();
}

void VirtualDevice::rethrow_as_call_error() {
  try {
    throw;
  } catch (const CallError& error) {
    if (!is_sticky(error.code())) throw;
    sticky_error_ = error;
    if (error.code() == cudaErrorIllegalAddress && context_ && !context_->host_user().empty()) {
      tell_user(
          fmt::format("the kernel {} was given what may be a pointer to pinned memory, and a "
                      "kernel's access to host memory is not supported under `yoke remote run`",
                      context_->host_user()));
    }
  } catch (const Error& error) {
    sticky_error_.emplace(cudaErrorDevicesUnavailable, error.what());
    tell_user(fmt::format("{} device {} at {}: {}", context_ ? "lost" : "cannot use", ordinal_,
                          to_string(placement().place), error.what()));
  }
  const std::scoped_lock lock(reporting_);
  status_.trouble = sticky_error_->what();
  throw CallError(*sticky_error_);
}

bool VirtualDevice::is_done(Awaited awaited, std::uint32_t microseconds) {
  return use(
      [&](DeviceContext& context) { return context.run(requests::Wait{awaited, microseconds}); });
}

void VirtualDevice::wait(Awaited awaited) {
  while (!is_done(awaited, poll_microseconds())) {
    if (awaited.kind == Awaited::Kind::event || !is_contended()) continue;
    // Other threads may add work for ever, so wait only for the work submitted so far.
    for (const Id mark : use([&](DeviceContext& context) { return context.mark(awaited); })) {
      while (!is_done({Awaited::Kind::event, mark}, poll_microseconds())) {
      }
      use([&](DeviceContext& context) { context.destroy_event(mark); });
    }
    return;
  }
}

Address VirtualDevice::allocate(std::uint64_t bytes, Id stream) {
  if (bytes > arena_bytes) throw CallError(cudaErrorMemoryAllocation);
  std::optional<Address> address =
      use([&](DeviceContext& context) { return context.allocate(bytes, stream); });
  if (address) return *address;
  wait({Awaited::Kind::device});
  address = use([&](DeviceContext& context) {
    context.trim();
    return context.allocate(bytes, stream);
  });
  if (!address) throw CallError(cudaErrorMemoryAllocation);
  return *address;
}

void VirtualDevice::reset() {
  const std::scoped_lock lock(mutex_);
  context_.reset();
  sticky_error_.reset();
  is_in_use_ = false;
  memory_bytes_ = 0;
  const std::scoped_lock reporting(reporting_);
  status_.trouble.clear();
}

void VirtualDevice::announce_move(const std::optional<Place>& to) {
  const std::scoped_lock lock(reporting_);
  status_.moving_to = to;
}

bool VirtualDevice::redirect(const Placement& placement) {
  const std::scoped_lock guard(mutex_);
  if (context_ || sticky_error_) return false;
  note_move(placement);
  return true;
}

void VirtualDevice::note_move(const Placement& placement) {
  const std::scoped_lock lock(reporting_);
  status_.place = placement.place;
  token_file_ = placement.token_file;
  if (context_) status_.model = context_->executor().description().name.data();
  ++status_.migrations;
  is_local_ = placement.place.is_local();
}

}  // namespace yoke::remote::detail
