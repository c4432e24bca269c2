// Stream capture, and the graphs that it makes. Graphs cannot be built or changed node by node.

#include <utility>

#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

/// The modes only forbid calls that would be unsafe for a real capture, and a recording has none.
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api_call([&](ClientJob& job) {
    require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
    const StreamHandle origin = stream_of(job, stream);
    job.host_queue().wait_for({origin});
    origin.device->note_capture();
    origin.device->use([&](DeviceContext& context) {
      context.require_stream(origin.id);
      context.captures().begin(origin.id, context.new_id());
    });
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return api_call([&](ClientJob& job) {
    out(pGraph) = nullptr;
    const StreamHandle origin = stream_of(job, stream);
    job.host_queue().wait_for({origin});
    const Id graph = origin.device->use(
        [&](DeviceContext& context) { return context.captures().end(origin.id); });
    *pGraph = to_program<cudaGraph_t>(HandleKind::graph, {origin.device, graph});
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api_call([&](ClientJob&) {
    require(static_cast<unsigned>(out(mode)) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, capture_mode);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus* captureStatus_out,
                                     unsigned long long* id_out, cudaGraph_t* graph_out,
                                     const cudaGraphNode_t** dependencies_out,
                                     const cudaGraphEdgeData** edgeData_out,
                                     size_t* numDependencies_out) {
  return api_call([&](ClientJob& job) {
    const StreamHandle asked = stream_of(job, stream);
    out(captureStatus_out) = cudaStreamCaptureStatusNone;
    if (!asked.device->is_capturing(asked.id)) return;
    if (dependencies_out != nullptr || edgeData_out != nullptr || numDependencies_out != nullptr) {
      refuse("cudaStreamGetCaptureInfo for a capture's nodes");
    }
    asked.device->use([&](DeviceContext& context) {
      const Id id = context.captures().graph_of(asked.id);
      *captureStatus_out = context.captures().recording(id).is_invalid
                               ? cudaStreamCaptureStatusInvalidated
                               : cudaStreamCaptureStatusActive;
      auto* const graph = to_program<cudaGraph_t>(HandleKind::graph, {asked.device, id});
      if (id_out != nullptr) *id_out = address_of(graph);
      if (graph_out != nullptr) *graph_out = graph;
    });
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return cudaStreamGetCaptureInfo(stream, pCaptureStatus, nullptr, nullptr, nullptr, nullptr,
                                  nullptr);
}

/// A call of a library counts as one node, however many kernels it launches.
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* numNodes) {
  return api_call([&](ClientJob& job) {
    if (nodes != nullptr) refuse("cudaGraphGetNodes for more than their count");
    const Handle own = from_program(job, HandleKind::graph, graph);
    out(numNodes) = own.device->use(
        [&](DeviceContext& context) { return context.captures().recording(own.id).operations; });
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api_call([&](ClientJob& job) {
    const Handle own = from_program(job, HandleKind::graph, graph);
    own.device->use([&](DeviceContext& context) { context.captures().destroy(own.id); });
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
  return api_call([&](ClientJob& job) {
    require(pGraphExec != nullptr);
    if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) refuse("a graph that kernels launch");
    const Handle own = from_program(job, HandleKind::graph, graph);
    const Id id = own.device->use([&](DeviceContext& context) {
      const Captures::Recording& recording = context.captures().recording(own.id);
      require(recording.has_ended, cudaErrorIllegalState);
      const Id made = context.new_id();
      context.run(requests::CreateGraph{made, recording.origin, flags, recording.calls});
      return made;
    });
    *pGraphExec = to_program<cudaGraphExec_t>(HandleKind::executable_graph, {own.device, id});
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(pGraphExec, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return api_call([&](ClientJob& job) {
    const Handle own = from_program(job, HandleKind::executable_graph, graphExec);
    const StreamHandle order = stream_of(job, stream, own.device);
    require(order.device == own.device, cudaErrorInvalidResourceHandle);
    refuse_in_capture(order, "cudaGraphLaunch");
    own.device->use([&](DeviceContext& context) {
      context.require_stream(order.id);
      require(context.resources().log.contains(own.id));
    });
    // The graph's id orders the tasks that use it, as an event's does.
    job.host_queue().submit({order, EventHandle{own}}, [=] {
      own.device->use(
          [&](DeviceContext& context) { context.run(requests::LaunchGraph{order.id, own.id}); });
    });
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return api_call([&](ClientJob& job) {
    const Handle own = from_program(job, HandleKind::executable_graph, graphExec);
    job.host_queue().submit({.event = EventHandle{own}}, [=] {
      own.device->use([&](DeviceContext& context) { context.destroy_object(own.id); });
    });
  });
}

}  // extern "C"

YOKE_PER_THREAD_VARIANT(cudaGraphLaunch, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamBeginCapture, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamEndCapture, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamGetCaptureInfo, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaStreamIsCapturing, _ptsz)

}  // namespace yoke::remote::detail
