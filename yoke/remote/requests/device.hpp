#pragma once

#include <yoke/remote/cuda/gauges.hpp>
#include <yoke/remote/requests/request.hpp>

namespace yoke::remote::detail::requests {

inline CUlimit checked_limit(int which) {
  if (which < 0 || which >= CU_LIMIT_MAX) throw_call_error(CUDA_ERROR_INVALID_VALUE);
  return static_cast<CUlimit>(which);
}

/// Does nothing, so that its reply reports the errors of earlier requests.
struct Confirm {
  static constexpr std::uint32_t number = 0;

  static auto fields() { return std::tie(); }
  static Acknowledgement execute(LocalGpu& /*gpu*/) { return {}; }
};

struct Describe {
  static constexpr std::uint32_t number = 1;

  static auto fields() { return std::tie(); }
  static GpuDescription execute(LocalGpu& gpu) {
    const PrimaryContext& cuda = gpu.context();
    GpuDescription result;
    check(
        cuda->device_name(result.name.data(), static_cast<int>(result.name.size()), cuda.device()));
    CUuuid uuid{};
    check(cuda->device_uuid(&uuid, cuda.device()));
    std::ranges::copy(uuid.bytes, result.uuid.begin());
    result.memory = gpu.arena().memory_info().total;
    check(cuda->version(&result.driver_version));
    check(cuda->priorities(&result.least_priority, &result.greatest_priority));
    result.attributes.fill(unknown_attribute);
    static_assert(std::tuple_size_v<decltype(result.attributes)> >= CU_DEVICE_ATTRIBUTE_MAX);
    for (int i = 1; i < CU_DEVICE_ATTRIBUTE_MAX; ++i) {
      int value = 0;
      const auto which = static_cast<CUdevice_attribute>(i);
      if (cuda->device_attribute(&value, which, cuda.device()) == CUDA_SUCCESS) {
        result.attributes[i] = value;
      }
    }
    return result;
  }
};

struct GetLimit {
  static constexpr std::uint32_t number = 3;
  int which = 0;

  auto fields() { return std::tie(which); }
  std::uint64_t execute(LocalGpu& gpu) const {
    std::size_t value = 0;
    gpu.call(YOKE_DRIVER(cuCtxGetLimit), &value, checked_limit(which));
    return value;
  }
};

struct SetLimit {
  static constexpr std::uint32_t number = 4;
  int which = 0;
  std::uint64_t value = 0;

  auto fields() { return std::tie(which, value); }
  void execute(LocalGpu& gpu) const {
    gpu.call(YOKE_DRIVER(cuCtxSetLimit), checked_limit(which), value);
  }
};

struct ReadGauge {
  static constexpr std::uint32_t number = 51;
  Gauge gauge{};
  int which = 0;

  auto fields() { return std::tie(gauge, which); }
  GaugeReading execute(LocalGpu& gpu) const { return read_gauge(gpu.context(), gauge, which); }
};

inline constexpr RequestList<Confirm, Describe, GetLimit, SetLimit, ReadGauge> device_requests;

}  // namespace yoke::remote::detail::requests
