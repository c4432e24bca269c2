#pragma once

#include <yoke/graph/graph.hpp>

#include "context.hpp"

namespace yoke::python {

struct ResidentGraph {
  ExecutionContext* context;
  graph::Graph graph;
};

void bind_transforms(nb::module_& module, nb::class_<ResidentGraph>& graph_class);

}  // namespace yoke::python
