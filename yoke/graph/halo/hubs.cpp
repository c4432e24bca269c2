#include <numeric>
#include <vector>

#include <yoke/graph/halo/hubs.hpp>
#include <yoke/graph/halo/kernels.hpp>

namespace yoke::graph::detail {
namespace {

std::size_t padded(std::size_t width) { return record_bytes(width) - record_bytes(0); }

std::size_t record_size_for(const Exchange& exchange) {
  std::size_t size = record_bytes(0);
  for (const auto& array : exchange.extreme_arrays()) size += padded(array->width);
  return size;
}

}  // namespace

HubBroadcast::HubBroadcast(const Part& part, const Replicas& replicas, Exchange& exchange)
    : part_(&part),
      replicas_(&replicas),
      exchange_(&exchange),
      totals_(exchange.link().device(), 1) {}

HubTotals HubBroadcast::pack(const Word* frontier) {
  const Device& device = exchange_->link().device();
  const Vertex first = replicas_->starts[exchange_->link().rank()];
  const Vertex end = replicas_->starts[exchange_->link().rank() + 1];
  const std::size_t record_size = record_size_for(*exchange_);
  make_room(device, outbox_, (end - first) * record_size);
  totals_.fill({});
  run_halo_kernel(device, (end - first + word_bits - 1) / word_bits,
                  ListHubs{replicas_->copies.data(), first, end, frontier, part_->out.view(),
                           lists(), totals_.data(), outbox_.data(), record_size});
  return totals_.get(0);
}

Offset HubBroadcast::deliver(std::span<const Offset> counts, Word* frontier) {
  yoke::detail::Communicator& link = exchange_->link();
  const Device& device = link.device();
  const Offset ours = counts[link.rank()];
  const Offset theirs = std::reduce(counts.begin(), counts.end()) - ours;
  if (ours + theirs == 0) return 0;

  const std::size_t record_size = record_size_for(*exchange_);
  const auto arrays = exchange_->extreme_arrays();
  HubValues values{replicas_->copies.data(), outbox_.data(), record_size, record_bytes(0)};
  const auto for_each_array = [&](auto body) {
    values.position = record_bytes(0);
    for (const auto& array : arrays) {
      values.data = array->data;
      values.width = array->width;
      body(*array);
      values.position += padded(array->width);
    }
  };
  for_each_array([&](SharedArray&) { run_halo_kernel(device, ours, PackHubs{values}); });
  make_room(device, inbox_, theirs * record_size);
  device.synchronize();

  std::vector<yoke::detail::PeerMessage> outgoing;
  std::vector<yoke::detail::PeerMessage> incoming;
  std::byte* next = inbox_.data();
  for (int peer = 0; peer < link.size(); ++peer) {
    if (peer == link.rank()) continue;
    outgoing.push_back({peer, outbox_.data(), ours * record_size});
    incoming.push_back({peer, next, counts[peer] * record_size});
    next += incoming.back().bytes;
  }
  link.send_receive(device, outgoing, incoming);

  values.records = inbox_.data();
  const auto unpack = [&](std::byte* agreed) {
    run_halo_kernel(device, theirs,
                    UnpackHubs{values, agreed, part_->halo.ghost_starts.front(), frontier});
  };
  for_each_array([&](SharedArray& array) { unpack(array.agreed.data()); });
  if (arrays.empty()) unpack(nullptr);
  return theirs;
}

}  // namespace yoke::graph::detail
