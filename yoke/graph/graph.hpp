#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/core/group.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/core/row_block.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::io {
struct Arcs;
}

namespace yoke::graph {

namespace detail {
struct OpenWeights;
struct Storage;
}  // namespace detail

enum class Partitioner : std::uint8_t {
  block,   ///< Runs of vertices, with about the same number of vertices and arcs together.
  random,  ///< By a hash of the vertex.
  metis,   ///< Few arcs between parts. The first part holds the whole graph while it chooses.
};

/// A partitioner of your own: the part that owns a vertex. Many threads call it at once, and every
/// rank must give the same answers.
using OwnerOf = std::function<int(Vertex)>;

struct GraphOptions {
  /// If not, the matrix must hold every edge in both directions, with one weight.
  bool directed = true;
  /// For a graph on the CPU alone: short for Group::of_parts.
  int parts = 1;
  std::variant<Partitioner, OwnerOf> partitioner = Partitioner::block;
  /// Called while METIS partitions the graph, which can take minutes.
  ProgressCallback progress;
};

/// What one part holds.
struct PartSize {
  Vertex vertices = 0;
  Vertex ghosts = 0;    ///< Copies of its vertices' neighbours in other parts.
  Offset arcs = 0;      ///< Those that leave its vertices,
  Offset cut_arcs = 0;  ///< and those of them that end in another part.
};

/// A graph that is resident on a device, or in parts on a group of them, where its algorithms run.
/// It never changes, and its copies share one set of arrays.
///
/// ```
/// io::GraphFile file = io::read_graph("roads.gr", device.host());
/// const Graph graph(std::move(file.arcs), device, {.directed = file.directed});
/// ```
class Graph {
 public:
  /// Entry (i, j) of `arcs`, a square matrix, is the arc from i to j, and its value is the weight.
  /// It may be on any device. A graph in one part is checked and completed on its own device, and
  /// one in several is split on the host. A Device is a group of one. Under MPI, every rank gives
  /// the same matrix. Throws InputError if the matrix is malformed or a weight is not finite.
  Graph(Csr<double> arcs, const Group& group, const GraphOptions& options = {});
  /// The same for the arcs of a file or of a list of edges, whose weights may depend on their use.
  Graph(io::Arcs&& arcs, const Group& group, const GraphOptions& options = {});
  /// For MPI ranks that each hold only their own rows of the matrix.
  Graph(RowBlock<double> arcs, const Group& ranks, const GraphOptions& options = {});

  [[nodiscard]] Vertex vertices() const;
  /// An undirected edge is two arcs, unless it is a loop.
  [[nodiscard]] Offset arcs() const;
  [[nodiscard]] bool directed() const;
  /// Without weights, every arc weighs 1.
  [[nodiscard]] bool weighted() const;
  [[nodiscard]] int parts() const;
  [[nodiscard]] const std::vector<PartSize>& part_sizes() const;
  [[nodiscard]] const Group& group() const;
  /// That of this process's first part. Results are on the first part's device, and under MPI the
  /// other ranks' arrays of results are empty.
  [[nodiscard]] const Device& device() const;
  /// The first of the vertices with the most outgoing arcs; no_vertex if there are no vertices.
  [[nodiscard]] Vertex busiest_vertex() const;

  /// The graph for an algorithm that takes weights as lengths, where a repeated edge has the least.
  /// Throws InputError if the input left it unclear what the weights are.
  [[nodiscard]] const Graph& with_lengths() const;
  /// The same for one that takes them as amounts, where a repeated edge has their sum. If edges
  /// were repeated, the first call builds a second graph on the same devices, which this one keeps.
  [[nodiscard]] const Graph& with_strengths() const;
  /// What both of those throw; empty if it is clear what the weights are.
  [[nodiscard]] std::string weight_error() const;
  /// Whether edges were repeated and no rule was given for them, so that the two may differ.
  [[nodiscard]] bool has_open_repeats() const;

  /// Not part of the public interface.
  explicit Graph(std::shared_ptr<const detail::Storage> storage) : storage_(std::move(storage)) {}
  [[nodiscard]] const detail::Storage& storage() const { return *storage_; }

 private:
  std::shared_ptr<const detail::Storage> storage_;
  std::shared_ptr<detail::OpenWeights> open_weights_;
};

}  // namespace yoke::graph
