#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/derived.hpp>
#include <yoke/graph/drain.hpp>
#include <yoke/graph/engine.hpp>
#include <yoke/graph/operators/cpu/loop.hpp>

#ifdef __CUDACC__
#include <yoke/graph/operators/cuda/loop.cuh>
#endif

/// The one header that a program with its own algorithm needs.
namespace yoke::graph {

namespace detail {

template <bool WithCuda, class Algorithm>
auto run_part(const Graph& graph, Algorithm& algorithm, const RunOptions& options,
              yoke::detail::Communicator* link) {
  if (graph.device().is_cuda()) {
    if constexpr (WithCuda) {
      CudaEngine engine(graph, options, link);
      return algorithm(engine);
    } else {
      throw DeviceError("this algorithm has no GPU code; compile it with nvcc, or use the CPU");
    }
  }
  CpuEngine engine(graph, options, link);
  return algorithm(engine);
}

template <bool WithCuda, class Algorithm>
auto dispatch(const Graph& graph, Algorithm& algorithm, const RunOptions& options) {
  using Result = std::invoke_result_t<Algorithm&, CpuEngine&>;
  if (graph.parts() == 1) {
    if (options.on_parts != nullptr) options.on_parts->keep(graph, typeid(Result), {});
    return run_part<WithCuda>(graph, algorithm, options, nullptr);
  }
  std::vector<std::shared_ptr<void>> others(graph.group().devices().size() - 1);
  std::optional<std::conditional_t<std::is_void_v<Result>, None, Result>> first;
  graph.group().run([&](yoke::detail::Communicator& link) {
    if constexpr (std::is_void_v<Result>) {
      run_part<WithCuda>(graph, algorithm, options, &link);
    } else {
      Result result = run_part<WithCuda>(graph, algorithm, options, &link);
      if (const int local = graph.group().local_index(link.rank()); local == 0) {
        first.emplace(std::move(result));
      } else if (options.on_parts != nullptr) {
        others[local - 1] = std::make_shared<Result>(std::move(result));
      }
    }
  });
  if constexpr (!std::is_void_v<Result>) {
    // Only now, as the algorithm may have read the results that these replace.
    if (options.on_parts != nullptr)
      options.on_parts->keep(graph, typeid(Result), std::move(others));
    return std::move(first).value();
  }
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
/// is called for all at once, on a thread or a rank each, and returns the result of the first part
/// in this process.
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
