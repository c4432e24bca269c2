#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/graph/types.hpp>

/// Textbook algorithms on plain lists. They share no code with the engine.
namespace yoke::test::reference {

using graph::Depth;
using graph::Vertex;

struct Lists {
  std::vector<Offset> offsets;
  std::vector<Vertex> targets;
  std::vector<double> weights;  ///< Empty if all are 1.

  [[nodiscard]] Vertex size() const { return static_cast<Vertex>(offsets.size() - 1); }
  [[nodiscard]] std::span<const Vertex> operator[](Vertex v) const {
    return std::span(targets).subspan(offsets[v], offsets[v + 1] - offsets[v]);
  }
  /// The weight of the arc whose target is this very element of `targets`.
  [[nodiscard]] double weight(const Vertex& target) const {
    return weights.empty() ? 1 : weights[&target - targets.data()];
  }
  /// Null if there is no such arc.
  [[nodiscard]] const Vertex* find(Vertex from, Vertex to) const;
};

Lists lists_of(const Csr<double>& arcs);
Lists reversed(const Lists& graph);
/// Without directions, loops or weights.
Lists simple(const Lists& graph);

std::vector<Depth> depths(const Lists& graph, Vertex source);
std::vector<double> distances(const Lists& graph, Vertex source);
std::vector<double> widths(const Lists& graph, Vertex source);
std::vector<double> dependencies(const Lists& graph, Vertex source);
std::vector<Vertex> weak_components(const Lists& graph);
std::vector<Vertex> strong_components(const Lists& graph);

struct Walk {
  std::uint32_t iterations = 300;
  double damping = 0.85;
  bool weighted = false;
  std::vector<double> restart;  ///< Sums to 1; empty for uniform.
};
/// `in` is `out` reversed.
std::vector<double> ranks(const Lists& out, const Lists& in, const Walk& walk);

/// These two take a simple graph.
std::vector<std::uint64_t> triangles(const Lists& graph);
std::vector<std::uint32_t> cores(const Lists& graph);

std::vector<double> clustering(const Lists& graph);
std::vector<Vertex> labels(const Lists& graph, bool directed, std::uint32_t iterations);

/// With infinity for `unreached`.
std::vector<double> as_lengths(const std::vector<Depth>& depths);

/// Whether `parents` is a tree, rooted at `source`, of paths with exactly these lengths, where
/// every arc weighs 1 unless `weighted`. Infinity is unreached.
bool is_path_tree(const Lists& graph, Vertex source, std::span<const double> lengths,
                  std::span<const Vertex> parents, bool weighted);

/// The largest difference, relative to the expected value or to `floor` if that is larger. It is
/// infinite if the sizes differ or a value is NaN.
double worst_error(std::span<const double> found, std::span<const double> expected, double floor);

}  // namespace yoke::test::reference
