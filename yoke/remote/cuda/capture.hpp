#pragma once

#include <cstdint>
#include <unordered_map>

#include <yoke/remote/cuda/context.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {

/// Streams and events of Yoke's own, whose work goes into a graph and does not run. They stand in
/// for the program's, which may be busy or gone by the time that a graph is built.
class Capture {
 public:
  /// `origin` is the id of the stream on which the capture begins.
  explicit Capture(const PrimaryContext& context, Id origin = 0);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  [[nodiscard]] CUstream origin() const { return origin_; }
  // These create the stand-in when it is first needed.
  CUstream stream(Id id);
  CUevent event(Id id);
  /// The graph lasts as long as this.
  CUgraph end();

 private:
  const PrimaryContext& cuda_;
  std::unordered_map<Id, CUstream> streams_;
  std::unordered_map<Id, CUevent> events_;
  CUstream origin_;
  bool has_ended_ = false;
  CUgraph graph_ = nullptr;
};

class ExecutableGraph {
 public:
  ExecutableGraph(const PrimaryContext& context, CUgraph graph, std::uint64_t flags);
  ExecutableGraph(const ExecutableGraph&) = delete;
  ExecutableGraph& operator=(const ExecutableGraph&) = delete;
  ~ExecutableGraph() { cuda_->destroy_executable(handle_); }

  void launch(CUstream stream) const { check(cuda_->launch_graph(handle_, stream)); }

 private:
  const PrimaryContext& cuda_;
  CUgraphExec handle_ = nullptr;
};

}  // namespace yoke::remote::detail
