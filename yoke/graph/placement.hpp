#pragma once

#include <cstdint>
#include <filesystem>
#include <future>

#include <yoke/core/device.hpp>
#include <yoke/io/graph_file.hpp>

/// Choosing between the CPU and a GPU by the size of a job. Starting CUDA takes longer than a small
/// job does.
namespace yoke::graph {

struct Workload {
  /// Where the graph has been built already.
  enum class Stage : std::uint8_t { nowhere, on_host, on_both };

  io::GraphSize size;
  /// How often the job goes over the whole graph: about 1 for a search, and 50 for PageRank.
  double passes = 0;
  Stage built = Stage::nowhere;
};

/// What to assume of a graph that is kept for calls yet unknown.
inline constexpr double typical_passes = 50;

/// Whether a GPU would be done sooner than so many CPU threads, counting the time to start it and
/// to copy the graph there. This is an estimate, and makes no call to CUDA.
bool is_worth_a_gpu(const Workload& work, int threads);

/// Whether the graph, with a few arrays for an algorithm, fits in what is left of a device's
/// memory.
bool fits_on(const io::GraphSize& size, const Device& device);

/// A rough size for the graph in a file, from the file's length alone. It is empty for a pipe.
io::GraphSize guess_size(const std::filesystem::path& file);

/// The device for a job whose graph is still to be read. If the file is large, CUDA starts
/// meanwhile.
///
/// ```
/// DeviceChooser chooser(cpu, {guess_size(path), passes});
/// io::GraphFile file = io::read_graph(path, cpu, {}, [&](const io::GraphSize& size) {
///   return chooser.choose({size, passes});
/// });
/// const Graph graph(std::move(file.arcs), chooser.chosen(), {.directed = file.directed});
/// ```
class DeviceChooser {
 public:
  DeviceChooser(const Device& cpu, const Workload& guess);

  /// The first GPU, if there is one that is worth using and holds the graph; or else the CPU.
  const Device& choose(const Workload& work);
  [[nodiscard]] const Device& chosen() const { return chosen_; }

 private:
  Device chosen_;
  std::future<Device> starting_;
};

}  // namespace yoke::graph
