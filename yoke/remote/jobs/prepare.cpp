#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string_view>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <yoke/core/ranks.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/jobs/prepare.hpp>
#include <yoke/remote/jobs/program.hpp>
#include <yoke/remote/jobs/registry.hpp>
#include <yoke/remote/wire/token.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 2> shims{"libcudart.so.13", "libcublas.so.13"};
constexpr std::string_view driver_shim = "driver/libcuda.so.1";
constexpr std::string_view nvml_shim = "driver/libyoke_nvml.so";

/// Libraries that go to the driver themselves: how their sonames begin, and what users call them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> without_shim{{
    {"libcurand", "cuRAND"},
    {"libcusparse", "cuSPARSE"},
    {"libnccl", "NCCL"},
}};

fs::path find_shims(const fs::path& chosen) {
  const fs::path own = fs::read_symlink("/proc/self/exe").parent_path();
  const std::vector<fs::path> folders =
      chosen.empty() ? std::vector{own / "remote", own.parent_path() / "lib/yoke/remote"}
                     : std::vector{fs::absolute(chosen)};
  std::vector<std::string> tried;
  for (const fs::path& folder : folders) {
    tried.push_back(folder);
    if (!fs::exists(folder / shims[0]) || !fs::exists(folder / shims[1])) continue;
    if (folder.string().find_first_of(":;") == std::string::npos) return folder;
    throw InputError(folder, "the loader cannot search a path with ':' or ';' in it; move Yoke");
  }
  throw InputError(fmt::format("the shims {} are not in {}; `./dev build` makes them",
                               fmt::join(shims, " and "), fmt::join(tried, " or ")));
}

void refuse_unsupported(const std::string& program, const Linkage& linkage) {
  if (linkage.has_static_runtime) {
    throw InputError(program,
                     "it has the static CUDA runtime linked in, and only the shared one can be "
                     "stood in for; relink it with `nvcc -cudart shared`, or in CMake set "
                     "CMAKE_CUDA_RUNTIME_LIBRARY to Shared");
  }
  for (const std::string& library : linkage.libraries) {
    for (const std::string_view ours : shims) {
      if (library == ours || !library.starts_with(ours.substr(0, ours.rfind('.') + 1))) continue;
      throw InputError(program, fmt::format("it needs {}, but the shim is {}; rebuild it with "
                                            "CUDA 13",
                                            library, ours));
    }
  }
}

std::vector<std::string> warnings_about(const std::string& program, const Linkage& linkage) {
  std::vector<std::string> warnings;
  for (const std::string& library : linkage.libraries) {
    for (const auto& [prefix, name] : without_shim) {
      if (!library.starts_with(prefix)) continue;
      warnings.push_back(fmt::format(
          "{} needs {}, and there is no shim for {}: its calls cannot reach the job's devices",
          program, library, name));
    }
  }
  return warnings;
}

/// What the ranks of one mpirun or srun have in common; empty if this process is not one.
std::string launch_of_ranks() {
  if (yoke::ranks::launched_copies() <= 1) return "";
  const std::string named = variable("PMIX_NAMESPACE");
  return named.empty() ? std::to_string(getppid()) : named;
}

std::string claim_name(const std::string& wanted, const fs::path& program) {
  const JobRegistry registry;
  const std::string launch = launch_of_ranks();
  if (!wanted.empty()) {
    if (registry.claim(wanted, launch)) return wanted;
    throw InputError(
        fmt::format("you already have a job '{}' on this machine; choose another name", wanted));
  }
  const std::string stem = job_name_for(program);
  std::string name = stem;
  for (int number = 2; !registry.claim(name, launch); ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

/// This process's environment, with some variables set anew.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    if (!changes.contains(setting.substr(0, setting.find('=')))) all.push_back(setting);
  }
  for (const auto& [name, value] : changes) all.push_back(fmt::format("{}={}", name, value));
  return all;
}

/// An empty item of a search path would stand for the working folder.
std::string with_colon(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

/// LD_PRELOAD splits at spaces, and has no way to escape one.
bool can_preload(const fs::path& folder) { return folder.string().find(' ') == std::string::npos; }

/// The file that a name leads to outside the job; empty if there is none.
std::string file_of_library(const char* name) {
  void* const library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  const link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) return "";
  return fs::absolute(loaded->l_name);
}

