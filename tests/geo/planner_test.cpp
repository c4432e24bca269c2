#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <queue>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/plan.hpp>
#include <yoke/geo/planner/bound.hpp>
#include <yoke/geo/planner/maps.hpp>
#include <yoke/geo/planner/program.hpp>
#include <yoke/geo/planner/simplex.hpp>
#include <yoke/geo/planner/tiling.hpp>

namespace yoke::geo {
namespace {

using detail::panels_ahead;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::size_t tile = 500;
constexpr std::size_t tile_bytes = 8 * tile * tile;

Workers cores(std::size_t count, double gemm = 5e-3, double generate = 3e-3) {
  return {count, {generate, gemm / 4, gemm * 0.6, gemm * 0.55, gemm}};
}

Workers gpu() { return {1, {std::nullopt, 2e-4, 4e-5, 2e-5, 2e-5}}; }

Workers without(Workers workers, std::initializer_list<Kernel> kernels) {
  for (const Kernel kernel : kernels) workers[kernel].reset();
  return workers;
}

Cluster ranks_of_8_4_2(double network = 5e9) {
  return {
      tile, network, {{"8", 1, 0, {cores(8)}}, {"4", 1, 0, {cores(4)}}, {"2", 1, 0, {cores(2)}}}};
}

Plan plan_for(const Cluster& cluster, std::size_t side, Distribution how = Distribution::planned) {
  return make_plan(cluster, {.points = side * tile, .distribution = how});
}

Cluster random_cluster(std::mt19937& random) {
  const auto factor = [&](double most) {
    return std::pow(most, static_cast<double>(random() % 100) / 100);
  };
  Cluster cluster{tile, 1e9 * factor(100), {}};
  for (std::size_t kinds = 1 + random() % 4; kinds > 0; --kinds) {
    NodeKind kind{"kind " + std::to_string(kinds), 1 + random() % 3, 0, {}};
    kind.workers = {cores(1 + random() % 8, 5e-3 * factor(3), 1e-3 * factor(100))};
    if (random() % 4 == 0) kind.workers.push_back(gpu());
    for (Workers& workers : kind.workers) *workers[Kernel::trsm] *= factor(2);
    cluster.nodes.push_back(kind);
  }
  return cluster;
}

std::vector<NodeKind> each_node(const Cluster& cluster) {
  std::vector<NodeKind> nodes;
  for (const NodeKind& kind : cluster.nodes) nodes.insert(nodes.end(), kind.count, kind);
  return nodes;
}

using Tile = std::pair<std::size_t, std::size_t>;

struct Task {
  Kernel kernel;
  Tile writes;
  std::size_t panel;
  std::vector<Tile> reads;
};

/// All the tasks, in an order in which they could run.
std::vector<Task> tasks_of(std::size_t side) {
  std::vector<Task> tasks;
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) tasks.push_back({Kernel::generate, {i, j}, 0, {}});
  }
  for (std::size_t k = 0; k < side; ++k) {
    tasks.push_back({Kernel::potrf, {k, k}, k, {}});
    for (std::size_t i = k + 1; i < side; ++i) tasks.push_back({Kernel::trsm, {i, k}, k, {{k, k}}});
    for (std::size_t i = k + 1; i < side; ++i) {
      tasks.push_back({Kernel::syrk, {i, i}, k, {{i, k}}});
      for (std::size_t j = k + 1; j < i; ++j)
        tasks.push_back({Kernel::gemm, {i, j}, k, {{i, k}, {j, k}}});
    }
  }
  return tasks;
}

std::uint32_t node_of(const Plan& plan, const Task& task) {
  const TileMap& map = task.kernel == Kernel::generate ? plan.generation : plan.factorisation;
  return map(task.writes.first, task.writes.second);
}

// The linear program.

