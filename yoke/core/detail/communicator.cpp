#include <algorithm>
#include <numeric>
#include <utility>

#include <yoke/core/detail/backend.hpp>
#include <yoke/core/detail/communicator.hpp>

namespace yoke::detail {

bool Communicator::offer(std::span<const std::byte> outgoing, std::span<std::byte> incoming,
                         const Device& where, std::span<const PeerMessage> messages,
                         const AcceptOffers& accept) {
  all_to_all(outgoing, incoming);
  const auto places = accept();
  if (places) send_receive(where, messages, *places);
  return places.has_value();
}

void Communicator::broadcast(Payload& payload) {
  std::vector<Payload> outgoing(size(), rank() == 0 ? payload : Payload());
  payload = std::move(all_to_all_v(outgoing).front());
}

std::vector<Payload> Communicator::gather(Payload payload) {
  std::vector<Payload> outgoing(size());
  outgoing.front() = std::move(payload);
  std::vector<Payload> all = all_to_all_v(outgoing);
  all.resize(rank() == 0 ? size() : 0);
  return all;
}

PrefixSum Communicator::exclusive_scan(Offset count) {
  const std::vector<Offset> counts = all_gather(count);
  return {std::reduce(counts.begin(), counts.begin() + rank()),
          std::reduce(counts.begin(), counts.end())};
}

void SelfCommunicator::all_to_all(std::span<const std::byte> outgoing,
                                  std::span<std::byte> incoming) {
  std::ranges::copy(outgoing, incoming.begin());
}

void SelfCommunicator::send_receive(const Device& where, std::span<const PeerMessage> outgoing,
                                    std::span<const PeerMessage> incoming) {
  for (std::size_t i = 0; i < incoming.size(); ++i) {
    if (incoming[i].bytes > 0)
      where.backend().copy(incoming[i].data, outgoing[i].data, incoming[i].bytes);
  }
}

}  // namespace yoke::detail
