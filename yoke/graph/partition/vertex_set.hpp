#pragma once

#include <optional>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/selection.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::graph::detail {

/// The distinct vertices in some lists on the host, each of which knows its place among them. The
/// set takes memory in proportion to the lists, however many vertices the graph has.
class VertexSet {
 public:
  VertexSet(const std::vector<std::span<const Vertex>>& lists, Vertex vertices, const Device& host);

  /// In ascending order.
  [[nodiscard]] std::span<Vertex> members() { return members_.span(); }

  /// Replaces each of some members by its place.
  void find_places(std::span<Vertex> list) const;

 private:
  Buffer<Vertex> members_;
  /// Two bits for each of the graph's vertices, which is far quicker than a search. It is there
  /// only if it is smaller than the lists.
  std::optional<yoke::detail::Selection> bitmap_;
};

}  // namespace yoke::graph::detail
