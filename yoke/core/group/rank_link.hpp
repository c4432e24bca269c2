#pragma once

#include <cstddef>
#include <span>

#include <yoke/core/group/link.hpp>
#include <yoke/core/group/world.hpp>

namespace yoke::detail {

/// The link between MPI ranks. MPI need not know of CUDA: a GPU's messages pass through the host.
class RankLink final : public MeteredLink {
 public:
  RankLink(const RankContext& rank_context, World& world)
      : MeteredLink(rank_context), world_(&world) {}

 private:
  void exchange_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) override;
  void move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                     const AcceptOffers& meet) override;
  void move_through_host(std::span<const PeerMessage> outgoing, const AcceptOffers& meet);

  World* world_;
};

}  // namespace yoke::detail
