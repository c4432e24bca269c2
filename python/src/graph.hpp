#pragma once

#include <yoke/graph/graph.hpp>

#include "context.hpp"

namespace yoke::python {

struct ResidentGraph {
  ExecutionContext* context;
  graph::Graph graph;
};

}  // namespace yoke::python
