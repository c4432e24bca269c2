#include <yoke/remote/cuda/capture.hpp>

namespace yoke::remote::detail {

Capture::Capture(const PrimaryContext& context, Id origin)
    : cuda_(context), origin_(stream(origin)) {
  // Other threads, and libraries that set themselves up, must be free to allocate meanwhile.
  const CUresult result = cuda_->begin_capture(origin_, CU_STREAM_CAPTURE_MODE_RELAXED);
  if (result != CUDA_SUCCESS) cuda_->destroy_stream(origin_);
  check(result);
}

Capture::~Capture() {
  if (!has_ended_) cuda_->end_capture(origin_, &graph_);
  if (graph_ != nullptr) cuda_->destroy_graph(graph_);
  for (const auto& [id, event] : events_) cuda_->destroy_event(event);
  for (const auto& [id, stream] : streams_) cuda_->destroy_stream(stream);
}

CUstream Capture::stream(Id id) {
  if (const auto known = streams_.find(id); known != streams_.end()) return known->second;
  CUstream made = nullptr;
  check(cuda_->create_stream(&made, CU_STREAM_NON_BLOCKING, 0));
  return streams_[id] = made;
}

CUevent Capture::event(Id id) {
  if (const auto known = events_.find(id); known != events_.end()) return known->second;
  CUevent made = nullptr;
  cuda_.enter();
  check(YOKE_DRIVER(cuEventCreate)(&made, CU_EVENT_DISABLE_TIMING));
  return events_[id] = made;
}

CUgraph Capture::end() {
  has_ended_ = true;
  check(cuda_->end_capture(origin_, &graph_));
  return graph_;
}

ExecutableGraph::ExecutableGraph(const PrimaryContext& context, CUgraph graph, std::uint64_t flags)
    : cuda_(context) {
  check(cuda_->instantiate(&handle_, graph, flags));
}

}  // namespace yoke::remote::detail
