#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io::detail {

/// A graph's ids as one of several parts sees them. Part p holds those of the vertices from
/// `starts[p]` up to `starts[p + 1]`, and all parts make each call together. If there are no
/// starts, every part holds all the ids, and no call asks the others.
struct SharedIds {
  const VertexIds& own;
  std::span<const Index> starts;
  yoke::detail::Communicator& link;

  [[nodiscard]] Index size() const { return starts.empty() ? own.size() : starts.back(); }
  /// The vertex of the first id in `own`.
  [[nodiscard]] Index first_own() const { return starts.empty() ? 0 : starts[link.rank()]; }

  /// As VertexIds has them. All parts give the same id or vertex.
  [[nodiscard]] std::optional<Index> find(std::string_view id) const;
  [[nodiscard]] std::string text(Index vertex) const;
  /// The first id, if they are integers that follow it one by one.
  [[nodiscard]] std::optional<std::uint64_t> start_of_range() const;

  /// The ids of some vertices, which ascend. Each part gives a list of its own.
  [[nodiscard]] VertexIds subset(std::span<const Index> vertices) const;
  /// All the ids, in every part. There must be starts.
  [[nodiscard]] VertexIds gather() const;
};

}  // namespace yoke::io::detail
