#include <algorithm>
#include <vector>

#include <yoke/core/group/rank_link.hpp>
#include <yoke/core/group/staging.hpp>

namespace yoke::detail {
namespace {

/// A round of this size takes long enough to hide its start, and short enough to fill the pipeline.
constexpr std::size_t round_bytes = std::size_t{8} << 20;
constexpr std::size_t smallest_message = std::size_t{128} << 10;

}  // namespace

void RankLink::exchange_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  world_->all_to_all(outgoing, incoming);
}

void RankLink::move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                             const AcceptOffers& meet) {
  if (where.is_cuda()) return move_through_host(outgoing, meet);
  const auto incoming = meet();
  if (!incoming) return;
  world_->point_to_point(outgoing, *incoming);
  collect(where, *incoming, rank(), where, outgoing);
}

/// While MPI moves one round, the GPU gives the next and takes the last.
void RankLink::move_through_host(std::span<const PeerMessage> outgoing, const AcceptOffers& meet) {
  const std::size_t each_way = 2 * std::max(round_bytes / size(), smallest_message) * size();
  const std::span<std::byte> staging = copy_stream().staging(2 * each_way);
  std::vector<StagingRound> sent = plan_rounds(outgoing, rank(), size(), staging.first(each_way));
  const auto download = [&](const StagingRound& round) {
    for (const StagedRun& run : round.runs) copy_stream().copy(run.staged, run.own, run.bytes);
  };
  if (!sent.empty()) download(sent.front());
  copy_stream().finish();  // The collective may throw, and then no copy must be left running.

  const auto incoming = meet();
  if (!incoming) return;
  std::vector<StagingRound> received =
      plan_rounds(*incoming, rank(), size(), staging.last(each_way));
  const std::size_t rounds = std::max(sent.size(), received.size());
  sent.resize(rounds + 1);
  received.resize(rounds + 1);
  for (std::size_t round = 0; round < rounds; ++round) {
    download(sent[round + 1]);
    world_->point_to_point(sent[round].messages, received[round].messages);
    copy_stream().wait();
    for (const StagedRun& run : received[round].runs)
      copy_stream().copy(run.own, run.staged, run.bytes);
  }
  collect(device(), *incoming, rank(), device(), outgoing);
  copy_stream().finish();
}

}  // namespace yoke::detail
