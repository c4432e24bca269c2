#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include <yoke/remote/policy/policy.hpp>
#include <yoke/remote/simulator/event_loop.hpp>

namespace yoke::remote {
namespace {

using detail::Transfer;
using testing::ElementsAre;
using testing::FieldsAre;
using Fate = JobOutcome::Fate;

testing::Matcher<JobOutcome> ran(double start, double end, unsigned borrowed = 0,
                                 unsigned migrations = 0) {
  return FieldsAre(Fate::ran, testing::DoubleEq(start), testing::DoubleEq(end), borrowed,
                   migrations);
}

TracedJob job(double submit, double duration, std::uint32_t gpus, std::uint32_t nodes = 0) {
  return {submit, duration, std::nullopt, gpus, nodes};
}

JobTrace trace_of(std::vector<TracedJob> jobs) { return {std::move(jobs), {}, {}}; }

SimulateOptions on(std::uint32_t nodes, std::uint32_t gpus, Policy policy, bool backfill = false) {
  return {nodes, gpus, policy, backfill, 1, {1.25, 4, 1}, {}};
}

/// On 2 nodes of 2 GPUs, the last job finds one idle on each. Its node has another at 100.
JobTrace scattered(double duration = 100) {
  return trace_of({job(0, 100, 1), job(0, 10, 1), job(0, 200, 1), job(20, duration, 2)});
}

TEST(Simulator, UnderFcfsAJobWaitsForAWholeNode) {
  const Simulation result = simulate(scattered(), on(2, 2, Policy::fcfs));
  EXPECT_THAT(result.outcomes, ElementsAre(ran(0, 100), ran(0, 10), ran(0, 200), ran(100, 200)));
  EXPECT_EQ(result.mean_wait, 20);
  EXPECT_EQ(result.mean_lifetime, 122.5);
  EXPECT_EQ(result.makespan, 200);
  EXPECT_DOUBLE_EQ(result.gpu_occupancy, 510.0 / 800);
}

TEST(Simulator, ABorrowerThatStaysIsSlowToItsEnd) {
  EXPECT_THAT(simulate(scattered(), on(2, 2, Policy::remote)).outcomes[3], ran(20, 145, 1));
}

TEST(Simulator, AMigrationPausesTheJobAndHoldsBothGpus) {
  SimulateOptions options = on(2, 2, Policy::migrate);
  options.costs.home_slowdown = 1.125;
  const Simulation result = simulate(scattered(), options);
  // By 100 it has done 64 s of its work. The other 36 take 40.5 s, from 104.
  EXPECT_THAT(result.outcomes[3], ran(20, 144.5, 1, 1));
  EXPECT_THAT(result.levels,
              ElementsAre(FieldsAre(0, 3, 0), FieldsAre(10, 2, 0), FieldsAre(20, 4, 1),
                          FieldsAre(104, 3, 0), FieldsAre(144.5, 1, 0), FieldsAre(200, 0, 0)));
}

TEST(Simulator, EachBorrowedGpuHasAPauseOfItsOwn) {
  const JobTrace trace =
      trace_of({job(0, 100, 2), job(0, 200, 2), job(0, 200, 2), job(20, 100, 3)});
  EXPECT_THAT(simulate(trace, on(3, 3, Policy::migrate)).outcomes[3], ran(20, 144, 2, 2));
}

TEST(Simulator, AJobBorrowsOnlyIfItExpectsToEndSooner) {
  // It would save a wait of 80 s, which is what 320 s of work lose by being remote.
  EXPECT_THAT(simulate(scattered(316), on(2, 2, Policy::remote)).outcomes[3], ran(20, 415, 1));
  EXPECT_THAT(simulate(scattered(320), on(2, 2, Policy::remote)).outcomes[3], ran(100, 420));
  EXPECT_THAT(simulate(scattered(320), on(2, 2, Policy::migrate)).outcomes[3], ran(20, 360, 1, 1));
}

TEST(Simulator, AJobThatDidNotOptInWaits) {
  SimulateOptions options = on(2, 2, Policy::migrate);
  options.opt_in = 0;
  EXPECT_THAT(simulate(scattered(), options).outcomes[3], ran(100, 200));
}

TEST(Simulator, ThePolicyKnowsTheLimitsAndNotTheDurations) {
  JobTrace trace = scattered();
  trace.jobs[0].duration = 21;
  const Simulation told = simulate(trace, on(2, 2, Policy::remote));
  EXPECT_THAT(told.outcomes[3], ran(21, 121));
  EXPECT_TRUE(told.optimistic);
  for (TracedJob& each : trace.jobs) each.limit = 200;
  const Simulation misled = simulate(trace, on(2, 2, Policy::remote));
  EXPECT_THAT(misled.outcomes[3], ran(20, 145, 1));
  EXPECT_FALSE(misled.optimistic);
}

TEST(Simulator, BackfillTakesOnlyWhatEndsBeforeTheHeadStarts) {
  const JobTrace trace = trace_of({job(0, 100, 1), job(1, 10, 2), job(2, 99, 1), job(2, 98, 1)});
  EXPECT_THAT(simulate(trace, on(1, 2, Policy::fcfs, true)).outcomes,
              ElementsAre(ran(0, 100), ran(100, 110), ran(110, 209), ran(2, 100)));
}

TEST(Simulator, BackfillDelaysNoJobThatHasAReservation) {
  // The last job leaves room for the first that waits, but would delay the second.
  const JobTrace trace = trace_of({job(0, 100, 3), job(1, 10, 2), job(2, 10, 4), job(3, 500, 1)});
  SimulateOptions options = on(1, 4, Policy::fcfs, true);
  EXPECT_THAT(simulate(trace, options).outcomes,
              ElementsAre(ran(0, 100), ran(100, 110), ran(503, 513), ran(3, 503)));
  options.reservations = 2;
  EXPECT_THAT(simulate(trace, options).outcomes,
              ElementsAre(ran(0, 100), ran(100, 110), ran(110, 120), ran(120, 620)));
}

TEST(Simulator, UnderBackfillAJobBorrowsOnlyWhatNoWaitingJobCanUse) {
  JobTrace trace = scattered();
  trace.jobs.push_back(job(20, 30, 1));
  EXPECT_THAT(simulate(trace, on(2, 2, Policy::migrate)).outcomes[3], ran(20, 140, 1, 1));
  const Simulation result = simulate(trace, on(2, 2, Policy::migrate, true));
  EXPECT_THAT(result.outcomes[4], ran(20, 50));
  EXPECT_THAT(result.outcomes[3], ran(50, 164, 1, 1));
}

TEST(Simulator, UnderBackfillNoJobBorrowsWhileMostWantOneGpu) {
  JobTrace trace = trace_of(std::vector(100, job(0, 0, 1)));
  for (TracedJob each : scattered().jobs) {
    ++each.submit;
    trace.jobs.push_back(each);
  }
  SimulateOptions options = on(2, 2, Policy::migrate, true);
  EXPECT_THAT(simulate(trace, options).outcomes.back(), ran(101, 201));
  EXPECT_THAT(simulate(trace, on(2, 2, Policy::migrate)).outcomes.back(), ran(21, 141, 1, 1));
  options.always_borrow = true;
  EXPECT_THAT(simulate(trace, options).outcomes.back(), ran(21, 141, 1, 1));
}

TEST(Simulator, AJobBorrowsOnTheNodeWhereItWillBeHomeSoonest) {
  const JobTrace trace = trace_of({job(0, 900, 2), job(0, 100, 3), job(0, 5, 2), job(10, 500, 3)});
  // The first node has two idle GPUs until 900. The second has one, and all four at 100.
  EXPECT_THAT(simulate(trace, on(2, 4, Policy::migrate)).outcomes[3], ran(10, 536, 2, 2));
}

TEST(Simulator, JobsWithNoGpusOrTooManyAreSkipped) {
  const JobTrace trace =
      trace_of({job(0, 1, 0), job(0, 1, 5), job(0, 1, 3, 1), job(0, 1, 1, 3), job(7, 2, 3)});
  const Simulation result = simulate(trace, on(2, 2, Policy::migrate));
  std::vector<Fate> fates(result.outcomes.size());
  std::ranges::transform(result.outcomes, fates.begin(), &JobOutcome::fate);
  EXPECT_THAT(fates, ElementsAre(Fate::has_no_gpus, Fate::too_large, Fate::too_large,
                                 Fate::too_large, Fate::ran));
  EXPECT_EQ(result.makespan, 2);
  EXPECT_EQ(result.gpu_occupancy, 0.75);
}

TEST(Simulator, RefusesWhatMakesNoSenseAndStopsWhenAsked) {
  SimulateOptions options = on(2, 2, Policy::migrate);
  EXPECT_THROW(simulate(trace_of({job(0, std::nan(""), 1)}), options), InputError);
  EXPECT_THROW(simulate(scattered(), on(0, 2, Policy::fcfs)), InputError);
  EXPECT_THROW(simulate(scattered(), on(1 << 16, 1 << 16, Policy::fcfs)), InputError);
  options.progress = [](const Progress&) { return false; };
  EXPECT_THROW(simulate(scattered(), options), Cancelled);
  options.costs.remote_slowdown = 0.5;
  EXPECT_THROW(simulate(scattered(), options), InputError);
}

TEST(Simulator, BackfillsFromTheFarEndOfAVeryLongQueue) {
  // Limits fall along the queue, and only the last job is short enough to pass its head.
  constexpr int waiting = 100'000;
  JobTrace trace = trace_of({job(0, 2 * waiting, 1), job(0, 1, 2)});
  for (int i = 1; i < waiting; ++i) trace.jobs.push_back(job(i, (4 * waiting) - i, 1));
  trace.jobs.push_back(job(waiting, 1, 1));
  const Simulation result = simulate(trace, on(1, 2, Policy::migrate, true));
  EXPECT_THAT(result.outcomes.back(), ran(waiting, waiting + 1));
  EXPECT_THAT(result.outcomes[1], ran(2 * waiting, (2 * waiting) + 1));
}

/// A small, busy cluster. Whole times make many events fall on one instant.
struct RandomCase {
  RandomCase(unsigned seed, Policy policy, bool backfill, bool has_limits) {
    std::mt19937 engine(seed);
    const auto draw = [&](unsigned low, unsigned high) {
      return low + static_cast<unsigned>(engine() % (high - low + 1));
    };
    options = {draw(2, 6), draw(2, 4), policy, backfill, 1, {2, 0, 1}, {}};
    double time = 0;
    for (int count = 0; count < 60; ++count) {
      time += draw(0, 8);
      const double duration = draw(0, 2) == 0 ? draw(30, 90) : draw(1, 12);
      TracedJob& each =
          trace.jobs.emplace_back(job(time, duration, draw(1, options.gpus_per_node)));
      if (draw(0, 7) == 0) each.nodes = draw(1, options.nodes);
      if (draw(0, 7) == 0 && each.nodes == 0) each.gpus += options.gpus_per_node;
      if (has_limits) each.limit = draw(1, 120);  // Some jobs overrun.
    }
  }

