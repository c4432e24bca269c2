#include <yoke/remote/client/remote_gpu.hpp>

namespace yoke::remote::detail {

RemoteGpu::RemoteGpu(const Place& server, const LeaseRequest& lease_request)
    : session_(server, lease_request),
      sender_(session_.connect(ChannelRole::calls), lease_request.traffic) {}

void RemoteGpu::upload(Address to, ByteView from) {
  move_piece({to, static_cast<std::uint32_t>(from.size()), PieceHead::Direction::upload}, from, {});
}

void RemoteGpu::download(Address from, std::span<std::byte> to, Reader reader) {
  const auto way = reader == Reader::program ? PieceHead::Direction::download
                                             : PieceHead::Direction::download_for_migration;
  move_piece({from, static_cast<std::uint32_t>(to.size()), way}, {}, to);
}

RemoteGpu::Lane& RemoteGpu::take_lane() {
  for (Lane& lane : lanes_) {
    if (lane.mutex.try_lock()) return lane;
  }
  Lane& lane = lanes_[next_lane_++ % lanes_.size()];
  lane.mutex.lock();
  return lane;
}

void RemoteGpu::move_piece(PieceHead head, ByteView sent, std::span<std::byte> received) {
  Lane& lane = take_lane();
  const std::scoped_lock lock(std::adopt_lock, lane.mutex);
  over_the_link([&] {
    if (!lane.channel) lane.channel = session_.connect(ChannelRole::lane);
    lane.channel->send(std::as_bytes(std::span(&head, 1)), sent);
    int error = 0;
    lane.channel->receive(std::as_writable_bytes(std::span(&error, 1)));
    if (error != 0) throw CallError(error, "a copy failed on the server");
    lane.channel->receive(received);
  });
}

}  // namespace yoke::remote::detail
