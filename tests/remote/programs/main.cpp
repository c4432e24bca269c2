#include <algorithm>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walk.hpp"
#include "workloads.hpp"

namespace programs {
namespace {

template <class Function>
struct Named {
  std::string_view name;
  Function* run;
};

constexpr Named<void(Rounds)> workloads[] = {
    {"sort", sort_keys},
    {"blas", multiply_matrices},
    {"list", relink_list},
    {"threads", share_among_threads},
    {"devices", pass_between_devices},
    {"virtual", call_virtual_functions},
    {"symbol-address", keep_symbol_address},
    {"stored-address", store_variable_address},
};

/// In the order in which they run: CUDA is of no use after the last.
constexpr Named<void()> sections[] = {
    {"device", walk_device},     {"memory", walk_memory},   {"copies", walk_copies},
    {"launches", walk_launches}, {"streams", walk_streams}, {"callbacks", walk_callbacks},
    {"printf", walk_printf},     {"errors", walk_errors},   {"blas", walk_blas},
    {"reset", walk_reset},       {"fault", walk_fault},
};

int usage() {
  std::fputs(
      "usage: cuda_programs WORKLOAD [ROUNDS]   without ROUNDS, until standard input closes\n"
      "       cuda_programs calls [SECTION...]\n"
      "       cuda_programs unsupported\nworkloads:",
      stderr);
  for (const auto& each : workloads) std::fprintf(stderr, " %s", std::string(each.name).c_str());
  std::fputs("\nsections:", stderr);
  for (const auto& each : sections) std::fprintf(stderr, " %s", std::string(each.name).c_str());
  std::fputs("\n", stderr);
  return 2;
}

int walk(std::span<const std::string> chosen) {
  for (const std::string& name : chosen) {
    if (std::ranges::count(sections, name, &Named<void()>::name) == 0) return usage();
  }
  for (const auto& section : sections) {
    if (!chosen.empty() && std::ranges::count(chosen, section.name) == 0) continue;
    see("section", section.name);
    section.run();
  }
  return wrong_results == 0 ? 0 : 1;
}

int call_unsupported() {
  void* managed = nullptr;
  cudaGraph_t graph = nullptr;
  SEE(cudaMallocManaged(&managed, 1024));
  SEE(cudaGraphCreate(&graph, 0));
  expect("the device still works", download(upload(std::vector{7}), 1).front() == 7);
  return wrong_results == 0 ? 0 : 1;
}

int run(std::span<const std::string> words) {
  if (words.empty()) return usage();
  if (words[0] == "calls") return walk(words.subspan(1));
  if (words[0] == "unsupported") return call_unsupported();
  const auto* workload = std::ranges::find(workloads, words[0], &Named<void(Rounds)>::name);
  if (workload == std::end(workloads) || words.size() > 2) return usage();

  std::optional<unsigned> count;
  if (words.size() == 2) {
    count = static_cast<unsigned>(std::strtoul(words[1].c_str(), nullptr, 10));
    if (*count == 0) return usage();
  }
  workload->run(Rounds(count));
  return 0;
}

}  // namespace
}  // namespace programs

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  return programs::run(std::vector<std::string>(argv + 1, argv + argc));
}