  /// What a job wants of each of its nodes, the most first.
  [[nodiscard]] std::vector<std::uint32_t> shares(std::size_t index) const {
    const TracedJob& each = trace.jobs[index];
    std::vector<std::uint32_t> wanted(each.nodes, each.gpus);
    for (std::uint32_t left = each.gpus; each.nodes == 0 && left > 0; left -= wanted.back()) {
      wanted.push_back(std::min(left, options.gpus_per_node));
    }
    return wanted;
  }

  /// The lowest-numbered nodes that fit the job, or none.
  [[nodiscard]] std::vector<std::size_t> fit(std::size_t index,
                                             std::vector<std::int64_t> held) const {
    std::vector<std::size_t> nodes;
    for (const std::uint32_t share : shares(index)) {
      const auto node = std::ranges::find_if(
          held, [&](std::int64_t gpus) { return gpus + share <= options.gpus_per_node; });
      if (node == held.end()) return {};
      *node = options.gpus_per_node;
      nodes.push_back(static_cast<std::size_t>(node - held.begin()));
    }
    return nodes;
  }

  Simulation run() {
    return detail::simulate_observed(trace, options,
                                     [&](const Transfer& each) { ledger.push_back(each); });
  }

  JobTrace trace;
  SimulateOptions options;
  std::vector<Transfer> ledger;
};

constexpr unsigned seeds = 60;

TEST(RandomTraces, FcfsAgreesWithAPlainTimetable) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    RandomCase test(seed, Policy::fcfs, false, true);
    const Simulation result = test.run();
    std::map<double, std::vector<std::int64_t>> held;  // By each node, in each second.
    const auto at = [&](double second) -> auto& {
      return held.try_emplace(second, test.options.nodes).first->second;
    };
    double start = 0;
    for (std::size_t index = 0; index < test.trace.jobs.size(); ++index) {
      const TracedJob& each = test.trace.jobs[index];
      start = std::max(start, each.submit);
      while (test.fit(index, at(start)).empty()) ++start;
      const auto nodes = test.fit(index, at(start));
      const auto shares = test.shares(index);
      for (int second = 0; second < each.duration; ++second) {
        for (std::size_t i = 0; i < nodes.size(); ++i) at(start + second)[nodes[i]] += shares[i];
      }
      ASSERT_THAT(result.outcomes[index], ran(start, start + each.duration)) << "seed " << seed;
    }
  }
}