/// The optimum of the six constraints, written out with no change of form.
double objective_as_written(const Cluster& cluster, std::size_t side) {
  std::vector<Workers> resources;
  for (const NodeKind& kind : cluster.nodes) {
    for (const Workers& workers : kind.workers) {
      resources.push_back(workers);
      resources.back().count *= kind.count;
    }
  }
  std::map<std::pair<std::size_t, Kernel>, double> counts;
  for (const Task& task : tasks_of(side)) {
    ++counts[{(task.writes.first + task.writes.second) / 2, task.kernel}];
  }

  detail::Simplex program;
  using Column = std::vector<std::pair<int, double>>;
  std::vector<Column> g(side), f(side), alphas;
  std::map<std::tuple<int, std::size_t, std::size_t>, int> row;
  for (std::size_t s = 0; s < side; ++s) {
    for (std::size_t r = 0; r < resources.size(); ++r) {
      const auto constrain = [&](int number, Column* start, Column& end) {
        const int index = row[{number, s, r}] = program.at_most_zero();
        if (start != nullptr) start->emplace_back(index, 1);
        end.emplace_back(index, -1);
      };
      if (s > 0) constrain(2, &g[s - 1], g[s]);
      constrain(3, &g[s], f[s]);
      if (s > 0) constrain(4, &f[s - 1], f[s]);
      constrain(5, nullptr, f[s]);
    }
  }
  double first = detail::never;
  for (const auto& [key, count] : counts) {
    const auto [s, kernel] = key;
    const int whole = program.equal_to(count);
    for (std::size_t r = 0; r < resources.size(); ++r) {
      if (!resources[r][kernel]) continue;
      const double w = 1e3 * *resources[r][kernel] / static_cast<double>(resources[r].count);
      Column& alpha = alphas.emplace_back(Column{{whole, 1}});
      if (kernel == Kernel::generate) first = std::min(first, w);
      if (s > 0) alpha.emplace_back(row.at({kernel == Kernel::generate ? 2 : 4, s, r}), w);
      if (kernel != Kernel::generate) alpha.emplace_back(row.at({3, s, r}), w);
      for (std::size_t z = s; z < side; ++z) alpha.emplace_back(row.at({5, z, r}), w);
    }
  }
  for (const auto* columns : {&g, &f, &alphas}) {
    for (const Column& column : *columns) {
      program.variable(columns == &alphas ? 0 : 1, &column == g.data() ? first : 0);
      for (const auto& [index, value] : column) program.enter(index, value);
    }
  }
  detail::Basis basis;
  std::vector<double> ends = program.solve(basis);
  ends.resize(2 * side);
  return detail::sum_of(ends) / 1e3;
}

TEST(PlannerProgram, HasTheOptimumOfTheSixConstraintsAsWritten) {
  std::mt19937 random(1);
  for (std::size_t side = 1; side < 32; side += 1 + side / 6) {
    const Cluster cluster = random_cluster(random);
    EXPECT_NEAR(plan_for(cluster, side).lp_objective / objective_as_written(cluster, side), 1, 1e-8)
        << side;
  }
}

TEST(PlannerProgram, ScalesWithTasksOfMicrosecondsOrOfMinutes) {
  std::mt19937 random(2);
  const Cluster cluster = random_cluster(random);
  for (const double factor : {1e-4, 1e5}) {
    Cluster scaled = cluster;
    for (NodeKind& kind : scaled.nodes) {
      for (Workers& workers : kind.workers) {
        for (auto& seconds : workers.seconds) {
          if (seconds) *seconds *= factor;
        }
      }
    }
    EXPECT_NEAR(plan_for(scaled, 20).lp_objective / plan_for(cluster, 20).lp_objective / factor, 1,
                1e-9);
  }
}

TEST(PlannerProgram, NeedsNoTimeForAKernelThatTheMatrixLacks) {
  const Cluster cluster{tile, 0, {{"one", 1, 0, {{1, {1, 2, 4, 8, std::nullopt}}}}}};
  EXPECT_NEAR(detail::lp_seconds(cluster, 1), 1 + 2, 1e-9);
  EXPECT_NEAR(detail::lp_seconds(cluster, 2), 3 * 1 + 2 * 2 + 4 + 8, 1e-9);
  EXPECT_THROW(detail::lp_seconds(cluster, 3), InputError);
}

