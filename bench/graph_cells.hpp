#pragma once

#include <cstdint>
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
  std::vector<std::uint64_t> triangles;
  std::vector<std::uint32_t> cores;
};

struct Workload {
  std::string name;
  graph::Graph graph;
  Answers answers;
};

Workload make_workload(const std::string& name, const Device& device);

struct Measurement {
  double milliseconds;  ///< The median, after one run to warm up.
  std::size_t peak_bytes;
};

/// Throws Error if the first or the last run's answer is wrong.
using Cell = Measurement(const Workload&, const graph::Tuning&);

Cell bfs_cell, user_bfs_cell, sssp_cell, betweenness_cell, pagerank_cell, components_cell,
    triangles_cell, kcore_cell;

}  // namespace yoke::bench
