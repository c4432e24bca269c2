#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <yoke/core/buffer.hpp>
#include <yoke/core/types.hpp>

namespace yoke::io {

/// A file's own names for the vertices 0, 1, 2, …, which are numbered in the order of their ids.
///
/// Ids are exact: integers of any size keep every digit, and `007` is not `7`. Two Unicode
/// spellings of the same letters are one id.
class VertexIds {
 public:
  enum class Order : std::uint8_t {
    numeric,  ///< Every id is a plain integer: digits, perhaps a minus, and no leading zero.
    bytewise,
  };

  static constexpr std::string_view left_prefix = "left:";
  static constexpr std::string_view right_prefix = "right:";

  VertexIds() = default;

  /// The ids `first`, `first + 1`, and so on.
  static VertexIds range(Index count, std::uint64_t first);

  /// Id v is the characters from `starts[v]` up to `starts[v + 1]`. Both buffers are on the CPU,
  /// and the ids must ascend in `order`.
  static VertexIds listed(Buffer<char> characters, Buffer<Offset> starts, Order order);

  /// The vertices of a bipartite graph: the `left` of these ids, each after "left:", and then the
  /// `right` ones after "right:". Both lists ascend.
  [[nodiscard]] VertexIds on_two_sides(std::span<const Index> left, std::span<const Index> right,
                                       const Device& host) const;
  /// The ids of some vertices, which ascend.
  [[nodiscard]] VertexIds subset(std::span<const Index> vertices, const Device& host) const;

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool are_integers() const { return order_ == Order::numeric && !left_size_; }

  /// The ids as numbers, if all are integers of 64 bits.
  [[nodiscard]] std::optional<Buffer<std::int64_t>> integers(const Device& host) const;

  /// The vertex whose id is spelled exactly so. Among integers, `12.0` finds 12 too.
  [[nodiscard]] std::optional<Index> find(std::string_view id) const;

  /// The id of a vertex. Throws InputError unless the vertex is below size().
  [[nodiscard]] std::string text(Index vertex) const;
  /// As text(), without a string of its own.
  void append_to(std::string& out, Index vertex) const;

 private:
  [[nodiscard]] std::string_view listed_id(Index vertex) const;
  [[nodiscard]] std::optional<Index> find_among(Index low, Index high, std::string_view id) const;
  [[nodiscard]] std::optional<Index> search(Index low, Index high, std::string_view id) const;

  Index size_ = 0;
  Order order_ = Order::numeric;
  std::uint64_t first_ = 0;
  std::optional<Index> left_size_;  ///< Only for a bipartite graph.
  Buffer<char> characters_;
  Buffer<Offset> starts_;  ///< Empty for a range.
};

}  // namespace yoke::io
