#pragma once

#include <cstdint>

#include <yoke/core/csr.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// Graphs and arrays that are made from a graph, on its device.
///
/// A new graph has the same choices of weights as the old: see Graph::with_strengths. A graph in
/// parts is first joined on the host, and the new one is split into blocks. These calls throw
/// InputError for a graph that is spread over MPI ranks.
namespace yoke::graph {

struct Subgraph {
  Graph graph;
  /// Vertex v of `graph` is `vertices[v]` of the graph that it came from. They ascend.
  Buffer<Vertex> vertices;
};

/// Some vertices, with all the edges among them. The list may be on any device, in any order, and
/// have repeats. Throws InputError for a vertex that the graph lacks.
///
/// ```
/// const Subgraph team = subgraph(graph, Buffer<Vertex>(device, std::span(members)));
/// const Buffer<double> ranks = pagerank(team.graph).ranks;
/// ```
Subgraph subgraph(const Graph& graph, const Buffer<Vertex>& vertices);

/// The same for the vertices whose flag is not 0. There is a flag for each vertex.
Subgraph subgraph_where(const Graph& graph, const Buffer<std::uint8_t>& is_kept);

/// All the vertices, and the arcs whose flag is not 0. There is a flag for each entry of
/// `adjacency_matrix(graph)`. Both arcs of an undirected edge must have the same.
Graph edge_subgraph(const Graph& graph, const Buffer<std::uint8_t>& is_kept);

struct LargestComponentOptions {
  /// The largest set of vertices that can all reach each other, without ignoring directions.
  bool strong = false;
  RunOptions run;
};

/// The component with the most vertices. Of several, it is the one with the smallest vertex.
///
/// ```
/// const auto [core, vertices] = largest_component(graph);
/// const io::VertexIds ids = file.ids.subset(vertices.to_vector(), device.host());
/// ```
Subgraph largest_component(const Graph& graph, const LargestComponentOptions& options = {});

/// The graph with every arc turned round.
Graph reverse(const Graph& graph);

/// The graph in which every arc holds both ways. Two arcs between the same vertices become a
/// repeated edge, unless every arc has a reverse of the same weight.
Graph to_undirected(const Graph& graph);

/// The same graph on other devices, split as `options` say. It keeps its directions.
Graph copy_to(const Graph& graph, const Group& group, const GraphOptions& options = {});

/// The vertices that one has arcs to, or with `incoming`, arcs from. They ascend.
Buffer<Vertex> neighbors(const Graph& graph, Vertex vertex, bool incoming = false);

/// The matrix whose entry (i, j) is the arc from i to j. It has no values if the graph has no
/// weights. It borrows the arrays of a graph in one part, so do not change it, and keep the graph
/// for as long as you use it. For a graph in parts it is a copy on the host.
///
/// ```
/// const Csr<double> a = adjacency_matrix(graph);
/// const Csr<double> paths_of_two_arcs = spgemm::multiply(a, a).matrix;
/// ```
Csr<double> adjacency_matrix(const Graph& graph);

/// Each edge once, in the order of their sources and then their targets. An undirected edge has
/// the smaller vertex as its source.
Coo edge_list(const Graph& graph);

}  // namespace yoke::graph
