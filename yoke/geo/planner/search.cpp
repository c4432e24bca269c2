#include <cmath>
#include <functional>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/explained_shortage.hpp>
#include <yoke/core/error.hpp>
#include <yoke/core/memory.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/planner/maps.hpp>
#include <yoke/geo/planner/program.hpp>
#include <yoke/geo/planner/search.hpp>

namespace yoke::geo::detail {
namespace {

/// Speeds and times that differ by less than this factor count as equal.
constexpr double about_equal = 1.03;
/// A candidate must gain this factor to displace an earlier one, which is nearer to the program.
constexpr double worthwhile = 1.01;

/// Whether each node takes part in a phase.
using NodeMask = std::vector<bool>;

template <class Weigh>
Shares weigh_nodes(const Workload& work, const NodeMask& members, Weigh weigh) {
  Shares shares(work.nodes.size());
  for (std::size_t node = 0; node < shares.size(); ++node) {
    if (members[node]) shares[node] = weigh(work.nodes[node]);
  }
  return shares;
}

double generation_speed(const Machine& node) { return node.rate[Kernel::generate]; }
double diagonal_speed(const Machine& node) {
  return node.factorises(true) ? node.rate[Kernel::syrk] : 0;
}
double product_speed(const Machine& node) {
  return node.factorises(false) ? node.rate[Kernel::gemm] : 0;
}
/// A node of many slow workers holds up the critical path, whatever their sum.
double worker_speed(const Machine& node) {
  return node.factorises(false) ? 1 / node.quickest[Kernel::gemm] : 0;
}

PredictedMaps one_map_for_both(const Workload& work, const TileMap& map) {
  const NodeMask all(work.nodes.size(), true);
  TileMap generation = map;
  TileMap factorisation = map;
  const Shares generators = weigh_nodes(work, all, generation_speed);
  for (const bool diagonal : {true, false}) {
    move_to_able(generation, diagonal, generators);
    move_to_able(factorisation, diagonal,
                 weigh_nodes(work, all, diagonal ? diagonal_speed : product_speed));
  }
  return predict_performance(work, std::move(generation), std::move(factorisation));
}

/// Distributes `total` in proportion to `shares`, and what would pass a node's cap to the others.
/// Empty if the caps are too low.
Shares within_caps(const Shares& shares, const Shares& caps, double total) {
  std::vector<std::size_t> order;
  for (std::size_t node = 0; node < shares.size(); ++node) {
    if (shares[node] > 0 && caps[node] > 0) order.push_back(node);
  }
  std::ranges::sort(order, {}, [&](std::size_t node) { return caps[node] / shares[node]; });
  std::vector<double> rest(order.size() + 1);
  for (std::size_t place = order.size(); place-- > 0;) {
    rest[place] = rest[place + 1] + shares[order[place]];
  }
  Shares allotted(shares.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    const std::size_t node = order[place];
    allotted[node] = std::min(caps[node], total * (shares[node] / rest[place]));
    total -= allotted[node];
  }
  return total > 0.5 ? Shares() : allotted;
}

/// The nodes that have a speed, fastest first. Node 0 leads those that are about as fast.
std::vector<std::size_t> ranked(Shares speeds) {
  speeds[0] *= about_equal;
  std::vector<std::size_t> order;
  for (std::size_t node = 0; node < speeds.size(); ++node) {
    if (speeds[node] > 0) order.push_back(node);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t node) { return speeds[node]; });
  return order;
}

/// The sets of fastest nodes that are worth a try, largest first: those that end where the speed
/// drops, and between them sets that each `keep` a part of the last.
std::vector<NodeMask> leading_sets(const Shares& speeds, double keep) {
  constexpr double drop = 1.25;
  const std::vector<std::size_t> order = ranked(speeds);
  std::vector<NodeMask> sets;
  std::size_t next = order.size();
  for (std::size_t count = order.size(); count > 0; --count) {
    if (count > next && speeds[order[count - 1]] < drop * speeds[order[count]]) continue;
    NodeMask& members = sets.emplace_back(speeds.size());
    for (std::size_t place = 0; place < count; ++place) members[order[place]] = true;
    next = static_cast<std::size_t>(static_cast<double>(count) * keep);
  }
  return sets;
}

bool differ(const Shares& one, const Shares& other) {
  const double one_total = sum_of(one);
  const double other_total = sum_of(other);
  double distance = 0;
  for (std::size_t node = 0; node < one.size(); ++node) {
    distance += std::abs(one[node] / one_total - other[node] / other_total);
  }
  return distance > about_equal - 1;
}

std::string instead(const std::string& choice) {
  return choice + " replaces the linear program's shares, as it is predicted to do better.";
}

struct ActiveNodes {
  NodeMask generators;
  NodeMask factorisers;
};

/// How a subset of the nodes shares the work.
enum class ShareRule : std::uint8_t {
  by_program,
  /// The program lets the phases overlap fully, which the limit on copies may prevent.
  by_speed,
  /// By speed at products, with no transfers between the phases.
  in_place,
};

struct PhaseShares {
  Shares generation;  ///< Empty to generate each tile where it is factorised, if that node can.
  Shares factorisation;
};

/// Tries subsets of the nodes, and keeps the maps with the least predicted time.
class MapSearch {
 public:
  explicit MapSearch(const Workload& work) : work_(work), all_(work.nodes.size(), true) {
    for (std::size_t i = 0; i < work.side; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        tasks_[Kernel::generate] += work.size_of(i, j);
        tasks_.add_tile(i, j, work.size_of(i, j));
      }
    }
  }

