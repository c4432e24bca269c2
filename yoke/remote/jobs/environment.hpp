#pragma once

#include <cstdlib>
#include <optional>
#include <string>

/// The variables through which `prepare_job` tells a program's shims about their job.
namespace yoke::remote::detail {

inline constexpr const char* job_variable = "YOKE_REMOTE_JOB";
inline constexpr const char* places_variable = "YOKE_REMOTE_PLACES";  // With commas between them.
inline constexpr const char* places_folder_variable = "YOKE_REMOTE_PLACES_FOLDER";
inline constexpr const char* token_variable = "YOKE_REMOTE_TOKEN_FILE";
inline constexpr const char* registry_variable = "YOKE_REMOTE_RUNTIME_DIR";

/// The file of this machine's own driver, or nothing if it has none. It is not set if the job has
/// no shim for the driver.
inline constexpr const char* driver_variable = "YOKE_REMOTE_DRIVER";
/// The same for NVML.
inline constexpr const char* nvml_variable = "YOKE_REMOTE_NVML";
inline constexpr const char* visible_devices_variable = "CUDA_VISIBLE_DEVICES";
/// What CUDA_VISIBLE_DEVICES was when it described this machine, or `all_gpus`.
inline constexpr const char* local_gpus_variable = "YOKE_REMOTE_LOCAL_GPUS";
inline constexpr const char* all_gpus = "all";

inline std::optional<std::string> optional_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

/// Empty if it is not set.
inline std::string variable(const char* name) { return optional_variable(name).value_or(""); }

}  // namespace yoke::remote::detail
