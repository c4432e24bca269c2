#include <array>
#include <vector>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/halo/results.hpp>

namespace yoke::graph::detail {

using yoke::detail::PeerMessage;

std::vector<PeerMessage> ResultMover::first_parts_messages(std::byte* by_part,
                                                           std::size_t width) const {
  std::vector<PeerMessage> peer_messages;
  for (int peer = 0; link.rank() == 0 && peer < link.size(); ++peer) {
    peer_messages.push_back({peer, by_part, sizes[peer].vertices * width});
    by_part += peer_messages.back().bytes;
  }
  return peer_messages;
}

void ResultMover::assemble(const void* owned, std::size_t width, void* whole) const {
  const Buffer<Vertex>& ids = part.halo.ids_by_part;
  auto* const result = static_cast<std::byte*>(whole);
  Buffer<std::byte> by_part(link.device(), ids.size() * width);
  link.device().synchronize();
  const std::array ours{PeerMessage{0, const_cast<void*>(owned), part.owned * width}};
  link.send_receive(link.device(), ours,
                    first_parts_messages(ids.empty() ? result : by_part.data(), width));
  run_halo_kernel(link.device(), ids.size(),
                  Reorder{ids.data(), by_part.data(), result, width, true});
}

void ResultMover::scatter(const void* whole, std::size_t width, void* owned) const {
  const Buffer<Vertex>& ids = part.halo.ids_by_part;
  auto* const given = static_cast<std::byte*>(const_cast<void*>(whole));
  Buffer<std::byte> by_part(link.device(), ids.size() * width);
  run_halo_kernel(link.device(), ids.size(),
                  Reorder{ids.data(), given, by_part.data(), width, false});
  link.device().synchronize();
  const std::array ours{PeerMessage{0, owned, part.owned * width}};
  link.send_receive(link.device(),
                    first_parts_messages(ids.empty() ? given : by_part.data(), width), ours);
}

}  // namespace yoke::graph::detail