  /// First finds who should factorise, and then who should generate for them.
  void try_subsets() {
    const double keep = work_.side > 200 ? 0.5 : 0.75;  // Large maps take long to forecast.
    try_subset({all_, all_}, ShareRule::by_program);
    try_rebalancing();  // Or worse shares could win only because they happen to round better.
    for (const auto speed : {product_speed, worker_speed}) {
      for (const NodeMask& members : leading_sets(weigh_nodes(work_, all_, speed), keep)) {
        try_subset({all_, members}, ShareRule::by_program);
        try_subset({members, members}, ShareRule::in_place);
      }
    }
    if (!found()) return;
    const NodeMask factorisers = best_active_.factorisers;
    const auto try_generators = [&](const NodeMask& generators) {
      const double before = best_.seconds;
      try_subset({generators, factorisers}, ShareRule::by_program);
      try_subset({generators, factorisers}, ShareRule::by_speed);
      return best_.seconds < before;
    };
    int misses = 0;
    for (const NodeMask& members : leading_sets(weigh_nodes(work_, all_, generation_speed), keep)) {
      misses = try_generators(members) ? 0 : misses + 1;
      if (misses == 2) break;
    }
    try_generators(factorisers);
  }

  /// Even loads do not help where the critical path or the network decides the time, so the model
  /// has the last word. It cannot follow `try_maps` or `try_alone`, which keep no shares.
  void try_rebalancing() {
    if (!found()) return;
    PredictedMaps maps =
        distribute(best_active_, best_shares_,
                   rebalanced(best_.factorisation, best_shares_.factorisation, work_.last_row));
    if (maps.seconds < best_.seconds && !overfull_node(work_, maps)) best_ = std::move(maps);
  }

  /// Takes maps that were made in another way if they are any quicker, with no needless transfers.
  void try_maps(PredictedMaps maps, Distribution distribution) {
    const TileCounts generated = count_tiles(maps.generation, all_.size());
    if (count_transfers(maps.generation, maps.factorisation) >
        fewest_transfers(generated, count_tiles(maps.factorisation, all_.size()))) {
      maps = predict_performance(work_, generation_map(maps.factorisation, generated),
                                 maps.factorisation);
    }
    if (maps.seconds >= best_.seconds || overfull_node(work_, maps)) return;
    best_ = std::move(maps);
    warnings_ = {instead(fmt::format("The {} map", name_of(distribution)))};
  }

  /// Gives `node` all the work if it then takes no longer than `seconds`.
  void try_alone(std::size_t node, double seconds) {
    const Machine& machine = work_.nodes[node];
    if (!machine.generates() || !machine.factorises(true) || !machine.factorises(false)) return;
    if (machine.seconds(tasks_) > seconds) return;
    const TileMap map{work_.side, std::vector(work_.tiles(), static_cast<std::uint32_t>(node))};
    PredictedMaps maps = predict_performance(work_, map, map);
    if (maps.seconds > seconds || overfull_node(work_, maps)) return;
    best_ = std::move(maps);
    warnings_.clear();
  }

