#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/halo/results.hpp>

namespace yoke::graph::detail {

using yoke::detail::PeerMessage;

namespace {

std::size_t total_vertices(std::span<const PartSize> sizes) {
  std::size_t total = 0;
  for (const PartSize& size : sizes) total += size.vertices;
  return total;
}

}  // namespace

std::vector<PeerMessage> ResultMover::first_parts_messages(std::byte* by_part,
                                                           std::size_t width) const {
  std::vector<PeerMessage> peer_messages;
  for (int peer = 0; link.rank() == 0 && peer < link.size(); ++peer) {
    peer_messages.push_back({peer, by_part, sizes[peer].vertices * width});
    by_part += peer_messages.back().bytes;
  }
  return peer_messages;
}

bool ResultMover::is_whole(std::size_t size) const {
  return link.all_gather(size).front() == total_vertices(sizes);
}

void ResultMover::require_own_share(const Device& device, std::size_t size) const {
  if (device == link.device() && size == part.owned) return;
  throw InputError(
      fmt::format("expected a result of this graph, with a value for each of its {} vertices; for "
                  "one that stayed on its parts, give the Shares",
                  total_vertices(sizes)));
}

const Buffer<Vertex>& ResultMover::ids_by_part() const {
  Buffer<Vertex>& kept = part.halo.ids_by_part;
  const bool is_first = link.rank() == 0;
  if (part.halo.owned_in_runs || !link.any(is_first && kept.empty())) return kept;
  Buffer<Vertex> ids(link.device(), is_first ? total_vertices(sizes) : 0);
  link.device().synchronize();
  const std::array ours{
      PeerMessage{0, const_cast<Vertex*>(part.halo.ids.data()), part.owned * sizeof(Vertex)}};
  link.send_receive(link.device(), ours,
                    first_parts_messages(reinterpret_cast<std::byte*>(ids.data()), sizeof(Vertex)));
  kept = std::move(ids);
  return kept;
}

void ResultMover::assemble(const void* owned, std::size_t width, void* whole) const {
  const Buffer<Vertex>& ids = ids_by_part();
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
  const Buffer<Vertex>& ids = ids_by_part();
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
