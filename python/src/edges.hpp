#pragma once

#include <nanobind/ndarray.h>

#include <yoke/core/csr.hpp>
#include <yoke/io/edge_arrays.hpp>

#include "context.hpp"

namespace yoke::python {

/// Another library's numbers, of any type and stride, in host memory or on a context's first GPU.
using AnyVector = nb::ndarray<nb::ro, nb::ndim<1>>;

io::Numbers numbers_of(const AnyVector& vector, const ExecutionContext& context);

/// Where a context's graphs are built.
inline Device builder_of(const ExecutionContext& context) {
  return context.device().is_cuda() ? context.device() : context.group().host();
}

/// Edges between numbered vertices, on their way to a graph.
struct EdgeList {
  ExecutionContext* context;
  Coo edges;
};

}  // namespace yoke::python