TEST(PlannerProgram, ChangesLittleWhenStepsAreJoinedAndWorkersPooled) {
  std::vector<detail::PerKernel> resources{detail::rates_of(gpu())};
  for (int i = 0; i < 12; ++i)
    resources.push_back(detail::rates_of(cores(8, 5e-3, 0.02 + 1e-4 * i)));
  const auto whole = detail::solve_program(resources, 60, {.resources = 13, .cells = 780});
  const auto rough = detail::solve_program(resources, 60, {.resources = 3, .cells = 45});
  EXPECT_TRUE(whole.exact);
  EXPECT_FALSE(rough.exact);
  EXPECT_NEAR(rough.objective / whole.objective, 1, 0.02);
  EXPECT_NEAR(rough.seconds / whole.seconds, 1, 0.02);
}

TEST(PlannerProgram, SaysSoWhenItsFiguresAreEstimates) {
  Cluster cluster{tile, 1e10, {}};
  for (int i = 0; i < 200; ++i)
    cluster.nodes.push_back({"rank", 1, 0, {cores(4, 5e-3, 3e-3 + 1e-6 * i)}});
  EXPECT_THAT(plan_for(cluster, 12).warnings, Contains(HasSubstr("estimates")));
}

// The maps.

TEST(PlannerMaps, NoOrderOfNodesGivesColumnsWithLessPerimeter) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 10; ++trial) {
    detail::Shares shares(5);
    for (double& share : shares) share = std::pow(1.5, random() % 10);
    const auto length = [&](const std::vector<std::vector<std::uint32_t>>& columns) {
      auto sum = static_cast<double>(columns.size());
      for (const auto& column : columns) {
        for (const auto node : column)
          sum += static_cast<double>(column.size()) * shares[node] / detail::sum_of(shares);
      }
      return sum;
    };
    double least = detail::never;
    for (int code = 0; code < 5 * 4 * 3 * 2;
         ++code) {  // Node n joins one of the first n + 1 columns.
      std::vector<std::vector<std::uint32_t>> columns(5);
      for (int node = 0, rest = code; node < 5; rest /= ++node)
        columns[rest % (node + 1)].push_back(node);
      std::erase(columns, std::vector<std::uint32_t>());
      least = std::min(least, length(columns));
    }
    EXPECT_NEAR(length(detail::partition_square(shares)), least, 1e-12);
  }
}

TEST(PlannerMaps, ProductsFollowTheSharesOnSmallTriangles) {
  for (std::size_t side = 20; side <= 40; ++side) {
    const TileMap map = plan_for(ranks_of_8_4_2(), side).factorisation;
    std::vector<double> products(3);
    for (std::size_t i = 0; i < side; ++i) {
      for (std::size_t j = 0; j < i; ++j) products[map(i, j)] += static_cast<double>(j);
    }
    for (std::size_t node = 0; node < 3; ++node) {
      EXPECT_LT(products[node] / detail::sum_of(products) * 14 / (8 >> node), 1.04) << side;
    }
  }
}

TEST(PlannerMaps, EveryTrailingSubmatrixIsBalancedToWithinARowOrSo) {
  constexpr std::size_t side = 120;
  std::mt19937 random(4);
  for (std::size_t nodes = 2; nodes < 14; ++nodes) {
    detail::Shares shares(nodes);
    for (double& share : shares) share = static_cast<double>(1 + random() % 10);
    const TileMap map = detail::one_d_one_d_map(side, shares);
    std::vector<double> tiles(nodes);
    for (std::size_t size = 1; size <= side; ++size) {
      for (std::size_t i = side - size; i < side; ++i) ++tiles[map(i, side - size)];
      for (std::size_t node = 0; node < nodes; ++node) {
        const double due = detail::sum_of(tiles) * shares[node] / detail::sum_of(shares);
        ASSERT_NEAR(tiles[node], due, 1.25 * static_cast<double>(size)) << nodes << " nodes";
      }
    }
  }
}