/// Each job's start under backfill on particular nodes, from a table of the GPUs that each node has
/// promised in each second. It is made anew in every second in which a job comes or goes.
std::vector<double> starts_by_table(const RandomCase& test) {
  const std::vector<TracedJob>& jobs = test.trace.jobs;
  std::vector<double> starts(jobs.size(), detail::never);
  std::vector<std::vector<std::size_t>> nodes_of(jobs.size());
  std::set<double> instants;
  for (const TracedJob& each : jobs) instants.insert(each.submit);
  for (const double now : instants) {
    std::vector table(1, std::vector<std::int64_t>(test.options.nodes));
    const auto promise = [&](std::size_t index, const auto& nodes, double from, double until) {
      table.resize(std::max(table.size(), static_cast<std::size_t>(until - now) + 1), table.back());
      const auto shares = test.shares(index);
      for (auto second = static_cast<int>(from - now); second < until - now; ++second) {
        for (std::size_t i = 0; i < nodes.size(); ++i) table[second][nodes[i]] += shares[i];
      }
    };
    const auto fit_at = [&](std::size_t index, int first) {
      std::vector<std::int64_t> most(test.options.nodes);
      const int last = first + static_cast<int>(jobs[index].duration);
      for (int at = first; at < last && at < std::ssize(table); ++at) {
        std::ranges::transform(most, table[at], most.begin(), std::ranges::max);
      }
      return test.fit(index, most);
    };
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const double end = starts[index] + jobs[index].duration;
      if (starts[index] < now && end > now) promise(index, nodes_of[index], now, end);
    }
    std::uint32_t made = 0;
    for (std::size_t index = 0; index < jobs.size() && jobs[index].submit <= now; ++index) {
      if (starts[index] != detail::never) continue;
      int wait = 0;
      if (fit_at(index, 0).empty() && made++ >= test.options.reservations) continue;
      while (fit_at(index, wait).empty()) ++wait;
      nodes_of[index] = fit_at(index, wait);
      promise(index, nodes_of[index], now + wait, now + wait + jobs[index].duration);
      if (wait > 0) continue;
      starts[index] = now;
      instants.insert(now + jobs[index].duration);
    }
  }
  return starts;
}

