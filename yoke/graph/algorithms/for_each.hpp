#pragma once

#include <yoke/graph/engine.hpp>

/// Plain work on the arrays of one part, which needs no step of the engine's.
namespace yoke::graph::detail {

/// Calls `body(i)` for each i below `count`, in parallel.
template <class Processor, class Body>
void for_each_below(BasicEngine<Processor>& engine, Offset count, Body body) {
  Processor::for_each(engine.device(), count, body);
}

/// The first place from `first` to `last` whose value is at least `wanted`. The values ascend.
template <class T>
YOKE_FN Offset first_at_least(const T* values, Offset first, Offset last, T wanted) {
  while (first < last) {
    const Offset middle = first + (last - first) / 2;
    if (values[middle] < wanted) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// The arc from `v` to `neighbour`, or else the one that it would come before.
YOKE_FN inline Offset arc_place(const Adjacency& lists, Vertex v, Vertex neighbour) {
  return first_at_least(lists.neighbours, lists.offsets[v], lists.offsets[v + 1], neighbour);
}

}  // namespace yoke::graph::detail
