// What the planner is told that a task costs, from traces whose times are made up.

#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

#include <yoke/geo/ranks/task_times.hpp>

namespace yoke::geo::detail {
namespace {

/// Each worker takes its tasks one after another, from time 0.
std::vector<Trace::Task> round_of(const std::vector<std::vector<double>>& workers) {
  std::vector<Trace::Task> tasks;
  for (std::uint16_t worker = 0; const std::vector<double>& lengths : workers) {
    double now = 0;
    for (const double length : lengths) {
      tasks.push_back({.begin = now, .end = now + length, .worker = worker});
      now += length;
    }
    ++worker;
  }
  return tasks;
}

/// Two workers on one core, each of which waits once for the other's four tasks.
std::vector<Trace::Task> interrupted_round() { return round_of({{1, 1, 1, 5}, {5, 1, 1, 1}}); }

TEST(TimeOfATask, IgnoresInterruptionsIfEachWorkerHasACore) {
  TaskTimes times(Contention::none, 2);
  for (int round = 0; round < 3; ++round) times.add_round(interrupted_round());
  EXPECT_EQ(times.seconds(), 1);
}

TEST(TimeOfATask, IncludesInterruptionsIfWorkersMustShareCores) {
  TaskTimes times(Contention::cores, 2);
  for (int round = 0; round < 3; ++round) times.add_round(interrupted_round());
  EXPECT_EQ(times.seconds(), 2);
}

TEST(TimeOfATask, IsItsShareOfAGpuThatRunsSeveralAtOnce) {
  TaskTimes times(Contention::gpus, 2);
  times.add_round(round_of({{3, 3}, {3, 3}, {2, 3}, {3, 2}}));
  EXPECT_EQ(times.seconds(), 1.5);  // Each GPU did four in six seconds.
}

TEST(TimeOfATask, IsNotThatOfASlowFirstRound) {
  for (const Contention contention : {Contention::none, Contention::cores, Contention::gpus}) {
    TaskTimes times(contention, 1);
    for (const double length : {50.0, 2.0, 2.0}) times.add_round(round_of({{length, length}}));
    EXPECT_EQ(times.seconds(), 2);
  }
}

}  // namespace
}  // namespace yoke::geo::detail