  [[nodiscard]] bool found() const { return best_.seconds < never; }
  [[nodiscard]] const PredictedMaps& best() const { return best_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void try_subset(ActiveNodes active, ShareRule sharing) {
    // The diagonal has few tiles, so any node may take them if the subset cannot.
    if (sum_of(weigh_nodes(work_, active.factorisers, diagonal_speed)) == 0) {
      active.factorisers[ranked(weigh_nodes(work_, all_, diagonal_speed)).front()] = true;
    }
    if (!tried_.emplace(active.generators, active.factorisers, sharing).second) return;
    const PhaseShares speeds{weigh_nodes(work_, active.generators, generation_speed),
                             weigh_nodes(work_, active.factorisers, product_speed)};
    if (sum_of(speeds.generation) == 0) return;
    const double least = std::max(tasks_[Kernel::generate] / sum_of(speeds.generation),
                                  tasks_[Kernel::gemm] / sum_of(speeds.factorisation));
    if (least * worthwhile >= best_.seconds) return;

    if (sharing == ShareRule::by_program) {
      try_shares(active, program_shares(active), {});
    } else if (sharing == ShareRule::by_speed) {
      try_shares(active, speeds,
                 {instead("Dividing each phase in proportion to the nodes' speeds")});
    } else {
      try_shares(active, {{}, speeds.factorisation},
                 {instead("Generating each tile where it is factorised")});
    }
  }

  /// The rates of a group of a node's workers, for the kernels that the node may run in `active`.
  [[nodiscard]] PerKernel rates_in(const ActiveNodes& active, std::size_t node,
                                   PerKernel rates) const {
    const auto may = [&](bool diagonal) {
      return active.factorisers[node] && work_.nodes[node].factorises(diagonal);
    };
    if (!active.generators[node]) rates[Kernel::generate] = 0;
    if (!may(true)) rates[Kernel::potrf] = rates[Kernel::syrk] = 0;
    if (!may(false)) rates[Kernel::trsm] = rates[Kernel::gemm] = 0;
    return rates;
  }

  /// The program hands out tasks, but a map hands out tiles, with all their tasks. So a node's
  /// share is the products that its workers could run in the time that the program has them
  /// factorise.
  [[nodiscard]] PhaseShares program_shares(const ActiveNodes& active) const {
    std::vector<PerKernel> resources;
    std::vector<std::size_t> node_of;
    for (std::size_t node = 0; node < all_.size(); ++node) {
      if (!active.generators[node] && !active.factorisers[node]) continue;
      for (const PerKernel& group : work_.nodes[node].groups) {
        resources.push_back(rates_in(active, node, group));
        node_of.push_back(node);
      }
    }
    // Shares are sums over all steps, so a few long steps find them nearly as well as many.
    const ProgramSize size{.resources = 12, .cells = std::min<std::size_t>(work_.side / 3, 300)};
    const LpSolution optimum = solve_program(resources, work_.side, size, work_.last_row);
    PhaseShares shares{Shares(all_.size()), Shares(all_.size())};
    for (std::size_t r = 0; r < resources.size(); ++r) {
      const PerKernel& rates = resources[r];
      shares.generation[node_of[r]] += optimum.tasks[r][Kernel::generate];
      // A trace of a share lets a node take over what the others have no memory for.
      double seconds = 1e-6 * optimum.seconds;
      for (const Kernel kernel : {Kernel::potrf, Kernel::trsm, Kernel::syrk, Kernel::gemm}) {
        if (rates[kernel] > 0) seconds += optimum.tasks[r][kernel] / rates[kernel];
      }
      shares.factorisation[node_of[r]] += seconds * rates[Kernel::gemm];
    }
    return shares;
  }

  [[nodiscard]] PredictedMaps distribute(const ActiveNodes& active, const PhaseShares& shares,
                                         TileMap factorisation) const {
    move_to_able(factorisation, true, weigh_nodes(work_, active.factorisers, diagonal_speed));
    TileMap generation = factorisation;
    if (shares.generation.empty()) {
      const Shares able = weigh_nodes(work_, active.generators, generation_speed);
      for (const bool diagonal : {true, false}) move_to_able(generation, diagonal, able);
    } else {
      generation = generation_map(factorisation, apportion(shares.generation, work_.tiles()));
    }
    return predict_performance(work_, std::move(generation), std::move(factorisation));
  }

  /// Fewer nodes win if they are no slower, as when the critical path decides the time.
  [[nodiscard]] bool improves(const PredictedMaps& maps) const {
    if (maps.seconds * worthwhile < best_.seconds) return true;
    return maps.seconds <= best_.seconds &&
           std::ranges::count(maps.bytes, 0) > std::ranges::count(best_.bytes, 0);
  }

  /// Distributes the tiles, and again with lower caps for as long as some node has too little
  /// memory.
  void try_shares(const ActiveNodes& active, PhaseShares shares,
                  std::vector<std::string> warnings) {
    constexpr int attempts = 24;
    const auto tiles = static_cast<double>(work_.tiles());
    const Shares wanted = shares.factorisation;
    Shares caps = weigh_nodes(work_, all_, [&](const Machine& node) {
      return node.memory == 0 ? never : std::floor(tiles_in(node.memory));
    });
    for (int attempt = 0; attempt < attempts; ++attempt) {
      shares.factorisation = within_caps(wanted, caps, tiles);
      if (shares.factorisation.empty()) return;
      PredictedMaps maps =
          distribute(active, shares, one_d_one_d_map(work_.side, shares.factorisation));
      if (!improves(maps)) return;
      if (overfull_node(work_, maps)) {
        if (!lower_caps(maps, shares, caps)) return;
        continue;
      }
      if (attempt > 0 || differ(wanted, shares.factorisation)) {
        warnings.emplace_back(
            "Some nodes factorise less than their speed allows, for lack of memory.");
      }
      best_ = std::move(maps);
      best_active_ = active;
      best_shares_ = shares;
      warnings_ = std::move(warnings);
      return;
    }
  }

  /// Like nodes get the same cap, or their excess would only pass from one to the next. A node with
  /// no room even to generate stops that too. False if no node is left to generate.
  bool lower_caps(const PredictedMaps& maps, PhaseShares& shares, Shares& caps) const {
    std::size_t first = 0;
    for (const NodeKind& kind : work_.scaled.nodes) {
      const std::size_t end = first + kind.count;
      double cap = never;
      for (std::size_t node = first; node < end; ++node) {
        if (kind.memory == 0 || maps.bytes[node] <= kind.memory) continue;
        const double share = shares.factorisation[node];
        // Copies shrink with a node's share too, so cutting the whole excess would overshoot.
        const double excess = tiles_in(maps.bytes[node] - kind.memory);
        cap = std::min(cap, share - std::max(1.0, excess * share / tiles_in(maps.bytes[node])));
        if (share == 0 && !shares.generation.empty()) shares.generation[node] = 0;
      }
      for (; first < end; ++first) caps[first] = std::min(caps[first], cap);
    }
    return shares.generation.empty() || sum_of(shares.generation) > 0;
  }

  [[nodiscard]] double tiles_in(std::uint64_t bytes) const {
    return static_cast<double>(bytes) / static_cast<double>(work_.tile_bytes);
  }

  const Workload& work_;
  NodeMask all_;
  PerKernel tasks_;  ///< Of the whole evaluation.
  std::set<std::tuple<NodeMask, NodeMask, ShareRule>> tried_;
  PredictedMaps best_;
  ActiveNodes best_active_;
  PhaseShares best_shares_;
  std::vector<std::string> warnings_;
};

[[noreturn]] void refuse_for_memory(const Workload& work) {
  const std::size_t needed = work.tiles() * work.tile_bytes;
  std::size_t memory = 0;
  for (const Machine& node : work.nodes) {
    if (node.factorises(true) || node.factorises(false)) {
      memory += node.memory == 0 ? needed : std::min(node.memory, needed);
    }
  }
  const std::string message = fmt::format(
      "the matrix needs {} of memory{}, and the nodes that can factorise it have {}; use {}",
      format_bytes(needed), memory < needed ? "" : ", with more for copies of other nodes' tiles",
      format_bytes(memory),
      memory < needed ? "more nodes or fewer points" : "smaller tiles, more nodes or fewer points");
  throw yoke::detail::ExplainedShortage(message, needed);
}

}  // namespace

