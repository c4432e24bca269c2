#include <algorithm>
#include <array>
#include <chrono>

#include <yoke/core/error.hpp>
#include <yoke/geo/ranks/rank_group.hpp>
#include <yoke/geo/runtime/channel.hpp>

namespace yoke::geo::detail {

using yoke::detail::PeerMessage;
using yoke::detail::World;

void RankGroup::join_ranks() {
  if (yoke::ranks::launched_copies() <= 1) return;
  world_ = &World::join();
  together([] {
    int threads = 0;
    MPI_Query_thread(&threads);
    if (threads == MPI_THREAD_MULTIPLE) return;
    throw Error("geostatistics on ranks needs MPI to be started with MPI_THREAD_MULTIPLE");
  });
  task_channel();
}

void RankGroup::run_on_all(RankCommand command, const std::function<void()>& body) {
  if (is_shut_down_) throw Error("the ranks are of use only within with_ranks");
  broadcast(command);
  together(body);
}

void RankGroup::close(std::uint32_t matrix) noexcept {
  try {
    run_on_all({CommandKind::close, matrix}, [] {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the ranks are gone already.
  }
}

void RankGroup::shut_down() {
  RankCommand command{CommandKind::shut_down};
  broadcast(command);
  is_shut_down_ = true;
}

void RankGroup::together(const std::function<void()>& body) {
  if (world_ == nullptr) return body();
  world_->agree_on_errors(body);
}

void RankGroup::barrier() {
  if (world_ != nullptr) world_->barrier();
}

bool RankGroup::any(bool holds) { return world_ != nullptr ? world_->any(holds) : holds; }

double RankGroup::network_speed() {
  if (network_speed_) return *network_speed_;
  constexpr std::size_t bytes = std::size_t{4} << 20;  // About a tile.
  constexpr int rounds = 4;
  std::vector<std::byte> sent(bytes);
  std::vector<std::byte> received(bytes);
  const std::array outgoing{PeerMessage{(rank() + 1) % size(), sent.data(), bytes}};
  const std::array incoming{PeerMessage{(rank() + size() - 1) % size(), received.data(), bytes}};
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    barrier();
    const auto start = std::chrono::steady_clock::now();
    if (world_ != nullptr) {
      world_->point_to_point(outgoing, incoming);
    } else {
      std::ranges::copy(sent, received.begin());
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::max(best, bytes / taken.count());
  }
  for (const auto& [theirs] : gather(best)) best = std::min(best, theirs);
  return network_speed_.emplace(best);
}

std::shared_ptr<RankGroup> rank_group_for(const Execution& execution, const Device& device) {
  return execution.ranks ? execution.ranks->rank_group()
                         : std::make_shared<RankGroup>(device, execution.more_gpus);
}

}  // namespace yoke::geo::detail
