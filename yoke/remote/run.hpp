#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <yoke/remote/place.hpp>

namespace yoke::remote {

struct JobOptions {
  std::string name;  ///< Empty for one made from the program's name.
  /// The program's devices, in order. If it is empty, the program gets all the GPUs of this machine
  /// and, inside a Slurm job, those that the job has borrowed.
  std::vector<Place> places;
  std::filesystem::path token_file;  ///< Empty for the default.
  /// The folder of the shim libraries. Empty for the one that was installed with this program.
  std::filesystem::path libraries;
  /// Where the broker's placeholders write each device's present place. `prepare_job` sets it.
  std::filesystem::path places_folder;
  /// Code that cannot reach the job's devices, such as a static CUDA runtime, normally ends the job
  /// when it goes to the driver. With this, it gets this machine's own driver, if there is one.
  bool allow_local_driver = false;
};

/// Everything that is needed to start a program as a job.
struct PreparedJob {
  std::filesystem::path program;
  std::vector<std::string> environment;  ///< The whole environment, as NAME=VALUE.
  std::vector<std::string> warnings;
};

/// Prepares to run a CUDA program on GPUs that may be on other machines. It finds `program` as a
/// shell would, checks how it is linked, and checks that each server answers and accepts the token.
/// It also reserves the job's name for this process, and for the MPI ranks launched with it.
///
/// Throws InputError if the program cannot run as a job, and Error if a server cannot be used.
///
/// ```cpp
/// using namespace yoke::remote;
/// const PreparedJob job = prepare_job("./train", {.places = {parse_place("gpu1:7463")}});
/// exec_job(job, {"./train", "--epochs", "10"});
/// ```
PreparedJob prepare_job(const std::string& program, JobOptions options);

/// Replaces this process with the job's program. `arguments` starts with the program's name. Throws
/// InputError if the program cannot start.
[[noreturn]] void exec_job(const PreparedJob& job, const std::vector<std::string>& arguments);

}  // namespace yoke::remote
