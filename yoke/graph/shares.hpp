#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <typeinfo>
#include <utility>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>

/// Results that stay on the parts of a graph, so that no device needs room for a whole one.
///
/// ```
/// PartResults parts;
/// const BfsResult result = bfs(graph, 0, {.run = {.on_parts = &parts}});
/// const Shares<Depth> depths = parts.shares(result, &BfsResult::depths);
/// for (int i = 0; i < depths.local_parts(); ++i) use(depths.vertices(i), depths.values(i));
/// ```
namespace yoke::graph {

/// The graph's numbers of the vertices that one of this process's parts owns. They ascend, are in
/// host memory, and are valid while the graph lives. The parts are counted from 0, as in
/// Group::devices.
[[nodiscard]] Buffer<Vertex> owned_vertices(const Graph& graph, int local_part);

namespace detail {

/// Shares as the code that moves them sees them, with their type reduced to a size.
struct UntypedShares {
  std::vector<const void*> values;
  std::size_t width;

  void gather(const Graph& graph, void* whole) const;
  void read(const Graph& graph, std::span<const Vertex> vertices, void* found) const;
};

void require_share(const Graph& graph, int local_part, std::size_t size);

}  // namespace detail

/// A value for each vertex, left on the part that owns it. It is a view of the buffers that it was
/// made from, and is valid while they live.
template <class T>
class Shares {
 public:
  /// From a buffer for each part in this process. Throws InputError unless each has a value for
  /// every vertex that its part owns.
  Shares(Graph graph, const std::vector<const Buffer<T>*>& buffers) : graph_(std::move(graph)) {
    const std::span<const Device> devices = graph_.group().devices();
    if (buffers.size() != devices.size()) throw InputError("expected a share for each local part");
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      detail::require_share(graph_, static_cast<int>(i), buffers[i]->size());
      values_.push_back(
          Buffer<T>::borrow(devices[i], const_cast<T*>(buffers[i]->data()), buffers[i]->size()));
    }
  }

  /// The graph whose parts hold the values.
  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// How many of its parts are in this process. Under MPI, that is 1.
  [[nodiscard]] int local_parts() const { return static_cast<int>(values_.size()); }
  /// One part's values, on its device.
  [[nodiscard]] const Buffer<T>& values(int local_part) const { return values_.at(local_part); }
  /// The vertex of each of those values, in host memory.
  [[nodiscard]] Buffer<Vertex> vertices(int local_part) const {
    return owned_vertices(graph_, local_part);
  }

  /// The whole array, on the first part's device. All ranks must call it, and the others get an
  /// empty buffer.
  [[nodiscard]] Buffer<T> gather() const {
    Buffer<T> whole(graph_.device(), graph_.group().is_first() ? graph_.vertices() : 0);
    untyped().gather(graph_, whole.data());
    return whole;
  }

  /// The values at some vertices. All ranks must call it with the same list, and all get them.
  [[nodiscard]] std::vector<T> at(std::span<const Vertex> vertices) const {
    std::vector<T> found(vertices.size());
    untyped().read(graph_, vertices, found.data());
    return found;
  }

 private:
  [[nodiscard]] detail::UntypedShares untyped() const {
    detail::UntypedShares all{{}, sizeof(T)};
    for (const Buffer<T>& share : values_) all.values.push_back(share.data());
    return all;
  }

  Graph graph_;
  std::vector<Buffer<T>> values_;
};

/// A call returns the result of the first part in this process. This keeps those of the others, for
/// the last call that had it as RunOptions::on_parts. Each function takes what that call returned.
class PartResults {
 public:
  /// One array of a result, in all the parts of this process.
  template <class Result, class T>
  [[nodiscard]] Shares<T> shares(const Result& first, Buffer<T> Result::* member) const {
    std::vector<const Buffer<T>*> buffers;
    for (const Result* result : all(first)) buffers.push_back(&(result->*member));
    return {graph(), buffers};
  }

  /// The same for an algorithm that returns just a buffer.
  template <class T>
  [[nodiscard]] Shares<T> shares(const Buffer<T>& first) const {
    return {graph(), all(first)};
  }

  /// The result of each part in this process.
  template <class Result>
  [[nodiscard]] std::vector<Result*> all(Result& first) const {
    if (!others_.empty() && *type_ != typeid(Result)) {
      throw InputError("this result is not from the call whose parts' results were kept");
    }
    std::vector<Result*> results{&first};
    for (const auto& other : others_) results.push_back(static_cast<Result*>(other.get()));
    return results;
  }

  /// The graph that the call ran on, which may be the `with_strengths` of the one that it was
  /// given.
  [[nodiscard]] const Graph& graph() const {
    if (!graph_) throw InputError("no call has left its results on the parts yet");
    return *graph_;
  }

  /// Not part of the public interface.
  void keep(const Graph& graph, const std::type_info& type,
            std::vector<std::shared_ptr<void>> others) {
    graph_ = graph;
    type_ = &type;
    others_ = std::move(others);
  }

 private:
  std::optional<Graph> graph_;
  const std::type_info* type_ = nullptr;
  std::vector<std::shared_ptr<void>> others_;
};

}  // namespace yoke::graph
