#include <algorithm>
#include <cmath>
#include <system_error>

#include <yoke/core/gpu_start.hpp>
#include <yoke/graph/placement.hpp>

namespace yoke::graph {
namespace {

/// Seconds for each arc or vertex. They need only be right within a factor of two or so, as the two
/// devices take about as long wherever that would change the choice.
struct Costs {
  double pass;
  double sort;
  double load;
};

constexpr Costs of_one_thread{.pass = 1.5e-9, .sort = 20e-9, .load = 3e-9};
constexpr Costs of_gpu{.pass = 0.02e-9, .sort = 0.3e-9, .load = 0.3e-9};
/// However small a graph is, a GPU needs so long to build it, and for each pass. A job of very many
/// passes runs them side by side.
constexpr double gpu_latency_to_build = 1e-3;
constexpr double gpu_latency_of_pass = 50e-6;
constexpr double most_passes_in_turn = 200;

double seconds_for(const Workload& work, const Costs& costs, bool must_build) {
  const io::GraphSize& size = work.size;
  // A directed graph is sorted a second time, for its incoming arcs.
  const double sorts = (size.is_sorted ? 0 : 1) + (size.directed ? 0.5 : 0);
  const double building = must_build ? costs.load + sorts * costs.sort : 0;
  return static_cast<double>(size.arcs + size.vertices) * (building + work.passes * costs.pass);
}

}  // namespace

bool is_worth_a_gpu(const Workload& work, int threads) {
  const bool is_there = work.built == Workload::Stage::on_both;
  const double on_cpu = seconds_for(work, of_one_thread, work.built == Workload::Stage::nowhere) /
                        std::pow(threads, 0.8);
  const double on_gpu = (is_there ? 0 : seconds_to_start_gpu() + gpu_latency_to_build) +
                        std::min(work.passes, most_passes_in_turn) * gpu_latency_of_pass +
                        seconds_for(work, of_gpu, !is_there);
  return YOKE_HAS_CUDA != 0 && on_gpu < on_cpu;
}

bool fits_on(const io::GraphSize& size, const Device& device) {
  const Offset lists = size.arcs * (size.weighted ? 12 : 4) + Offset{8} * size.vertices;
  return lists * (size.directed ? 2 : 1) + Offset{32} * size.vertices <=
         device.memory().available();
}

io::GraphSize guess_size(const std::filesystem::path& file) {
  std::error_code unknown;
  const Offset bytes = std::filesystem::file_size(file, unknown);
  if (unknown) return {};
  // Too few is the safer guess: CUDA then starts later, but never for nothing.
  const bool is_npz = file.extension() == ".npz";
  const Offset arcs = bytes / (is_npz ? 12 : 24);
  return {.vertices = static_cast<Index>(std::min<Offset>(arcs / 256, max_dimension)),
          .arcs = arcs,
          .directed = false,
          .is_sorted = is_npz};
}

DeviceChooser::DeviceChooser(const Device& cpu, const Workload& guess) : chosen_(cpu) {
  if (is_worth_a_gpu(guess, cpu.threads())) {
    starting_ = std::async(std::launch::async, Device::best, cpu.threads());
  }
}

const Device& DeviceChooser::choose(const Workload& work) {
  if (!starting_.valid() && !is_worth_a_gpu(work, chosen_.threads())) return chosen_;
  const Device best = starting_.valid() ? starting_.get() : Device::best(chosen_.threads());
  if (best.is_cuda() && is_worth_a_gpu(work, chosen_.threads()) && fits_on(work.size, best)) {
    chosen_ = best;
  }
  return chosen_;
}

}  // namespace yoke::graph
