#pragma once

#include <cstddef>
#include <span>

#include <yoke/core/group/link.hpp>
#include <yoke/core/group/world.hpp>

namespace yoke::detail {

/// The link between MPI ranks. MPI need not know of CUDA: a GPU's parcels pass through the host.
class RankLink final : public Link {
 public:
  RankLink(const Seat& seat, World& world) : Link(seat), world_(&world) {}

 private:
  void trade_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) override;
  void move_parcels(const Device& where, std::span<const Parcel> outgoing,
                    std::span<const Parcel> incoming) override;
  void move_through_host(std::span<const Parcel> outgoing, std::span<const Parcel> incoming);

  World* world_;
};

}  // namespace yoke::detail