std::vector<double> starts_of(const std::vector<JobOutcome>& outcomes) {
  std::vector<double> starts(outcomes.size());
  std::ranges::transform(outcomes, starts.begin(), &JobOutcome::start);
  return starts;
}

TEST(RandomTraces, SeveralReservationsAgreeWithAPlainTimetable) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    RandomCase test(seed, Policy::fcfs, true, false);
    test.trace.jobs.resize(30);
    test.options.reservations = seed % 2 == 0 ? 3 : 100;
    ASSERT_EQ(starts_of(test.run().outcomes), starts_by_table(test)) << "seed " << seed;
  }
}

TEST(RandomTraces, APoolIsOneNodeWithAllTheGpus) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    RandomCase test(seed, Policy::fcfs, seed % 3 != 0, seed % 2 == 0);
    test.options.reservations = seed % 3 == 1 ? 1 : 5;
    const std::vector<JobOutcome> pooled = simulate_pooled(test.trace, test.options);
    for (TracedJob& each : test.trace.jobs) each.gpus *= std::max(std::exchange(each.nodes, 0), 1U);
    test.options.gpus_per_node *= std::exchange(test.options.nodes, 1);
    ASSERT_EQ(starts_of(pooled), starts_of(test.run().outcomes)) << "seed " << seed;
  }
}

