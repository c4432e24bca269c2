#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include <yoke/remote/requests/graphs.hpp>

namespace yoke::remote::detail {

/// A device's stream captures, and the graphs that they have made. The client only records the
/// requests, so a device can move in the midst of a capture. Calls throw CallError.
class Captures {
 public:
  struct Recording {
    Id origin = 0;
    std::vector<RecordedCall> calls;
    std::size_t operations = 0;  ///< The calls that are not for events.
    bool is_invalid = false;
    bool has_ended = false;
  };

  void begin(Id stream, Id graph);
  /// Returns the graph's id.
  Id end(Id stream);
  /// The graph that a stream's work goes into; 0 if it is not being captured.
  [[nodiscard]] Id graph_of(Id stream) const;
  [[nodiscard]] Id graph_of_event(Id event) const;
  Recording& recording(Id graph) { return find(graphs_, graph); }
  void destroy(Id graph);
  /// If the stream is being captured, invalidates the capture and throws.
  void forbid(Id stream);

  /// Whether the request has gone into a graph. It throws for one that needs to, and cannot.
  template <class Request>
  bool take(const Request& request) {
    if (streams_.empty()) return false;
    const Id stream = stream_of_request(request);
    follow_event(request);
    if constexpr (decltype(requests::capturable)::contains<Request>) {
      const Id graph = graph_of(stream);
      if (graph == 0) return false;
      recording(graph).calls.push_back({Request::number, yoke::detail::serialize(request)});
      if constexpr (!requires { request.event; }) ++recording(graph).operations;
      return true;
    } else {
      forbid(stream);
      return false;
    }
  }

 private:
  template <class Request>
  static Id stream_of_request(const Request& request) {
    if constexpr (requires { request.stream; }) {
      return request.stream;
    } else if constexpr (std::is_same_v<Request, requests::LaunchKernel>) {
      return request.launch.stream;
    } else if constexpr (std::is_same_v<Request, requests::Wait>) {
      return request.awaited.kind == Awaited::Kind::stream ? request.awaited.id : 0;
    } else {
      return 0;
    }
  }

  /// A stream joins a capture by waiting for one of its events.
  void follow_event(const requests::RecordEvent& request);
  void follow_event(const requests::StreamWaitEvent& request);
  void follow_event(const requests::Wait& request);
  template <class Request>
  void follow_event(const Request& /*request*/) {}

  std::map<Id, Recording> graphs_;
  // The graphs of the captures that are under way.
  std::map<Id, Id> streams_;
  std::map<Id, Id> events_;
};

}  // namespace yoke::remote::detail
