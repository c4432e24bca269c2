#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <yoke/remote/cuda/context.hpp>

namespace yoke::remote::detail {

/// The figures that nvidia-smi shows of a GPU, and that a job may ask for.
enum class Gauge : std::uint32_t { utilization, temperature, power, clock, max_clock };

struct GaugeReading {
  int status = 0;  ///< NVML's.
  unsigned value = 0;
  unsigned memory_value = 0;  ///< Only the utilization has a second.
};

/// Asks this machine's NVML. `which` is the sensor or the clock.
GaugeReading read_gauge(const PrimaryContext& context, Gauge gauge, int which);

/// As NVML writes it.
std::string uuid_text(std::span<const char, 16> uuid);

}  // namespace yoke::remote::detail