TEST(PlannerMaps, RebalancingEvensTheWorkAndHasNoNodeReadAnotherRow) {
  constexpr double last_row = 0.3;
  const detail::Shares shares{7, 0, 4, 2, 1};
  std::vector<double> excess_before, excess_after;
  for (std::size_t side = 20; side <= 40; side += 4) {
    const auto rows_read = [&](const TileMap& map, std::vector<double>& excess) {
      std::set<std::pair<std::uint32_t, std::size_t>> rows;
      std::vector<double> loads(shares.size());
      detail::along_antidiagonals(side, [&](std::size_t i, std::size_t j) {
        rows.insert({{map(i, j), i}, {map(i, j), j}});
        loads[map(i, j)] +=
            detail::size_of_tile(i, j, side, last_row) * static_cast<double>(j) / (i == j ? 2 : 1);
      });
      double worst = 0;
      for (const std::size_t node : {0, 2, 3, 4})
        worst = std::max(worst, loads[node] / shares[node]);
      excess.push_back(worst * detail::sum_of(shares) / detail::sum_of(loads) - 1);
      return rows;
    };
    const TileMap plain = detail::one_d_one_d_map(side, shares);
    const auto before = rows_read(plain, excess_before);
    const auto after = rows_read(detail::rebalanced(plain, shares, last_row), excess_after);
    EXPECT_TRUE(std::ranges::includes(before, after)) << side;
  }
  EXPECT_LT(detail::sum_of(excess_after), detail::sum_of(excess_before) / 2);
}

TEST(PlannerMaps, TheTalksCaseMovesTheFewestTilesEvenlySpread) {
  const detail::TileCounts generated{318, 319, 319, 319};
  const TileMap factorisation = detail::one_d_one_d_map(50, {60, 60, 565, 590});
  const TileMap generation = detail::generation_map(factorisation, generated);
  const detail::TileCounts factorised = detail::count_tiles(factorisation, 4);
  EXPECT_EQ(detail::count_tiles(generation, 4), generated);
  EXPECT_THAT(factorised, ElementsAre(51, 53, 580, 591));
  EXPECT_EQ(detail::count_transfers(generation, factorisation), (318 - 51) + (319 - 53));
  EXPECT_EQ(detail::count_transfers(detail::block_cyclic_map(50, 4), factorisation), 957);

  const TileMap as_in_the_talk = detail::generation_map(factorisation, {60, 60, 565, 590});
  EXPECT_EQ(
      detail::count_transfers(detail::generation_map(as_in_the_talk, generated), as_in_the_talk),
      517);

  std::vector<double> so_far(4);
  detail::along_antidiagonals(50, [&](std::size_t i, std::size_t j) {
    ++so_far[generation(i, j)];
    for (const double count : so_far) EXPECT_NEAR(count, detail::sum_of(so_far) / 4, 16);
  });
}

TEST(PlannerMaps, BlockCyclicUsesTheSquarestGridForBothPhases) {
  const Plan plan =
      plan_for({tile, 1e9, {{"six", 6, 0, {cores(2)}}}}, 4, Distribution::block_cyclic);
  EXPECT_THAT(plan.factorisation.nodes, ElementsAre(0, 2, 3, 4, 5, 4, 0, 1, 0, 1));
  EXPECT_EQ(plan.generation, plan.factorisation);
  EXPECT_EQ(plan.predicted_seconds, plan.block_cyclic_seconds);
}

// Whole plans.

TEST(Planner, MovesTheFewestTilesAndBeatsTheOtherDistributionsOnRandomClusters) {
  std::mt19937 random(5);
  std::uint64_t all_moved = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Cluster cluster = random_cluster(random);
    const std::size_t side = 5 + random() % 40;
    const Plan plan = plan_for(cluster, side);
    std::uint64_t moved = 0;
    std::uint64_t surplus = 0;
    for (std::size_t t = 0; t < plan.generation.nodes.size(); ++t) {
      moved += plan.generation.nodes[t] != plan.factorisation.nodes[t];
    }
    for (std::uint32_t node = 0; node < plan.nodes.size(); ++node) {
      const auto generated = std::ranges::count(plan.generation.nodes, node);
      const auto factorised = std::ranges::count(plan.factorisation.nodes, node);
      EXPECT_EQ(plan.nodes[node].generated_tiles, generated);
      EXPECT_EQ(plan.nodes[node].factorised_tiles, factorised);
      surplus += generated - std::min(generated, factorised);
    }
    EXPECT_EQ(moved, surplus);
    EXPECT_EQ(plan.transfers, moved);
    EXPECT_EQ(plan.transfers_lower_bound, moved);
    EXPECT_LE(plan.predicted_seconds, plan.block_cyclic_seconds);
    EXPECT_LE(plan.predicted_seconds,
              plan_for(cluster, side, Distribution::one_d_one_d).predicted_seconds);
    all_moved += moved;
  }
  EXPECT_GT(all_moved, 1000);
}

