#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <utility>

#include <yoke/remote/policy/cluster.hpp>

namespace yoke::remote::detail {
namespace {

using Stage = Allocation::BorrowedGpu::Stage;

constexpr NodeId word_bits = 64;

template <class WordAt>
NodeId next_bit(NodeId from, std::size_t words, WordAt word_at) {
  std::uint64_t mask = ~std::uint64_t{0} << (from % word_bits);
  for (NodeId index = from / word_bits; index < words; ++index) {
    const std::uint64_t word = word_at(index) & mask;
    if (word != 0) return (index * word_bits) + static_cast<NodeId>(std::countr_zero(word));
    mask = ~std::uint64_t{0};
  }
  return no_node;
}

}  // namespace

ClusterState::ClusterState(std::span<const std::uint32_t> gpus, bool migrates)
    : migrates_(migrates), nodes_(gpus.size()) {
  // One set for each count from 0 to the largest, and an empty one above them.
  ranks_.resize((gpus.empty() ? 0 : std::ranges::max(gpus)) + std::size_t{2},
                {.words = std::vector<std::uint64_t>((size() + word_bits - 1) / word_bits)});
  for (NodeId node = 0; node < size(); ++node) {
    nodes_[node].gpus = gpus[node];
    note_change(node);
  }
}

void ClusterState::add(JobId job, Allocation allocation) {
  for (const auto& [node, gpus] : allocation.own) hold(node, gpus, allocation.end);
  for (std::uint32_t index = 0; index < allocation.loans.size(); ++index) {
    const Allocation::BorrowedGpu& loan = allocation.loans[index];
    if (loan.stage != Stage::home) hold(loan.lender, 1, loan.until);
    if (has_home_gpu(loan)) hold(loan.home, 1, allocation.end);
    if (migrates_ && loan.stage == Stage::away) {
      nodes_[loan.home].claims.push_back({.job = job, .loan = index});
      claimed_.push_back(loan.home);
    }
  }
  jobs_.emplace(job, std::move(allocation));
}

void ClusterState::remove(JobId job) {
  const Allocation& allocation = jobs_.at(job);
  for (const Allocation::BorrowedGpu& loan : allocation.loans) {
    std::erase_if(nodes_[loan.home].claims, [&](const auto& claim) { return claim.job == job; });
    if (loan.stage != Stage::home) release(loan.lender, 1, loan.until);
    if (has_home_gpu(loan)) release(loan.home, 1, allocation.end);
  }
  for (const auto& [node, gpus] : allocation.own) release(node, gpus, allocation.end);
  jobs_.erase(job);
}

std::vector<MigrationHome> ClusterState::start_migrations() {
  std::vector<MigrationHome> called;
  std::ranges::sort(claimed_);
  for (const NodeId id : claimed_) {
    Node& node = nodes_[id];
    while (!node.claims.empty() && node.untils.size() - node.claims.size() < node.gpus) {
      const MigrationHome claim = node.claims.front();
      node.claims.erase(node.claims.begin());
      jobs_.at(claim.job).loans[claim.loan].stage = Stage::moving;
      called.push_back(claim);
    }
  }
  claimed_.clear();
  return called;
}

void ClusterState::arrive(const MigrationHome& migration) {
  Allocation::BorrowedGpu& loan = jobs_.at(migration.job).loans[migration.loan];
  loan.stage = Stage::home;
  release(loan.lender, 1, loan.until);
}

NodeId ClusterState::next_with_idle(std::uint32_t least, NodeId from) const {
  if (nodes_with_idle(least) == 0) return no_node;
  const auto& words = ranks_[least].words;
  return next_bit(from, words.size(), [&](NodeId index) { return words[index]; });
}

NodeId ClusterState::next_with_exactly(std::uint32_t idle, NodeId from) const {
  if (nodes_with_idle(idle) == nodes_with_idle(idle + 1)) return no_node;
  const auto& words = ranks_[idle].words;
  const auto& more = ranks_[idle + 1].words;
  return next_bit(from, words.size(), [&](NodeId index) { return words[index] & ~more[index]; });
}

ReadyCounter& ClusterState::ready_nodes(std::uint32_t gpus) {
  const auto [entry, is_new] = forecasts_.try_emplace(gpus);
  ReadyTimeCache& forecast = entry->second;
  if (is_new) {
    forecast.counter.add(never, size());
    forecast.tallied.assign(size(), never);
    forecast.is_stale.assign(size(), true);
    forecast.stale.resize(size());
    std::iota(forecast.stale.begin(), forecast.stale.end(), NodeId{0});
  }
  for (const NodeId node : forecast.stale) {
    forecast.is_stale[node] = false;
    const double ready = ready_at(node, gpus);
    if (ready == forecast.tallied[node]) continue;
    forecast.counter.add(ready, 1);
    forecast.counter.add(std::exchange(forecast.tallied[node], ready), -1);
  }
  forecast.stale.clear();
  return forecast.counter;
}

void ClusterState::hold(NodeId node, std::uint32_t gpus, double until) {
  std::vector<double>& untils = nodes_[node].untils;
  untils.insert(std::ranges::upper_bound(untils, until), gpus, until);
  note_change(node);
}

void ClusterState::release(NodeId node, std::uint32_t gpus, double until) {
  std::vector<double>& untils = nodes_[node].untils;
  const auto first = std::ranges::lower_bound(untils, until);
  untils.erase(first, first + gpus);
  if (!nodes_[node].claims.empty()) claimed_.push_back(node);
  note_change(node);
}

void ClusterState::note_change(NodeId node) {
  Node& state = nodes_[node];
  const auto idle = static_cast<std::uint32_t>(
      state.gpus - std::min<std::size_t>(state.gpus, state.untils.size()));
  const std::uint32_t before = std::exchange(state.idle, idle);
  idle_ = idle_ + idle - before;
  for (std::uint32_t least = std::min(before, idle) + 1; least <= std::max(before, idle); ++least) {
    NodeSet& rank = ranks_[least];
    rank.words[node / word_bits] ^= std::uint64_t{1} << (node % word_bits);
    rank.count = idle > before ? rank.count + 1 : rank.count - 1;
  }
  for (auto& [gpus, forecast] : forecasts_) {
    if (forecast.is_stale[node]) continue;
    forecast.is_stale[node] = true;
    forecast.stale.push_back(node);
  }
}

/// Whether it has one or claims one, which the forecasts treat alike.
bool ClusterState::has_home_gpu(const Allocation::BorrowedGpu& loan) const {
  return migrates_ || loan.stage != Stage::away;
}

}  // namespace yoke::remote::detail
