#pragma once

#include <cstddef>
#include <span>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Moves whole arrays between the parts and the first of them. All parts make each call together.
struct ResultMover {
  const Part& part;
  std::span<const PartSize> sizes;
  yoke::detail::Communicator& link;

  /// Puts every part's owned values, of `width` bytes each, in their places in the first's `whole`.
  void assemble(const void* owned, std::size_t width, void* whole) const;
  /// The other way round.
  void scatter(const void* whole, std::size_t width, void* owned) const;

  /// Whether the first part's array, of which each part gives its own size, is for the whole graph.
  [[nodiscard]] bool is_whole(std::size_t size) const;
  /// Throws InputError unless an array can be this part's share. The others need not call it.
  void require_own_share(const Device& device, std::size_t size) const;

 private:
  [[nodiscard]] const Buffer<Vertex>& ids_by_part() const;
  [[nodiscard]] std::vector<yoke::detail::PeerMessage> first_parts_messages(
      std::byte* by_part, std::size_t width) const;
};

}  // namespace yoke::graph::detail