/// A node's own tiles, and the most copies that its tasks read from `panels_ahead` columns.
std::size_t tiles_held(const Plan& plan, std::uint32_t node) {
  std::set<Tile> copies;
  for (const Task& task : tasks_of(plan.factorisation.side)) {
    for (const auto& [i, j] : task.reads) {
      if (node_of(plan, task) == node && plan.factorisation(i, j) != node) copies.emplace(i, j);
    }
  }
  std::ptrdiff_t most = 0;
  for (std::size_t first = 0; first < plan.factorisation.side; ++first) {
    most = std::max(most, std::ranges::count_if(copies, [&](const Tile& copy) {
                      return copy.second >= first && copy.second < first + panels_ahead;
                    }));
  }
  return most + std::ranges::count(plan.factorisation.nodes, node);
}

TEST(Planner, CountsOwnTilesAndCopiesInANodesBytes) {
  const Plan plan = plan_for(ranks_of_8_4_2(), 17, Distribution::one_d_one_d);
  for (std::uint32_t node = 0; node < 3; ++node) {
    EXPECT_EQ(plan.nodes[node].bytes, tiles_held(plan, node) * tile_bytes);
  }
}

TEST(Planner, MovesWorkOffANodeThatLacksTheMemory) {
  for (const std::size_t room : {1, 20, 60, 120, 200}) {
    Cluster cluster = ranks_of_8_4_2();
    cluster.nodes[0].memory = room * tile_bytes;
    const Plan plan = plan_for(cluster, 24);
    EXPECT_LE(plan.nodes[0].bytes, cluster.nodes[0].memory);
    EXPECT_LE(tiles_held(plan, 0), room);
    EXPECT_GE(tiles_held(plan, 0), room < 100 ? 0 : room * 3 / 4);
    EXPECT_THAT(plan.warnings, Contains(HasSubstr("memory"))) << room;
    EXPECT_THAT([&] { plan_for(cluster, 24, Distribution::one_d_one_d); },
                ThrowsMessage<OutOfMemory>(HasSubstr("on node 0 ('8')")));
  }
}

TEST(Planner, FitsEqualSharesIfThatIsAllTheMemoryThereIs) {
  Cluster cluster = ranks_of_8_4_2();
  for (NodeKind& kind : cluster.nodes) kind.memory = 440 * tile_bytes;  // 820 tiles, and copies.
  const Plan plan = plan_for(cluster, 40);
  for (const NodeAllocation& node : plan.nodes) EXPECT_LE(node.bytes, 440 * tile_bytes);
}

TEST(Planner, SaysWhatTheMatrixNeedsAndTheClusterHas) {
  const Cluster cluster{1024, 1e9, {{"small", 2, 1U << 30, {cores(4)}}}};
  EXPECT_THAT([&] { make_plan(cluster, {.points = 31 * 1024}); },
              ThrowsMessage<OutOfMemory>(AllOf(HasSubstr("needs 3.875 GiB"), HasSubstr("have 2"))));
  EXPECT_THAT([&] { make_plan(cluster, {.points = 22 * 1024}); },
              ThrowsMessage<OutOfMemory>(HasSubstr("copies")));
}

TEST(Planner, LeavesATinyMatrixOrASlowNetworkToOneNode) {
  for (const Plan& plan : {plan_for(ranks_of_8_4_2(), 3), plan_for(ranks_of_8_4_2(1e6), 30)}) {
    EXPECT_THAT(plan.generation.nodes, ::testing::Each(0));
    EXPECT_THAT(plan.factorisation.nodes, ::testing::Each(0));
    EXPECT_THAT(plan.warnings, ElementsAre(AllOf(HasSubstr("Left out,"), HasSubstr("'4', '2'"))));
  }
}

TEST(Planner, PrefersNodeZeroAmongEquals) {
  Cluster cluster{tile, 1e6, {{"first", 1, 0, {cores(4)}}, {"next", 1, 0, {cores(4, 4.9e-3)}}}};
  EXPECT_THAT(plan_for(cluster, 10).factorisation.nodes, ::testing::Each(0));
  cluster.nodes[1].workers = {cores(4, 4e-3)};
  EXPECT_THAT(plan_for(cluster, 10).factorisation.nodes, ::testing::Each(1));
}

