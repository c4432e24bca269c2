#pragma once

#include <yoke/remote/cuda/capture.hpp>
#include <yoke/remote/requests/blas.hpp>
#include <yoke/remote/requests/kernels.hpp>
#include <yoke/remote/requests/libraries.hpp>
#include <yoke/remote/requests/memory.hpp>
#include <yoke/remote/requests/streams.hpp>

namespace yoke::remote::detail::requests {

/// The requests that a graph may hold.
inline constexpr RequestList<LaunchKernel, Memset, CopyOnDevice, RecordEvent, StreamWaitEvent,
                             PostBlas, PostLibrary, ExecuteDnnPlan, ExecuteFftPlan>
    capturable;

struct DestroyGraph {
  static constexpr std::uint32_t number = 48;
  Id graph = 0;

  auto fields() { return std::tie(graph); }
  void execute(LocalGpu& gpu) const { gpu.objects<ExecutableGraph>().erase(graph); }
};

/// Runs the requests that the client has recorded within a real capture, and instantiates the
/// result.
struct CreateGraph {
  static constexpr std::uint32_t number = 49;
  Id graph = 0;
  Id origin = 0;  ///< The stream on which the capture began.
  std::uint64_t flags = 0;
  std::vector<RecordedCall> calls;

  auto fields() { return std::tie(graph, origin, flags, calls); }
  void execute(LocalGpu& gpu) const {
    require_new(gpu.objects<ExecutableGraph>(), graph);
    Capture capture(gpu.context(), origin);
    gpu.within(capture, [&] {
      Execute execute{gpu};
      Bytes no_result;
      for (const RecordedCall& call : calls) {
        find_dispatch<Execute>(capturable, call.number).perform(execute, call.arguments, no_result);
      }
    });
    gpu.objects<ExecutableGraph>().try_emplace(graph, gpu.context(), capture.end(), flags);
  }
  [[nodiscard]] ReplayKey replay() const { return {graph}; }
  [[nodiscard]] DestroyGraph undo() const { return {graph}; }
};

struct LaunchGraph {
  static constexpr std::uint32_t number = 50;
  Id stream = 0;
  Id graph = 0;

  auto fields() { return std::tie(stream, graph); }
  void execute(LocalGpu& gpu) const {
    find(gpu.objects<ExecutableGraph>(), graph).launch(gpu.stream(stream));
  }
};

inline constexpr RequestList<DestroyGraph, CreateGraph, LaunchGraph> graph_requests;

}  // namespace yoke::remote::detail::requests