std::map<std::string, std::string> loader_settings(const fs::path& folder,
                                                   const JobOptions& options) {
  std::map<std::string, std::string> settings;
  std::string path = folder;
  std::string preloaded = with_colon(folder / shims[0], folder / shims[1]);
  if (!options.allow_local_driver) {
    path = with_colon(path, (folder / driver_shim).parent_path());
    preloaded = with_colon(preloaded, folder / driver_shim);
    // Within another job, the name already leads to the shim.
    if (!optional_variable(driver_variable)) {
      settings[driver_variable] = file_of_library("libcuda.so.1");
      settings[nvml_variable] = file_of_library("libnvidia-ml.so.1");
    }
    if (!options.places.empty()) preloaded = with_colon(preloaded, folder / nvml_shim);
  }
  settings["LD_LIBRARY_PATH"] = with_colon(path, variable("LD_LIBRARY_PATH"));
  if (!can_preload(folder)) return settings;
  // Only preloading comes before a program's RPATH.
  settings["LD_PRELOAD"] = with_colon(variable("LD_PRELOAD"), preloaded);
  // AddressSanitizer will not start behind a preloaded library, lest that replace malloc.
  settings["ASAN_OPTIONS"] = with_colon("verify_asan_link_order=0", variable("ASAN_OPTIONS"));
  return settings;
}

/// Within a job that has places, CUDA_VISIBLE_DEVICES chooses among them. A value from outside does
/// too, unless it describes this machine: a local place counts by it, and Slurm sets it.
void describe_visible_devices(const JobOptions& options,
                              std::map<std::string, std::string>& settings) {
  if (options.places.empty() || optional_variable(local_gpus_variable)) return;
  const std::optional<std::string> given = optional_variable(visible_devices_variable);
  const bool is_of_machine = given && (optional_variable("SLURM_JOB_ID") ||
                                       std::ranges::any_of(options.places, &Place::is_local));
  settings[local_gpus_variable] = is_of_machine ? *given : all_gpus;
  if (!is_of_machine || options.allow_local_driver) return;
  std::vector<int> all(options.places.size());
  std::iota(all.begin(), all.end(), 0);
  settings[visible_devices_variable] = fmt::format("{}", fmt::join(all, ","));
}

std::string list_of(const std::vector<Place>& places) {
  std::vector<std::string> names(places.size());
  std::ranges::transform(places, names.begin(), to_string);
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

PreparedJob prepare_locally(const std::string& program, const JobOptions& options) {
  if (!options.name.empty()) check_job_name(options.name);
  if (options.places.size() > max_devices) {
    throw InputError(fmt::format("a job can have at most {} devices, not {}", max_devices,
                                 options.places.size()));
  }
  PreparedJob launch{.program = find_program(program)};
  const Linkage linkage = read_linkage(launch.program);
  refuse_unsupported(program, linkage);
  launch.warnings = warnings_about(program, linkage);

  const fs::path folder = find_shims(options.libraries);
  if (linkage.has_rpath && !can_preload(folder)) {
    launch.warnings.push_back(fmt::format(
        "{} has an RPATH, which may lead it to the real CUDA libraries, as the shims cannot be "
        "preloaded from '{}'; move Yoke to a path without spaces",
        program, folder.string()));
  }

  // The paths are absolute, as the program may change its folder before its first CUDA call.
  auto settings = loader_settings(folder, options);
  describe_visible_devices(options, settings);
  settings[places_variable] = list_of(options.places);
  settings[places_folder_variable] = options.places_folder;
  settings[token_variable] =
      fs::absolute(options.token_file.empty() ? default_token_file() : options.token_file);
  if (const std::string registry = variable(registry_variable); !registry.empty()) {
    settings[registry_variable] = fs::absolute(registry);
  }
  settings[job_variable] = claim_name(options.name, launch.program);
  launch.environment = environment_with(settings);
  return launch;
}

}  // namespace yoke::remote::detail
