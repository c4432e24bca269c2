#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/group.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

/// A graph's ids, of which each MPI rank may hold only a block. A lookup then asks the other ranks,
/// so all must make the same calls in the same order.
///
/// ```
/// GraphShare share = read_graph_share("follows.csv", ranks, {}, IdPlacement::divided);
/// const DistributedIds ids(std::move(share.file.ids), share.id_starts, ranks);
/// const std::optional<Index> ada = ids.find("ada");
/// ```
class DistributedIds {
 public:
  /// Rank r holds the ids of the vertices from `starts[r]` up to `starts[r + 1]`. Without starts,
  /// `own` is all the ids.
  DistributedIds(VertexIds own, std::vector<Index> starts, Group group);

  [[nodiscard]] Index size() const { return starts_.empty() ? own_.size() : starts_.back(); }
  [[nodiscard]] const VertexIds& own() const { return own_; }
  [[nodiscard]] std::span<const Index> starts() const { return starts_; }
  [[nodiscard]] const Group& group() const { return group_; }

  /// As VertexIds has them. All ranks give the same id or vertex.
  [[nodiscard]] std::optional<Index> find(std::string_view id) const;
  [[nodiscard]] std::string text(Index vertex) const;
  /// The ids of some vertices, in any order. Each rank may give a list of its own.
  [[nodiscard]] std::vector<std::string> texts(std::span<const Index> vertices) const;

  /// Calls `use` with all the ids, which every rank holds until it returns.
  void with_all(const std::function<void(const VertexIds&)>& use) const;

 private:
  VertexIds own_;
  std::vector<Index> starts_;
  Group group_;
};

}  // namespace yoke::io
