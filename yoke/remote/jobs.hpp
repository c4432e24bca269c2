#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/remote/place.hpp>

/// Programs that run on this machine with stand-ins for CUDA's libraries, whose GPUs may be
/// anywhere.
namespace yoke::remote {

struct JobOptions {
  std::string name;  ///< Empty for one made from the program's.
  /// The program's devices, in order. Empty for all the GPUs of this machine.
  std::vector<Place> places;
  std::filesystem::path token_file;  ///< Empty for the default.
  /// The folder of the stand-in libraries. Empty for the one that was installed with this program.
  std::filesystem::path libraries;
  /// Where the broker's placeholders say that a device has moved; `take_up_loans` sets it.
  std::filesystem::path places_folder;
};

/// What it takes to start a program as a job.
struct Launch {
  std::filesystem::path program;
  std::vector<std::string> environment;  ///< All of it, as NAME=VALUE.
  std::vector<std::string> warnings;
};

/// Finds `program` as a shell would. Throws InputError, with the way out, if it cannot run as a
/// job. No other process can take the job's name while this one lives, but for the ranks that were
/// launched with it.
Launch prepare_job(const std::string& program, const JobOptions& options);

struct DeviceStatus {
  Place place;
  std::string model;    ///< Empty until the program has used the device.
  std::string trouble;  ///< Why it was lost, if it was.
  std::optional<Place> moving_to;
  std::uint64_t memory_bytes = 0;  ///< What the job holds there.
  /// To and from servers, since the job began.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t migrations = 0;
};

/// One process of a job.
struct JobStatus {
  std::string name;
  int pid = 0;
  std::vector<DeviceStatus> devices;
  std::string trouble;  ///< Why it could not be asked, if so. Then it shows no devices.
};

/// This user's jobs on this machine that have made a CUDA call.
std::vector<JobStatus> list_jobs();

/// One device's finished migration.
struct Move {
  int device = 0;
  Place from;
  Place to;
  std::uint64_t bytes = 0;         ///< Of device memory that was copied, some of it perhaps twice.
  std::uint64_t paused_bytes = 0;  ///< Those that were copied during the pause.
  double seconds = 0;              ///< In all, starting CUDA on the target included.
  double copy_seconds = 0;
  /// For how long the program's calls were held up, and how much of that went by before its running
  /// kernels had ended.
  double pause_seconds = 0;
  double kernel_wait_seconds = 0;
  int pid = 0;  ///< Of the job's process that has the device.
};

struct MigrateOptions {
  Place to;
  std::optional<int> device;         ///< None for each of the job's that is not there yet.
  std::filesystem::path token_file;  ///< For the target; empty for the job's own.
};

/// Waits until each process of the job has moved. A job that is just starting has 3 seconds to make
/// its first CUDA call. If it throws, the device that it names is where it was, unharmed.
std::vector<Move> migrate(const std::string& job, const MigrateOptions& options);

}  // namespace yoke::remote
