#include "devices.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <yoke/core/error.hpp>

#include "ranks.hpp"

namespace yoke::cli {
namespace {

using Kind = DeviceChoice::Kind;

/// The ranks on a machine take the listed GPUs in turn, or without a list, all that they see.
Device device_in_turn(const DeviceChoice& choice, int turn, int threads) {
  if (choice.kind == Kind::cpu) return Device::cpu(threads);
  if (!choice.gpus.empty()) return Device::cuda(choice.gpus[turn % choice.gpus.size()], threads);
  try {
    return Device::cuda(turn % std::max(Device::cuda_count(), 1), threads);
  } catch (const DeviceError&) {
    if (choice.kind == Kind::cuda) throw;
    return Device::cpu(threads);
  }
}

/// This rank's share of its machine's cores and memory, and the GPU that is its turn.
Device device_of_rank(const CommonFlags& flags, const ranks::MachineShare& node) {
  Device device =
      device_in_turn(flags.device, node.index, flags.threads > 0 ? flags.threads : node.cores);
  device.host().memory().set_capacity(node.memory);
  return device;
}

Group open_ranks(const CommonFlags& flags) {
  if (flags.parts)
    throw InputError("--parts", "under a launcher each rank is a part; leave it out");
  return Group::of_ranks(device_of_rank(flags, ranks::share_of_machine()));
}

}  // namespace

std::vector<Device> open_own_devices(const CommonFlags& flags) {
  const ranks::MachineShare node = has_ranks() ? ranks::share_of_machine() : ranks::MachineShare();
  std::vector devices{has_ranks() ? device_of_rank(flags, node)
                                  : device_in_turn(flags.device, 0, flags.threads)};
  for (int turn = node.index + node.ranks; turn < std::ssize(flags.device.gpus);
       turn += node.ranks) {
    devices.push_back(device_in_turn(flags.device, turn, devices.front().threads()));
  }
  return devices;
}

bool leave_device_open(const CommonFlags& flags) {
  return flags.device.kind == Kind::automatic && !flags.parts && !has_ranks();
}

CommonFlags on_cpu_until_chosen(CommonFlags flags) {
  if (leave_device_open(flags)) flags.device.kind = Kind::cpu;
  return flags;
}

Group open_group(const CommonFlags& flags) {
  if (has_ranks()) return open_ranks(flags);
  const Device cpu = Device::cpu(flags.threads);
  if (flags.parts && flags.device.kind != Kind::cuda) return Group::of_parts(cpu, *flags.parts);
  if (flags.parts > 1) {
    throw InputError("--parts",
                     "this divides the CPU; on GPUs, list one for each part, as in "
                     "--device cuda:0,1 or cuda:0,0");
  }
  const int parts = std::max(static_cast<int>(flags.device.gpus.size()), 1);
  std::vector<Device> devices;
  devices.reserve(parts);
  for (int part = 0; part < parts; ++part) {
    devices.push_back(device_in_turn(flags.device, part, std::max(cpu.threads() / parts, 1)));
  }
  return Group(std::move(devices));
}

}  // namespace yoke::cli
