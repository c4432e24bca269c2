#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <yoke/core/communicator.hpp>
#include <yoke/graph/engine.hpp>
#include <yoke/graph/operators/cpu/loop.hpp>

#ifdef __CUDACC__
#include <yoke/graph/operators/cuda/loop.cuh>
#endif

/// The one header that a program with its own algorithm needs.
namespace yoke::graph {

namespace detail {

template <bool WithCuda, class Algorithm>
auto dispatch(const Graph& graph, Algorithm& algorithm, const RunOptions& options) {
  using Result = std::invoke_result_t<Algorithm&, CpuEngine&>;
  if (graph.device().is_cuda()) {
    if constexpr (WithCuda) {
      CudaEngine engine(graph, options);
      return algorithm(engine);
    } else {
      throw DeviceError("this algorithm has no GPU code; compile it with nvcc, or use the CPU");
    }
  }
  if (graph.parts() == 1) {
    CpuEngine engine(graph, options);
    return algorithm(engine);
  }
  std::optional<std::conditional_t<std::is_void_v<Result>, None, Result>> first;
  yoke::detail::run_ranks(graph.parts(), [&](yoke::detail::Communicator& link) {
    CpuEngine engine(graph, options, &link);
    if constexpr (std::is_void_v<Result>) {
      algorithm(engine);
    } else {
      Result result = algorithm(engine);
      if (link.rank() == 0) first.emplace(std::move(result));
    }
  });
  if constexpr (!std::is_void_v<Result>) return std::move(first).value();
}

}  // namespace detail

// The two meanings of `run` must not share a symbol.
#ifdef __CUDACC__
inline namespace with_nvcc {
inline constexpr bool compiles_gpu_code = true;
#else
inline namespace without_nvcc {
inline constexpr bool compiles_gpu_code = false;
#endif

/// Returns `algorithm(engine)`, for the engine of the graph's device. If the graph is in parts, it
/// is called for all at once, on a thread each, and the first part's result is returned.
///
/// A graph on a GPU needs the calling file to be compiled by nvcc.
template <class Algorithm>
auto run(const Graph& graph, Algorithm algorithm, const RunOptions& options = {}) {
  return detail::dispatch<compiles_gpu_code>(graph, algorithm, options);
}

}  // inline namespace

/// As `run`, for an algorithm whose instance for CudaEngine is declared `extern template` and
/// compiled in another file. That leaves the CPU's code to the host compiler, which inlines the
/// lambdas; nvcc calls them through a pointer.
template <class Algorithm>
auto run_linked(const Graph& graph, Algorithm algorithm, const RunOptions& options = {}) {
  return detail::dispatch<YOKE_HAS_CUDA != 0>(graph, algorithm, options);
}

}  // namespace yoke::graph
