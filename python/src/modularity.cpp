#include <span>

#include <yoke/graph/communities.hpp>

#include "array.hpp"
#include "bindings.hpp"
#include "graph.hpp"

namespace yoke::python {

void bind_modularity(nb::module_& module) {
  const auto measure = [](const ResidentGraph& resident, nb::handle on_progress,
                          const HostVector<graph::Vertex>& labels, double resolution,
                          bool weighted) {
    double found = 0;
    resident.context->run(on_progress, [&](const ProgressCallback& progress) {
      const Buffer<graph::Vertex> copy(resident.graph.device().host(),
                                       std::span(labels.data(), labels.size()));
      found =
          graph::modularity(resident.graph, copy, {resolution, weighted, {.progress = progress}});
    });
    return found;
  };
  module.def("modularity", measure, "graph"_a, "on_progress"_a, "labels"_a, "resolution"_a,
             "weighted"_a);
}

}  // namespace yoke::python
