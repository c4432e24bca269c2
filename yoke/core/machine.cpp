#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <yoke/core/machine.hpp>

namespace yoke {
namespace {

namespace fs = std::filesystem;

/// The folders of this process's cgroup and of all above it, as each can set a limit. A line of
/// /proc/self/cgroup is "id:controllers:path", with no controllers under cgroups version 2.
std::vector<fs::path> cgroup_folders() {
  std::vector<fs::path> folders;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    folders.push_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& name : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

/// The numbers at the start of a file; none if it is missing or says "max".
std::vector<double> numbers_in(const fs::path& path) {
  std::vector<double> numbers;
  std::ifstream file(path);
  for (double number = 0; file >> number;) numbers.push_back(number);
  return numbers;
}

/// A size that /proc/self/status gives, such as "VmSize:", in bytes.
std::size_t status_bytes(std::string_view name) {
  std::ifstream words("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; words >> word;) {
    if (word == name) words >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace

int usable_cores() {
  static const double quota = core_quota();  // Reading it takes longer than a small computation.
  const int threads = std::min(omp_get_max_threads(), omp_get_thread_limit());
  return static_cast<int>(std::min<double>(threads, quota));
}

std::vector<int> allowed_cores() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

void untie_from_core() {
  cpu_set_t all{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cores(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cores.data());
    for (const int core : cores) CPU_SET(core, &all);
  }
  if (CPU_COUNT(&all) > 0) sched_setaffinity(0, sizeof all, &all);
}

double core_quota() {
  double cores = std::numeric_limits<double>::infinity();
  for (const fs::path& folder : cgroup_folders()) {
    std::vector<double> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const double number : numbers_in(folder / name)) quota_and_period.push_back(number);
    }
    if (quota_and_period.size() == 2 && quota_and_period[0] > 0) {
      cores = std::min(cores, std::ceil(quota_and_period[0] / quota_and_period[1]));
    }
  }
  return cores;
}

std::size_t usable_memory(int processes) {
  auto bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const fs::path& folder : cgroup_folders()) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const double limit : numbers_in(folder / name)) bytes = std::min(bytes, limit);
    }
  }
  bytes /= processes;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  return static_cast<std::size_t>(bytes);
}

std::size_t address_space_left() {
  std::size_t left = std::numeric_limits<std::size_t>::max();
  for (const auto& [resource, name] :
       {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    left = std::min(left, limit.rlim_cur - std::min(limit.rlim_cur, status_bytes(name)));
  }
  return left;
}

// Unlike getrusage, this leaves out what the process that started us had resident.
std::size_t peak_resident_bytes() { return status_bytes("VmHWM:"); }

std::string cpu_model() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace yoke
