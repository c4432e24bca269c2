#pragma once

#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "modules.hpp"
#include "streams.hpp"

namespace fake {

/// Objects that the caller knows by their addresses.
template <class T>
class Handles {
 public:
  template <class Handle>
  Handle add(const std::shared_ptr<T>& object) {
    const std::scoped_lock lock(mutex_);
    objects_[object.get()] = object;
    return reinterpret_cast<Handle>(object.get());
  }

  T& operator[](const void* handle) {
    const std::scoped_lock lock(mutex_);
    require(objects_.contains(handle), CUDA_ERROR_INVALID_HANDLE);
    return *objects_[handle];
  }

  void remove(const void* handle) {
    const std::scoped_lock lock(mutex_);
    require(objects_.erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE);
  }

 private:
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

/// The work that a capture has gathered, in an order in which it may run.
using Graph = std::vector<std::function<void()>>;

struct Event {
  bool is_timed = true;
  std::vector<Mark> recorded;       ///< None, or the last.
  std::shared_ptr<Graph> captured;  ///< The capture in which it was last recorded, if any.
};

class Context {
 public:
  explicit Context(CUdevice of) : device(of) {}

  Stream* stream(CUstream handle) const {
    if (handle == nullptr || handle == CU_STREAM_LEGACY) return streams.legacy();
    return reinterpret_cast<Stream*>(handle);
  }

  /// Adds work to a stream, or to the graph that captures it.
  void post(CUstream handle, std::function<void()> work) {
    if (const std::shared_ptr<Graph> graph = capture_of(handle))
      return graph->push_back(std::move(work));
    streams.post(stream(handle), std::move(work));
  }

  /// Null if the stream is not being captured.
  std::shared_ptr<Graph> capture_of(CUstream handle) {
    const std::scoped_lock lock(capturing_);
    return captures_.contains(handle) ? captures_[handle] : nullptr;
  }

  void join_capture(CUstream handle, const std::shared_ptr<Graph>& graph) {
    const std::scoped_lock lock(capturing_);
    captures_[handle] = graph;
  }

  std::shared_ptr<Graph> end_capture(CUstream handle) {
    std::shared_ptr<Graph> graph = capture_of(handle);
    require(graph != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    const std::scoped_lock lock(capturing_);
    std::erase_if(captures_, [&](const auto& entry) { return entry.second == graph; });
    return graph;
  }

  void check_health() {
    const CUresult fault = streams.fault();
    require(fault == CUDA_SUCCESS, fault);
  }

  void query(const std::vector<Mark>& marks) {
    require(streams.are_done(marks), CUDA_ERROR_NOT_READY);
    check_health();
  }

  /// Only now does what kernels have printed appear.
  void synchronize(const std::vector<Mark>& marks) {
    streams.wait(marks);
    const std::scoped_lock lock(printing_);
    if (!printed_.empty()) std::fputs(printed_.c_str(), stdout);
    printed_.clear();
    check_health();
  }

  void print(const std::string& text) {
    const std::scoped_lock lock(printing_);
    printed_ += text;
  }

  const CUdevice device;
  std::atomic<bool> is_destroyed = false;
  Streams streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Module> modules;
  Handles<Function> functions;
  std::map<CUlimit, std::size_t> limits{{CU_LIMIT_STACK_SIZE, 1 << 10},
                                        {CU_LIMIT_PRINTF_FIFO_SIZE, 1 << 20},
                                        {CU_LIMIT_MALLOC_HEAP_SIZE, 8 << 20}};

 private:
  std::mutex capturing_;
  std::map<CUstream, std::shared_ptr<Graph>> captures_;
  std::mutex printing_;
  std::string printed_;
};

}  // namespace fake
