#pragma once

#include <memory>

#include <yoke/core/csr.hpp>
#include <yoke/core/device.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::graph {

namespace detail {
struct Storage;
}

struct GraphOptions {
  /// If not, the matrix must hold every edge in both directions, with one weight.
  bool directed = true;
  /// How many parts the vertices are split into, in blocks. More than one needs the CPU.
  int parts = 1;
};

/// A graph that is resident on a device, where its algorithms run. It never changes, and its
/// copies share one set of arrays.
class Graph {
 public:
  /// Entry (i, j) of `arcs`, a square matrix on the CPU, is the arc from i to j, and its value is
  /// the weight. Throws InputError if the matrix is malformed or a weight is not finite.
  Graph(Csr<double> arcs, const Device& device, const GraphOptions& options = {});

  [[nodiscard]] Vertex vertices() const;
  /// An undirected edge is two arcs, unless it is a loop.
  [[nodiscard]] Offset arcs() const;
  [[nodiscard]] bool directed() const;
  /// Without weights, every arc weighs 1.
  [[nodiscard]] bool weighted() const;
  [[nodiscard]] int parts() const;
  [[nodiscard]] const Device& device() const;
  /// The first of the vertices with the most outgoing arcs; no_vertex if there are no vertices.
  [[nodiscard]] Vertex busiest_vertex() const;

  /// Not part of the public interface.
  [[nodiscard]] const detail::Storage& storage() const { return *storage_; }

 private:
  std::shared_ptr<const detail::Storage> storage_;
};

}  // namespace yoke::graph
