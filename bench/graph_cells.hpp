#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// What the graph benchmark runs: each algorithm, timed, with its answer checked.
namespace yoke::bench {

/// What the plain references find, from the busiest vertex.
struct Answers {
  std::vector<graph::Depth> depths;
  std::vector<double> distances;
  std::vector<double> dependencies;
  std::vector<double> ranks;
  std::vector<graph::Vertex> components;
  std::vector<graph::Vertex> strong_components;
  std::vector<std::uint64_t> triangles;
  std::vector<std::uint32_t> cores;
};

struct Workload {
  std::string name;
  graph::Graph graph;     ///< Undirected, and without loops.
  graph::Graph directed;  ///< For strong components.
  Answers answers;
};

/// A generated graph. Its directed form keeps each arc with a probability of one half.
Workload make_workload(const std::string& name, const Device& device);
/// A matrix, which is the directed form.
Workload read_workload(const std::filesystem::path& file, const Device& device);

struct Measurement {
  double milliseconds;  ///< The median, after one run to warm up.
  double first_milliseconds;
  std::size_t peak_bytes;
};

/// Throws Error if the first or the last run's answer is wrong.
using Cell = Measurement(const Workload&, const graph::Tuning&);

Cell bfs_cell, user_bfs_cell, sssp_cell, betweenness_cell, pagerank_cell, components_cell,
    strong_components_cell, triangles_cell, kcore_cell;

class GeometricMean {
 public:
  void add(double value) {
    logs_ += std::log(value);
    ++count_;
  }
  [[nodiscard]] double value() const { return std::exp(logs_ / count_); }

 private:
  double logs_ = 0;
  int count_ = 0;
};

/// A time to three digits, or to the millisecond if it has more.
std::string digits(double value);

}  // namespace yoke::bench
