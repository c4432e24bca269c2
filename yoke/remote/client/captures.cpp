#include <driver_types.h>

#include <yoke/remote/client/captures.hpp>

namespace yoke::remote::detail {

void Captures::begin(Id stream, Id graph) {
  if (stream == 0) throw CallError(cudaErrorStreamCaptureUnsupported);
  if (!streams_.emplace(stream, graph).second) throw CallError(cudaErrorIllegalState);
  graphs_[graph].origin = stream;
}

Id Captures::end(Id stream) {
  const Id graph = graph_of(stream);
  if (graph == 0) throw CallError(cudaErrorIllegalState);
  if (recording(graph).origin != stream) throw CallError(cudaErrorStreamCaptureUnmatched);
  const auto is_its = [graph](const auto& entry) { return entry.second == graph; };
  std::erase_if(streams_, is_its);
  std::erase_if(events_, is_its);
  recording(graph).has_ended = true;
  if (!recording(graph).is_invalid) return graph;
  graphs_.erase(graph);
  throw CallError(cudaErrorStreamCaptureInvalidated);
}

Id Captures::graph_of(Id stream) const {
  return streams_.contains(stream) ? streams_.at(stream) : 0;
}

Id Captures::graph_of_event(Id event) const {
  return events_.contains(event) ? events_.at(event) : 0;
}

void Captures::destroy(Id graph) {
  if (!recording(graph).has_ended) throw CallError(cudaErrorIllegalState);
  graphs_.erase(graph);
}

void Captures::forbid(Id stream) {
  const Id graph = graph_of(stream);
  if (graph == 0) return;
  recording(graph).is_invalid = true;
  throw CallError(cudaErrorStreamCaptureUnsupported);
}

void Captures::follow_event(const requests::RecordEvent& request) {
  events_.erase(request.event);
  if (const Id graph = graph_of(request.stream)) events_[request.event] = graph;
}

void Captures::follow_event(const requests::StreamWaitEvent& request) {
  const Id own = graph_of(request.stream);
  const Id awaited = graph_of_event(request.event);
  if (own == awaited) return;
  if (own == 0 && request.stream != 0) {
    streams_[request.stream] = awaited;
    return;
  }
  recording(own != 0 ? own : awaited).is_invalid = true;
  throw CallError(own == 0       ? cudaErrorStreamCaptureImplicit
                  : awaited == 0 ? cudaErrorStreamCaptureIsolation
                                 : cudaErrorStreamCaptureMerge);
}

void Captures::follow_event(const requests::Wait& request) {
  if (request.awaited.kind != Awaited::Kind::event) return;
  if (const Id graph = graph_of_event(request.awaited.id)) {
    recording(graph).is_invalid = true;
    throw CallError(cudaErrorCapturedEvent);
  }
}

}  // namespace yoke::remote::detail