TEST(Planner, UsesPartOfAKindIfTheRestWouldOnlyAddMessages) {
  const Plan plan = plan_for({tile, 2e9, {{"many", 200, 0, {cores(4)}}}}, 16);
  const auto used =
      std::ranges::count_if(plan.nodes, [](const NodeAllocation& node) { return node.bytes > 0; });
  EXPECT_GT(used, 1);
  EXPECT_LT(used, 100);
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("of the 200 'many' nodes")));
}

TEST(Planner, HasCoresBesideAGpuGenerateButNotFactorise) {
  const Cluster cluster{tile, 5e10, {{"gpu", 1, 0, {cores(4), gpu()}}, {"cpu", 1, 0, {cores(16)}}}};
  const Plan plan = plan_for(cluster, 30);
  EXPECT_EQ(plan.nodes[1].factorised_tiles, 0);
  EXPECT_GT(plan.nodes[1].generated_tiles, 3 * plan.nodes[0].generated_tiles);
  EXPECT_THAT(plan.warnings, Contains(HasSubstr("Left out of the factorisation")));
}

TEST(Planner, GivesNoNodeATaskThatItCannotRun) {
  using enum Kernel;
  std::mt19937 random(6);
  for (int trial = 0; trial < 30; ++trial) {
    Cluster cluster{tile,
                    1e10,
                    {{"generator", 1, 0, {without(cores(4), {potrf, trsm, syrk, gemm})}},
                     {"diagonal", 1, 0, {without(cores(4), {generate, gemm})}},
                     {"below", 2, 0, {without(cores(4), {generate, potrf})}}}};
    for (int more = trial % 4; more > 0; --more) {
      cluster.nodes.push_back(
          {"more",
           1,
           0,
           {without(cores(8), {all_kernels[random() % 5], all_kernels[random() % 5]})}});
    }
    const std::vector<NodeKind> nodes = each_node(cluster);
    const Plan plan = plan_for(cluster, 1 + random() % 16, static_cast<Distribution>(trial % 3));
    EXPECT_TRUE(std::isfinite(plan.predicted_seconds));
    for (const Task& task : tasks_of(plan.generation.side)) {
      ASSERT_TRUE(nodes[node_of(plan, task)].workers[0][task.kernel]) << trial;
    }
  }
}

