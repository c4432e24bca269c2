#pragma once

#include <yoke/remote/cuda/context.hpp>

namespace yoke::remote::detail {

/// A stream of Yoke's own whose work goes into a graph, and does not run.
class Capture {
 public:
  explicit Capture(const PrimaryContext& context) : cuda_(context) {
    check(cuda_->create_stream(&origin_, CU_STREAM_NON_BLOCKING, 0));
    // Other threads, and libraries that set themselves up, must be free to allocate meanwhile.
    const CUresult result = cuda_->begin_capture(origin_, CU_STREAM_CAPTURE_MODE_RELAXED);
    if (result != CUDA_SUCCESS) cuda_->destroy_stream(origin_);
    check(result);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    if (graph_ == nullptr) cuda_->end_capture(origin_, &graph_);
    if (graph_ != nullptr) cuda_->destroy_graph(graph_);
    cuda_->destroy_stream(origin_);
  }

  [[nodiscard]] CUstream origin() const { return origin_; }

 private:
  const PrimaryContext& cuda_;
  CUstream origin_ = nullptr;
  CUgraph graph_ = nullptr;
};

}  // namespace yoke::remote::detail