/// Checks from the transfers alone that no node gives more than it has, and that each job has all
/// its GPUs from its start to its end and none after.
void audit(const RandomCase& test, const Simulation& result) {
  std::vector<std::int64_t> of_node(test.options.nodes);
  std::map<std::pair<std::size_t, std::size_t>, std::int64_t> of_job_on_node;
  std::vector<double> gpu_seconds(test.trace.jobs.size());
  double time = 0;
  for (const Transfer& each : test.ledger) {
    ASSERT_GE(each.time, std::exchange(time, each.time));
    ASSERT_GE(each.time, result.outcomes[each.job].start);
    ASSERT_LE(each.time, result.outcomes[each.job].end);
    ASSERT_LE(of_node.at(each.node) += each.gpus, test.options.gpus_per_node);
    ASSERT_GE((of_job_on_node[{each.job, each.node}] += each.gpus), 0);
    gpu_seconds[each.job] -= static_cast<double>(each.gpus) * each.time;
  }
  ASSERT_THAT(of_node, testing::Each(0));
  ASSERT_EQ(result.jobs, test.trace.jobs.size());

  const Costs& costs = test.options.costs;
  for (std::size_t index = 0; index < test.trace.jobs.size(); ++index) {
    const JobOutcome& outcome = result.outcomes[index];
    const TracedJob& each = test.trace.jobs[index];
    const double run = outcome.end - outcome.start;
    const double pauses = outcome.migrations * costs.migration_seconds;
    const double slowest = outcome.borrowed_gpus > 0 ? costs.remote_slowdown : 1;
    ASSERT_GE(outcome.start, each.submit);
    ASSERT_GE(run + 1e-9, each.duration + pauses);
    ASSERT_LE(run - 1e-9, (each.duration * slowest) + pauses);
    const double extra = gpu_seconds[index] - (run * each.gpus * std::max(each.nodes, 1U));
    ASSERT_GE(extra + 1e-6, pauses);
    ASSERT_LE(extra - 1e-6, pauses * outcome.migrations);
  }
  ASSERT_NEAR(
      result.gpu_occupancy * result.makespan * test.options.nodes * test.options.gpus_per_node,
      std::accumulate(gpu_seconds.begin(), gpu_seconds.end(), 0.0), 1e-6);
}

TEST(RandomTraces, NoGpuIsGivenTwiceAndNoJobIsLost) {
  unsigned migrations = 0;
  for (unsigned seed = 0; seed < 2 * seeds; ++seed) {
    for (const Policy policy : {Policy::fcfs, Policy::remote, Policy::migrate}) {
      for (const bool backfill : {false, true}) {
        RandomCase test(seed, policy, backfill, seed % 2 == 0);
        test.options.costs = {1.3, static_cast<double>(seed % 3), 1.1};
        test.options.reservations = seed % 7 < 4 ? 1 : seed;
        test.options.opt_in = seed % 5 == 0 ? 0.5 : 1;
        test.trace.jobs[seed % 60].duration = 0;
        std::swap(test.trace.jobs[3], test.trace.jobs[40]);
        const Simulation result = test.run();
        ASSERT_NO_FATAL_FAILURE(audit(test, result)) << "seed " << seed;
        for (const JobOutcome& outcome : result.outcomes) migrations += outcome.migrations;
      }
    }
  }
  EXPECT_GT(migrations, 100);
}