TEST(Planner, ScalesTimesToAnotherTileAndRoundsTheLastOneUp) {
  Cluster doubled{2 * tile, 5e9, {{"one", 1, 0, {cores(4, 8 * 5e-3, 4 * 3e-3)}}}};
  const Plan plan =
      make_plan({tile, 5e9, {{"one", 1, 0, {cores(4)}}}}, {.points = 9'001, .tile = 2 * tile});
  EXPECT_EQ(plan.factorisation.side, 10);
  EXPECT_NEAR(plan.predicted_seconds, make_plan(doubled, {.points = 9'001}).predicted_seconds,
              1e-12);
}

TEST(Planner, CountsTheLastRowOfTilesAtItsHeight) {
  const Cluster cluster{tile, 1e9, {{"one", 1, 0, {{1, {1, 2, 4, 8, 16}}}}}};
  const Plan plan = make_plan(cluster, {.points = 2 * tile + tile / 2});
  const double whole_rows = 3 * 1 + 2 * 2 + 4 + 8;
  const double last_row = (2 * 1 + 2 * 4 + 16) / 2.0 + (1 + 2 + 2 * 8) / 4.0;
  EXPECT_NEAR(plan.predicted_seconds, whole_rows + last_row, 1e-9);
  EXPECT_NEAR(plan.lp_seconds, whole_rows + last_row, 1e-9);
}

TEST(Planner, NamesWhatIsWrongWithACluster) {
  const auto refusal = [](const std::function<void(Cluster&)>& spoil, std::size_t side = 4) {
    Cluster cluster{tile, 1e9, {{"cpu", 2, 0, {cores(4)}}}};
    spoil(cluster);
    try {
      plan_for(cluster, side);
    } catch (const InputError& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  const auto set_gemm = [](std::optional<double> seconds) {
    return [=](Cluster& c) { c.nodes[0].workers[0][Kernel::gemm] = seconds; };
  };
  EXPECT_THAT(refusal([](Cluster& c) { c.nodes.clear(); }), HasSubstr("no nodes"));
  EXPECT_THAT(refusal([](Cluster& c) { c.nodes[0].count = 0; }),
              HasSubstr("'cpu' have a count of 0"));
  EXPECT_THAT(refusal([](Cluster& c) { c.nodes[0].count = SIZE_MAX; }), HasSubstr("10000 nodes"));
  EXPECT_THAT(refusal([](Cluster& c) { c.nodes[0].workers.clear(); }), HasSubstr("no workers"));
  EXPECT_THAT(refusal([](Cluster& c) { c.nodes[0].workers[0].count = 0; }),
              HasSubstr("count of 0"));
  EXPECT_THAT(refusal([](Cluster& c) { c.tile = 0; }), HasSubstr("tile is 0"));
  EXPECT_THAT(refusal([](Cluster& c) { c.network_bytes_per_second = 0; }), HasSubstr("network"));
  for (const double seconds : {0.0, -1.0, detail::never, std::nan(""), 1e-320, 1e300}) {
    EXPECT_THAT(refusal(set_gemm(seconds)), HasSubstr("seconds for gemm"));
  }
  EXPECT_THAT(refusal(set_gemm(std::nullopt)), HasSubstr("can run gemm"));
  EXPECT_THAT(refusal([](Cluster&) {}, 0), HasSubstr("at least one point"));
  EXPECT_THAT(refusal([](Cluster&) {}, 5'001), HasSubstr("at most 5000"));
}

// The prediction.

/// Runs a plan event by event. A free worker takes the ready task that writes the leftmost tile,
/// but does not let a panel fall far behind. A message holds its sender's and its receiver's link.
class Simulation {
 public:
  Simulation(const Cluster& cluster, const Plan& plan)
      : nodes_(each_node(cluster)),
        points_(plan.points),
        hop_(tile_bytes / cluster.network_bytes_per_second) {
    for (const Task& task : tasks_of(plan.generation.side)) add(task, node_of(plan, task));
  }

  double seconds() {
    std::set<std::pair<std::size_t, std::size_t>> ready;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      if (jobs_[job].waits == 0) ready.emplace(jobs_[job].rank, job);
    }
    std::multimap<double, std::size_t> running;
    for (double now = 0;;) {
      std::erase_if(ready, [&](const auto& entry) {
        const Job& job = jobs_[entry.second];
        for (const int* free : job.needs) {
          if (*free == 0) return false;
        }
        for (int* free : job.needs) --*free;
        running.emplace(now + job.seconds, entry.second);
        return true;
      });
      if (running.empty()) return now;
      now = running.begin()->first;
      while (!running.empty() && running.begin()->first == now) {
        const Job& job = jobs_[running.extract(running.begin()).mapped()];
        for (int* free : job.needs) ++*free;
        for (const std::size_t next : job.next) {
          if (--jobs_[next].waits == 0) ready.emplace(jobs_[next].rank, next);
        }
      }
    }
  }

 private:
  struct Job {
    double seconds;
    std::size_t rank;
    std::vector<int*> needs;  ///< Counts of free workers or links.
    std::vector<std::size_t> next;
    int waits;
  };

  [[nodiscard]] double height_of(std::size_t row) const {
    return static_cast<double>(std::min(tile, points_ - row * tile)) / tile;
  }

  int* resource(std::uint32_t node, int which, std::size_t count = 1) {
    return &free_.try_emplace({node, which}, static_cast<int>(count)).first->second;
  }

  std::size_t add_job(Job job, const std::vector<std::size_t>& after) {
    job.waits = static_cast<int>(after.size());
    for (const std::size_t earlier : after) jobs_[earlier].next.push_back(jobs_.size());
    jobs_.push_back(std::move(job));
    return jobs_.size() - 1;
  }

  /// The job after which `node` has the tile. A copy waits until those of earlier panels are used.
  std::size_t fetch(Tile wanted, std::uint32_t node, bool copy) {
    const auto [job, from] = written_.at(wanted);
    if (from == node) return job;
    if (!messages_.contains({job, node})) {
      std::vector<std::size_t> after{job};
      for (std::size_t k = 0; copy && k + panels_ahead <= wanted.second; ++k) {
        after.insert(after.end(), readers_[{node, k}].begin(), readers_[{node, k}].end());
      }
      messages_[{job, node}] =
          add_job({hop_, jobs_[job].rank, {resource(from, -1), resource(node, -2)}}, after);
    }
    return messages_[{job, node}];
  }

  /// A node's last group of workers that can run a kernel runs all its tasks.
  void add(const Task& task, std::uint32_t node) {
    std::vector<std::size_t> after;
    if (task.kernel != Kernel::generate) after.push_back(fetch(task.writes, node, false));
    for (const Tile& read : task.reads) after.push_back(fetch(read, node, true));
    int group = static_cast<int>(nodes_[node].workers.size()) - 1;
    while (!nodes_[node].workers[group][task.kernel]) --group;
    const Workers& workers = nodes_[node].workers[group];
    const auto [i, j] = task.writes;
    const std::size_t rank = (std::min(j, task.panel + panels_ahead - 2) * 100 + j) * 100 + i;
    const std::size_t job = add_job({*workers[task.kernel] * height_of(i) * height_of(j),
                                     rank,
                                     {resource(node, group, workers.count)}},
                                    after);
    for (const Tile& read : task.reads) {
      if (written_.at(read).second != node) readers_[{node, task.panel}].push_back(job);
    }
    written_[task.writes] = {job, node};
  }

  std::vector<NodeKind> nodes_;
  std::size_t points_;
  double hop_;
  std::vector<Job> jobs_;
  std::map<std::pair<std::uint32_t, int>, int> free_;
  std::map<Tile, std::pair<std::size_t, std::uint32_t>> written_;
  std::map<std::pair<std::size_t, std::uint32_t>, std::size_t> messages_;
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<std::size_t>> readers_;
};

TEST(PlannerPrediction, IsNearAnEventSimulation) {
  const NodeKind accelerated{
      "gpu",
      1,
      0,
      {without(cores(4), {Kernel::potrf, Kernel::trsm, Kernel::syrk, Kernel::gemm}), gpu()}};
  const NodeKind plain{"cpu", 1, 0, {cores(16)}};
  const std::vector<Cluster> clusters{
      ranks_of_8_4_2(),
      ranks_of_8_4_2(2e8),
      {tile, 1e10, {accelerated, plain}},
      {tile, 1e10, {accelerated, accelerated, plain}},
      {tile, 2e9, {{"many", 9, 0, {cores(4)}}}},
      {tile, 5e9, {{"a", 2, 0, {cores(4, 2e-3, 0.1)}}, {"b", 2, 0, {cores(4, 1e-2, 0.03)}}}}};
  for (std::size_t c = 0; c < clusters.size(); ++c) {
    for (const std::size_t side : {5, 12, 20}) {
      for (const auto how :
           {Distribution::block_cyclic, Distribution::one_d_one_d, Distribution::planned}) {
        const Plan plan = plan_for(clusters[c], side, how);
        EXPECT_NEAR(plan.predicted_seconds / Simulation(clusters[c], plan).seconds(), 1, 0.2)
            << "cluster " << c << ", side " << side << ", " << name_of(how);
      }
    }
  }
}

// With cores that are all alike, the program's shares are those of 1D-1D. The gain is in the maps.
TEST(PlannerPrediction, ThePlanBeatsPlain1D1DInAnEventSimulation) {
  const Cluster cluster{
      tile, 5e9, {{"4", 1, 0, {cores(4)}}, {"2", 1, 0, {cores(2)}}, {"1", 1, 0, {cores(1)}}}};
  std::vector<double> speed_ups;
  for (std::size_t points = 10'000; points < 12'500; points += 430) {
    const auto seconds = [&](Distribution how) {
      return Simulation(cluster, make_plan(cluster, {.points = points, .distribution = how}))
          .seconds();
    };
    speed_ups.push_back(seconds(Distribution::one_d_one_d) / seconds(Distribution::planned));
  }
  // Where the shares happen to round well, they tie.
  EXPECT_GT(detail::sum_of(speed_ups) / static_cast<double>(speed_ups.size()), 1.01);
}

}  // namespace
}  // namespace yoke::geo