PredictedMaps block_cyclic(const Workload& work) {
  return one_map_for_both(work, block_cyclic_map(work.side, work.nodes.size()));
}

PredictedMaps one_d_one_d(const Workload& work) {
  const Shares speeds = weigh_nodes(work, NodeMask(work.nodes.size(), true), product_speed);
  return one_map_for_both(work, one_d_one_d_map(work.side, speeds));
}

std::optional<std::size_t> overfull_node(const Workload& work, const PredictedMaps& maps) {
  for (std::size_t node = 0; node < work.nodes.size(); ++node) {
    if (work.nodes[node].memory != 0 && maps.bytes[node] > work.nodes[node].memory) return node;
  }
  return std::nullopt;
}

PredictedMaps planned(const Workload& work, const PredictedMaps& cyclic,
                      std::vector<std::string>& warnings) {
  MapSearch search(work);
  search.try_subsets();
  search.try_rebalancing();
  search.try_maps(one_d_one_d(work), Distribution::one_d_one_d);
  search.try_maps(cyclic, Distribution::block_cyclic);
  std::size_t first = 0;
  for (const NodeKind& kind : work.scaled.nodes) {
    search.try_alone(first, search.best().seconds);
    first += kind.count;
  }
  const double rival = overfull_node(work, cyclic) ? never : cyclic.seconds;
  search.try_alone(0, std::min(search.best().seconds * about_equal, rival));
  if (!search.found()) refuse_for_memory(work);
  warnings.insert(warnings.end(), search.warnings().begin(), search.warnings().end());
  return search.best();
}

}  // namespace yoke::geo::detail