/// When a job would have had GPUs of its own, had none passed it since it came to the head.
double unhindered_start(const RandomCase& test, const Simulation& result, std::size_t head,
                        double since) {
  std::vector<std::int64_t> held(test.options.nodes);
  double time = since;
  for (const Transfer& each : test.ledger) {
    if (each.job >= head && result.outcomes[each.job].start >= since) continue;
    if (each.time > time && !test.fit(head, held).empty()) break;
    time = std::max(time, each.time);
    held[each.node] += each.gpus;
  }
  return time;
}

TEST(RandomTraces, TheHeadIsNeverPushedBack) {
  unsigned borrowers_that_passed = 0;
  for (unsigned seed = 0; seed < 2 * seeds; ++seed) {
    for (const Policy policy : {Policy::fcfs, Policy::remote, Policy::migrate}) {
      // With true durations and free migrations, the policy's forecasts are exact.
      RandomCase test(seed, policy, true, false);
      const Simulation result = test.run();
      double since = 0;
      for (std::size_t head = 0; head < test.trace.jobs.size(); ++head) {
        const JobOutcome& outcome = result.outcomes[head];
        since = std::max(since, test.trace.jobs[head].submit);
        if (outcome.start < since && outcome.borrowed_gpus > 0) ++borrowers_that_passed;
        if (outcome.start <= since) continue;
        ASSERT_LE(outcome.start, unhindered_start(test, result, head, since))
            << "seed " << seed << ", job " << head << ", policy " << static_cast<int>(policy);
        since = outcome.start;
      }
    }
  }
  EXPECT_GT(borrowers_that_passed, 100);
}

/// Each job's start if, as in the broker, decide() walks the whole queue at each event.
std::vector<double> starts_by_decide(const RandomCase& test) {
  const std::vector<TracedJob>& jobs = test.trace.jobs;
  std::vector<double> starts(jobs.size(), detail::never);
  std::multimap<double, detail::Allocation> running;
  std::set<double> instants;
  for (const TracedJob& each : jobs) instants.insert(each.submit);
  for (const double now : instants) {
    running.erase(now);
    detail::ClusterState cluster(std::vector(test.options.nodes, test.options.gpus_per_node),
                                 false);
    detail::JobId id = 0;
    for (const auto& [end, allocation] : running) cluster.add(id++, allocation);

    std::vector<std::size_t> waiting;
    std::vector<detail::JobRequest> queue;
    for (std::size_t index = 0; index < jobs.size() && jobs[index].submit <= now; ++index) {
      if (starts[index] != detail::never) continue;
      const auto shares = test.shares(index);
      waiting.push_back(index);
      queue.push_back({static_cast<std::uint32_t>(shares.size()),
                       shares.front(),
                       shares.front() - shares.back(),
                       *jobs[index].limit,
                       true,
                       {},
                       {}});
    }
    const Costs& costs = test.options.costs;
    const std::uint32_t reservations = test.options.backfill ? test.options.reservations : 0;
    for (const auto& [place, allocation] :
         decide(cluster, queue, costs, reservations, now).starts) {
      const double slowdown = allocation.loans.empty() ? 1 : costs.remote_slowdown;
      const double end = now + (jobs[waiting[place]].duration * slowdown);
      starts[waiting[place]] = now;
      running.emplace(end, allocation);
      instants.insert(end);
    }
  }
  return starts;
}

TEST(RandomTraces, TheSimulatorStartsTheJobsThatTheBrokerWould) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    RandomCase test(seed, Policy::remote, seed % 4 != 0, true);
    test.options.costs.remote_slowdown = 1.25;
    test.options.reservations = seed % 4 == 1 ? 10 : 1;
    ASSERT_EQ(starts_of(test.run().outcomes), starts_by_decide(test)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace yoke::remote
