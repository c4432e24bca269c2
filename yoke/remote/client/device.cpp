#include <algorithm>
#include <cstdio>
#include <utility>

#include <driver_types.h>
#include <fmt/format.h>

#include <yoke/remote/client/device.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/posted_place.hpp>

namespace yoke::remote::detail {
namespace {

/// After these, CUDA does nothing more on a device.
bool is_sticky(int code) {
  constexpr std::array sticky{cudaErrorECCUncorrectable,
                              cudaErrorNvlinkUncorrectable,
                              cudaErrorIllegalAddress,
                              cudaErrorLaunchTimeout,
                              cudaErrorAssert,
                              cudaErrorHardwareStackError,
                              cudaErrorIllegalInstruction,
                              cudaErrorMisalignedAddress,
                              cudaErrorInvalidAddressSpace,
                              cudaErrorInvalidPc,
                              cudaErrorLaunchFailure};
  return std::ranges::any_of(sticky, [code](int each) { return each == code; });
}

}  // namespace

void tell_user(const std::string& message) {
  std::fputs(("yoke: " + message + '\n').c_str(), stderr);
}

Device::Device(int ordinal, Lodging lodging, Opener open)
    : ordinal_(ordinal),
      open_(std::move(open)),
      status_{.place = std::move(lodging.place)},
      token_file_(std::move(lodging.token_file)),
      is_local_(status_.place.is_local()) {}

DeviceStatus Device::status() const {
  const std::scoped_lock lock(reporting_);
  DeviceStatus status = status_;
  status.memory_bytes = memory_bytes_;
  status.bytes_sent = traffic_->sent;
  status.bytes_received = traffic_->received;
  return status;
}

Lodging Device::lodging() const {
  const std::scoped_lock lock(reporting_);
  return {status_.place, token_file_};
}

void Device::move_in() {
  const auto posted = posted_place(variable(places_folder_variable), ordinal_);
  if (posted && *posted != lodging().place) note_move({*posted, lodging().token_file});
  resident_.emplace(open(lodging()), arena());
  is_in_use_ = true;
  const std::scoped_lock lock(reporting_);
  status_.model = resident_->site().description().name.data();
}

void Device::rethrow_as_call_error() {
  try {
    throw;
  } catch (const CallError& error) {
    if (!is_sticky(error.code())) throw;
    ruin_ = error;
  } catch (const Error& error) {
    ruin_.emplace(cudaErrorDevicesUnavailable, error.what());
    tell_user(fmt::format("{} device {} at {}: {}", resident_ ? "lost" : "cannot use", ordinal_,
                          to_string(lodging().place), error.what()));
  }
  const std::scoped_lock lock(reporting_);
  status_.trouble = ruin_->what();
  throw CallError(*ruin_);
}

bool Device::is_done(Awaited awaited, std::uint32_t microseconds) {
  return use([&](Resident& resident) { return resident.site()->wait(awaited, microseconds); });
}

void Device::wait(Awaited awaited) {
  while (!is_done(awaited, patience())) {
    if (awaited.kind == Awaited::Kind::event || !is_crowded()) continue;
    // Other threads may add work for ever, and only that until now is awaited.
    for (const Id mark : use([&](Resident& resident) { return resident.mark(awaited); })) {
      while (!is_done({Awaited::Kind::event, mark}, patience())) {
      }
      use([&](Resident& resident) { resident.destroy_event(mark); });
    }
    return;
  }
}

Address Device::allocate(std::uint64_t bytes, Id stream) {
  if (bytes > arena_bytes) throw CallError(cudaErrorMemoryAllocation);
  std::optional<Address> address =
      use([&](Resident& resident) { return resident.allocate(bytes, stream); });
  if (address) return *address;
  wait({Awaited::Kind::device});
  address = use([&](Resident& resident) {
    resident.trim();
    return resident.allocate(bytes, stream);
  });
  if (!address) throw CallError(cudaErrorMemoryAllocation);
  return *address;
}

void Device::reset() {
  const std::scoped_lock lock(gate_);
  resident_.reset();
  ruin_.reset();
  is_in_use_ = false;
  memory_bytes_ = 0;
  const std::scoped_lock reporting(reporting_);
  status_.trouble.clear();
}

void Device::announce_move(const std::optional<Place>& to) {
  const std::scoped_lock lock(reporting_);
  status_.moving_to = to;
}

bool Device::redirect(const Lodging& lodging) {
  const std::scoped_lock turn(gate_);
  if (resident_ || ruin_) return false;
  note_move(lodging);
  return true;
}

void Device::note_move(const Lodging& lodging) {
  const std::scoped_lock lock(reporting_);
  status_.place = lodging.place;
  token_file_ = lodging.token_file;
  if (resident_) status_.model = resident_->site().description().name.data();
  ++status_.migrations;
  is_local_ = lodging.place.is_local();
}

}  // namespace yoke::remote::detail
