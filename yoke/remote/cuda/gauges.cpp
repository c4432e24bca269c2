#include <array>
#include <string>

#include <dlfcn.h>
#include <fmt/format.h>

#include <yoke/remote/cuda/gauges.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

/// The toolkit need not have NVML's header, so the arguments give the prototype.
template <class... Arguments>
int call_nvml(const char* name, Arguments... arguments) {
  constexpr int library_not_found = 12;
  void* const function = real_nvml() != nullptr ? dlsym(real_nvml(), name) : nullptr;
  if (function == nullptr) return library_not_found;
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

GaugeReading read_gauge(const PrimaryContext& context, Gauge gauge, int which) {
  static const int started = call_nvml("nvmlInit_v2");
  if (started != 0) return {started};
  CUuuid uuid{};
  check(context->device_uuid(&uuid, context.device()));
  void* gpu = nullptr;
  const int status = call_nvml("nvmlDeviceGetHandleByUUID", uuid_text(uuid.bytes).c_str(), &gpu);
  if (status != 0) return {status};
  std::array<unsigned, 2> values{};
  const auto read = [&](const char* name, auto... selector) {
    const int result = call_nvml(name, gpu, selector..., values.data());
    return GaugeReading{result, values[0], values[1]};
  };
  switch (gauge) {
    case Gauge::utilization:
      return read("nvmlDeviceGetUtilizationRates");
    case Gauge::temperature:
      return read("nvmlDeviceGetTemperature", which);
    case Gauge::power:
      return read("nvmlDeviceGetPowerUsage");
    case Gauge::clock:
      return read("nvmlDeviceGetClockInfo", which);
    case Gauge::max_clock:
      return read("nvmlDeviceGetMaxClockInfo", which);
  }
  throw Malformed("there is no such figure of a GPU");
}

std::string uuid_text(std::span<const char, 16> uuid) {
  std::string text = "GPU";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid[i]));
  }
  return text;
}

}  // namespace yoke::remote::detail
