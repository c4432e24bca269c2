#pragma once

#include <yoke/core/detail/loops.hpp>
#include <yoke/graph/engine.hpp>

/// The loops over arrays that run on an engine's processor.
namespace yoke::graph::detail {

inline yoke::detail::CpuLoops loops_of(const CpuEngine& engine) {
  return {engine.device(), engine.device().threads()};
}
inline yoke::detail::GpuLoops loops_of(const CudaEngine& engine) {
  return yoke::detail::GpuLoops(engine.device());
}

}  // namespace yoke::graph::detail
