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

void RankLink::trade_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  world_->trade(outgoing, incoming);
}

void RankLink::move_parcels(const Device& where, std::span<const Parcel> outgoing,
                            std::span<const Parcel> incoming) {
  collect(where, incoming, rank(), where, outgoing);
  if (where.is_cuda()) return move_through_host(outgoing, incoming);
  world_->meet();
  world_->move(outgoing, incoming);
}

/// While MPI moves one round, the GPU gives the next and takes the last.
void RankLink::move_through_host(std::span<const Parcel> outgoing,
                                 std::span<const Parcel> incoming) {
  const std::size_t each_way = 2 * std::max(round_bytes / size(), smallest_message) * size();
  const std::span<std::byte> staging = courier().staging(2 * each_way);
  std::vector<Round> sent = plan_rounds(outgoing, rank(), size(), staging.first(each_way));
  std::vector<Round> received = plan_rounds(incoming, rank(), size(), staging.last(each_way));
  const std::size_t rounds = std::max(sent.size(), received.size());
  sent.resize(rounds + 1);
  received.resize(rounds + 1);
  const auto download = [&](const Round& round) {
    for (const StagedRun& run : round.runs) courier().copy(run.staged, run.own, run.bytes);
  };

  download(sent[0]);
  courier().finish();  // The meeting may throw, and then no copy must be left running.
  world_->meet();
  for (std::size_t round = 0; round < rounds; ++round) {
    download(sent[round + 1]);
    world_->move(sent[round].messages, received[round].messages);
    courier().wait();
    for (const StagedRun& run : received[round].runs)
      courier().copy(run.own, run.staged, run.bytes);
  }
  courier().finish();
}

}  // namespace yoke::detail
