// What a graph gives back.

#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <nanobind/stl/optional.h>

#include <yoke/graph/transform.hpp>

#include "array.hpp"
#include "bindings.hpp"
#include "graph.hpp"

namespace yoke::python {
namespace {

/// Which of its weights a graph is asked for.
enum class WeightChoice : std::uint8_t { none, min, sum };

/// Returns `work(progress)`, which runs in the graph's context.
template <class Work>
auto run_on(const ResidentGraph& self, nb::handle on_progress, Work work) {
  std::optional<std::invoke_result_t<Work, const ProgressCallback&>> result;
  self.context->run(on_progress,
                    [&](const ProgressCallback& progress) { result.emplace(work(progress)); });
  return std::move(result).value();
}

const graph::Graph& with_weights(const graph::Graph& graph, WeightChoice weights) {
  if (weights == WeightChoice::min) return graph.with_lengths();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
  return weights == WeightChoice::none ? graph : graph.with_strengths();
}

nb::tuple as_tuple(const ResidentGraph& whole, graph::Subgraph part) {
  return nb::make_tuple(ResidentGraph{whole.context, std::move(part.graph)},
                        Array::of(*whole.context, std::move(part.vertices)));
}

nb::tuple subgraph_of(const ResidentGraph& self, nb::handle on_progress,
                      const HostVector<Index>& vertices) {
  return as_tuple(self, run_on(self, on_progress, [&](const ProgressCallback&) {
                    const std::span listed(vertices.data(), vertices.size());
                    return graph::subgraph(self.graph, {self.graph.device(), listed});
                  }));
}

nb::tuple largest_component_of(const ResidentGraph& self, nb::handle on_progress, bool strong) {
  return as_tuple(self, run_on(self, on_progress, [&](const ProgressCallback& progress) {
                    return graph::largest_component(self.graph, {strong, {.progress = progress}});
                  }));
}

template <graph::Graph (*transform)(const graph::Graph&)>
ResidentGraph transformed(const ResidentGraph& self, nb::handle on_progress) {
  return {self.context, run_on(self, on_progress,
                               [&](const ProgressCallback&) { return transform(self.graph); })};
}

/// Both contexts must be locked.
ResidentGraph copy_into(const ResidentGraph& self, ExecutionContext& context,
                        nb::handle on_progress) {
  const ResidentGraph there{&context, self.graph};
  return {&context, run_on(there, on_progress, [&](const ProgressCallback&) {
            return graph::copy_to(self.graph, context.group());
          })};
}

Array neighbors_of(const ResidentGraph& self, nb::handle on_progress, Index vertex, bool incoming) {
  return Array::of(*self.context, run_on(self, on_progress, [&](const ProgressCallback&) {
    return graph::neighbors(self.graph, vertex, incoming).move_to(self.context->group().host());
  }));
}

/// The offsets, the columns and the values, which may be the graph's own. With `ones`, a matrix
/// without weights has values all the same.
nb::tuple matrix_of(const ResidentGraph& self, nb::handle on_progress, WeightChoice weights,
                    bool ones) {
  struct Lent {
    graph::Graph graph;
    Csr<double> matrix;
  };
  const auto lent = run_on(self, on_progress, [&](const ProgressCallback&) {
    const graph::Graph& graph = with_weights(self.graph, weights);
    Csr<double> matrix = graph::adjacency_matrix(graph);
    if (weights == WeightChoice::none || matrix.values.empty()) {
      matrix.values = Buffer<double>(matrix.offsets.device(), ones ? matrix.entries() : 0, 1.0);
    }
    return std::make_shared<const Lent>(Lent{graph, std::move(matrix)});
  });
  const auto owner = std::make_shared<SharedMemory>(*self.context, lent);
  const auto share = [&](const auto& buffer) {
    Array array = Array::within(owner, buffer);
    array.on_gpu = lent->matrix.offsets.device().is_cuda();
    return array;
  };
  return nb::make_tuple(share(lent->matrix.offsets), share(lent->matrix.columns),
                        share(lent->matrix.values));
}

/// The sources, the targets, and the weights if there are any.
nb::tuple edges_of(const ResidentGraph& self, nb::handle on_progress, WeightChoice weights) {
  Coo edges = run_on(self, on_progress, [&](const ProgressCallback&) {
    Coo all = graph::edge_list(with_weights(self.graph, weights));
    if (weights == WeightChoice::none) all.values = {};
    return all;
  });
  return nb::make_tuple(Array::of(*self.context, std::move(edges.row_of)),
                        Array::of(*self.context, std::move(edges.column_of)),
                        Array::of(*self.context, std::move(edges.values)));
}

}  // namespace

void bind_transforms(nb::module_& module, nb::class_<ResidentGraph>& graph_class) {
  nb::enum_<WeightChoice>(module, "WeightChoice")
      .value("none", WeightChoice::none)
      .value("min", WeightChoice::min)
      .value("sum", WeightChoice::sum);
  graph_class.def("subgraph", subgraph_of, "on_progress"_a, "vertices"_a)
      .def("largest_component", largest_component_of, "on_progress"_a, "strong"_a)
      .def("reverse", transformed<graph::reverse>, "on_progress"_a)
      .def("to_undirected", transformed<graph::to_undirected>, "on_progress"_a)
      .def("copy_to", copy_into, "context"_a, "on_progress"_a)
      .def("neighbors", neighbors_of, "on_progress"_a, "vertex"_a, "incoming"_a)
      .def("matrix", matrix_of, "on_progress"_a, "weights"_a, "ones"_a)
      .def("edges", edges_of, "on_progress"_a, "weights"_a);
}

}  // namespace yoke::python
