#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <yoke/core/detail/hash.hpp>
#include <yoke/geo/planner/bound.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/trace.hpp>
#include <yoke/geo/trace/bins.hpp>
#include <yoke/geo/trace/groups.hpp>
#include <yoke/geo/trace/lanes.hpp>

#include "../io/scratch.hpp"
#include "simulated_trace.hpp"

namespace yoke::geo::detail::tracing {
namespace {

using namespace std::string_literals;
using enum Activity;
using test::SimulatedTrace;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Ten seconds, in which two CPU workers are busy for 8 and 4, and a GPU from 2 to 8. A third CPU
/// worker, a second GPU and a whole node have no task.
Trace small_trace() {
  Trace trace{.points = 200, .tile = 100, .seconds = 10, .complete = true, .nodes = {}};
  trace.nodes = {
      {"first",
       {{"cpu"}, {"cpu"}, {"cpu"}},
       {{7, 9, 1, 0, potrf}, {0, 1, 0, 0, generate}, {1, 6, 0, 0, potrf}, {0, 4, 0, 1, generate}},
       {{0, 1000, 0}, {5, 3000, 0}}},
      {"unused", {{"cpu"}}, {}, {}},
      {"third",
       {{"cuda:0"}, {"cuda:0"}, {"cuda:1"}},
       {{2, 6, 0, 0, trsm}, {4, 8, 0, 1, syrk}, {7, 7, 0, 0, solve}},
       {{2, 500, 5'000'000'000}}}};
  return trace;
}

TEST(Summary, CountsAGpuOnceAndLeavesOutWorkersWithNoTask) {
  EXPECT_DOUBLE_EQ(summarise(small_trace()).idle_fraction, 1 - (8 + 4 + 6) / 30.0);
}

TEST(Summary, MeasuresTheOverlapFromTheFirstPotrfToTheLastGeneration) {
  Trace trace = small_trace();
  EXPECT_EQ(summarise(trace).overlap_seconds, 4 - 1);
  trace.nodes[0].tasks[3].end = 0.5;
  EXPECT_EQ(summarise(trace).overlap_seconds, 0);
}

TEST(Summary, GivesTheLinearProgramEachLanesMeanTimes) {
  // The GPU's two tasks each run for 2 s alone and for 2 s together, which makes 3 s.
  Cluster cluster{100, 0, {{"", 1, 0, {{2, {2.5, 3.5}}}}, {"", 1, 0, {{1, {}}}}}};
  cluster.nodes[1].workers[0][Kernel::trsm] = cluster.nodes[1].workers[0][Kernel::syrk] = 3;
  EXPECT_EQ(summarise(small_trace()).lp_seconds, lp_seconds(cluster, 2));
}

TEST(Summary, BoundsOneWorkerByAllItsWorkButTheSolve) {
  // Three tiles a side: 6 to generate, 3 each of potrf, trsm and syrk, and 1 gemm.
  EXPECT_NEAR(summarise(SimulatedTrace::of({{1}}, 3)).lp_seconds.value_or(0),
              6 * 0.12 + 3 * (0.012 + 0.025 + 0.025) + 0.045, 1e-6);
}

TEST(Summary, HasNoBoundIfAKernelThatIsNeededNeverRan) {
  Trace trace = small_trace();
  trace.points = 201;
  EXPECT_FALSE(summarise(trace).lp_seconds);
}

TEST(Summary, DoesNotTakeMissingTasksForIdleTime) {
  Trace trace = small_trace();
  trace.complete = false;
  trace.seconds = 1000;
  // The third node's record stops at 8, which cuts a second off the first node's last task.
  EXPECT_DOUBLE_EQ(summarise(trace).idle_fraction, 1 - (7 + 4 + 6) / 24.0);
  EXPECT_FALSE(summarise(trace).lp_seconds);
}

TEST(Summary, IsZeroForNoTasksAndForNoTime) {
  Trace trace;
  for (int tasks = 0; tasks < 2; ++tasks) {
    const TraceSummary summary = summarise(trace);
    EXPECT_EQ(summary.idle_fraction, 0);
    EXPECT_EQ(summary.overlap_seconds, 0);
    EXPECT_FALSE(summary.lp_seconds);
    trace.nodes.push_back({"", {{"cpu"}}, {{0, 0, 0, 0, potrf}}, {}});
  }
}

TEST(Summary, NamesTheNodeWhoseTaskCannotBe) {
  const auto message_for = [](Trace::Task task) {
    Trace trace = small_trace();
    trace.nodes[1].tasks.push_back(task);
    return test::message_of([&] { summarise(trace); });
  };
  EXPECT_EQ(message_for({2, 1, 0, 0, gemm}),
            "node 1 of the trace has a task that ends before it begins");
  EXPECT_THAT(message_for({1, 2, 0, 1, gemm}), HasSubstr("a worker that it does not list"));
  EXPECT_THAT(message_for({1, std::nan(""), 0, 0, gemm}), HasSubstr("not finite"));
}

TEST(Lanes, ShareAGpuAsCountingItsTasksSecondBySecondDoes) {
  constexpr int length = 60;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Trace::Node node{"", {{"cuda:0"}}, {}, {}};
    for (std::uint64_t i = 0; i < 25; ++i) {
      const std::uint64_t bits = yoke::detail::mix(i, seed);
      const auto begin = static_cast<double>(bits % 50);
      node.tasks.push_back({begin, begin + static_cast<double>((bits >> 20) % 8), 0, 0,
                            static_cast<Activity>((bits >> 40) % activity_names.size())});
    }
    ByActivity<double> expected{};
    for (int second = 0; second < length; ++second) {
      const auto runs = [&](const Trace::Task& t) { return t.begin <= second && second < t.end; };
      const auto at_once = static_cast<double>(std::ranges::count_if(node.tasks, runs));
      for (const Trace::Task& task : node.tasks) {
        if (runs(task)) expected[index_of(task.activity)] += 1 / at_once;
      }
    }
    const ByActivity<double> busy = lanes_of(node).at(0).busy_seconds(length);
    for (std::size_t a = 0; a < busy.size(); ++a) EXPECT_NEAR(busy[a], expected[a], 1e-12);
  }
}

TEST(Bins, HoldTheMeanOfALoad) {
  Load load({8, 4});
  load.add(1, 7, 1);
  load.add(2.5, 3, 2);
  load.add(5, 5, 1);
  load.add(7.5, 99, 1);
  EXPECT_THAT(load.means(), ElementsAre(0.5, 1.5, 1, 0.75));
}

TEST(Bins, KeepEvenABriefPeakOfMemory) {
  const Trace::Node node{"", {}, {}, {{2.5, 10, 0}, {4.5, 90, 0}, {4.6, 20, 0}}};
  std::vector<double> peaks(4);
  include_peaks(peaks, node, &Trace::MemoryUse::host_bytes, {8, 4});
  EXPECT_THAT(peaks, ElementsAre(0, 10, 90, 20));
}

TEST(Groups, KeepUnlikeNodesApartWhileThereIsRoom) {
  Trace trace;
  trace.nodes.resize(7);
  trace.nodes[6].workers = {{"cuda:0"}};
  const auto sizes = [&](std::size_t most) {
    std::vector<std::size_t> all;
    for (const NodeGroup& group : groups_of(trace, most)) all.push_back(group.nodes.size());
    return all;
  };
  EXPECT_THAT(sizes(7), ElementsAre(1, 1, 1, 1, 1, 1, 1));
  EXPECT_THAT(sizes(3), ElementsAre(3, 3, 1));
  EXPECT_THAT(sizes(1), ElementsAre(7));
}

class TracePanels : public test::WithFiles {
 protected:
  /// The page from the trace's heading on.
  std::string panels_of(const Trace& trace) {
    const Observations data{{{{"x", {0, 1, 2}}}, {}}, {"value", {3, 1, 2}}};
    Model model;
    model.parameters = {1, 1, 0.5, 0};
    io::OutputFile out(folder / "report.html");
    write_report(out, {"", data, model, nullptr, nullptr, {}, {}, &trace}, cpu);
    const std::string page = content(out.path());
    return page.substr(page.find("How the work went"));
  }

  static void expect_all(const std::string& page, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) EXPECT_THAT(page, HasSubstr(text));
  }
};

TEST_F(TracePanels, ShowEachLaneWithItsIdleShareAndEachMemoryWithItsPeak) {
  const std::string page = panels_of(small_trace());
  expect_all(page, {">Cholesky iteration<", ">Occupation<", ">Memory<", ">0: first<", ">2 CPUs<",
                    ">40.0%<", ">no tasks<", ">cuda:0<", ">2.93 KiB<", ">4.657 GiB<",
                    "idle for 40.0% of the time", "overlapped for 3\u00A0s",
                    "factorisation ended at 9\u00A0s",
                    "Linear program, predicted: ", "covers only generation and factorisation"});
  EXPECT_THAT(page, Not(HasSubstr("cuda:1")));
}

TEST_F(TracePanels, PutAnIterationFromItsFirstTaskToItsLast) {
  Trace trace = small_trace();
  trace.points = 0;  // With no bound, the axis has 69 points to the second.
  expect_all(panels_of(trace), {"v15h-483z", "v15h-138z"});
}

TEST_F(TracePanels, SayThatTasksAreMissingAndGoWithoutTheBound) {
  Trace trace = small_trace();
  trace.complete = false;
  const std::string page = panels_of(trace);
  expect_all(page, {"too many tasks", "idle for 29.2% of the first 8\u00A0s"});
  EXPECT_THAT(page, Not(HasSubstr("predict")));
}

TEST_F(TracePanels, ShowNamesAsText) {
  Trace trace = small_trace();
  trace.nodes[0].name = "<x-tag>";
  trace.nodes[1].name = "éééééééééééééééééééé-017.example.org";
  trace.nodes[2].workers[0].device = "<x-tag>";
  const std::string page = panels_of(trace);
  expect_all(page, {"0: &lt;x-tag&gt;", ">1: éééééééé…éé-017<"});
  EXPECT_THAT(page, Not(HasSubstr("<x-tag")));
}

TEST_F(TracePanels, NeedNeitherTasksNorTime) {
  EXPECT_THAT(panels_of({.seconds = 1}), HasSubstr("0 tasks ran on 0 nodes"));
  Trace trace;
  trace.nodes.push_back({"", {{"cpu"}}, {{0, 0, 4'294'967'295, 0, potrf}}, {}});
  trace.nodes.emplace_back();
  expect_all(panels_of(trace), {"1 task ran on 2 nodes", ">Rank 0<", ">1 CPU<"});
}

TEST_F(TracePanels, StaySmallForManyNodesAndManyGpus) {
  std::vector<SimulatedTrace::Machine> machines(48, {4});
  machines.resize(64, {2, 1});
  const std::string page = panels_of(SimulatedTrace::of(machines, 32));
  expect_all(page, {"64 nodes are shown in 16 groups", ">Ranks 60–63<", ">4 GPUs<"});
  EXPECT_LT(page.size(), 300'000U);

  machines.assign(5, {0, 8});
  EXPECT_THAT(panels_of(SimulatedTrace::of(machines, 24)), HasSubstr("GPUs are shown together"));
}

class TraceFile : public test::WithFiles {
 protected:
  using Json = nlohmann::json;

  Json written(const Trace& trace) {
    io::OutputFile out(folder / "trace.json");
    write_trace(out, trace);
    return Json::parse(content(out.path()));
  }

  static std::vector<Json> named(const Json& document, const std::string& name) {
    std::vector<Json> events;
    for (const Json& event : document.at("traceEvents")) {
      if (event.at("name") == name) events.push_back(event);
    }
    return events;
  }
};

TEST_F(TraceFile, HasAProcessForEachNodeAndAThreadForEachWorker) {
  const Json document = written(small_trace());
  EXPECT_EQ(document.at("metadata"), Json::parse(R"({"format": "yoke-geo-trace", "version": 1,
      "points": 200, "tile": 100, "seconds": 10, "complete": true})"));
  EXPECT_EQ(document.at("traceEvents").size(), 3 + 7 + 7 + 3);
  EXPECT_EQ(named(document, "process_name").at(2), Json::parse(R"({"pid": 3, "ph": "M",
      "name": "process_name", "args": {"name": "rank 2: third"}})"));
  EXPECT_EQ(named(document, "thread_name").at(5), Json::parse(R"({"pid": 3, "tid": 9, "ph": "M",
      "name": "thread_name", "args": {"name": "cuda:0 stream 1"}})"));
  EXPECT_EQ(named(document, "syrk").at(0), Json::parse(R"({"pid": 3, "tid": 9, "ph": "X",
      "name": "syrk", "ts": 4e6, "dur": 4e6, "args": {"iteration": 0}})"));
  EXPECT_EQ(named(document, "potrf").at(0).at("args").at("iteration"), 1);
  EXPECT_EQ(named(document, "memory").at(2), Json::parse(R"({"pid": 3, "ph": "C", "ts": 2e6,
      "name": "memory", "args": {"host_bytes": 500, "gpu_bytes": 5000000000}})"));
}

TEST_F(TraceFile, IsValidWithNoNodesAndWithAnyBytesInAName) {
  EXPECT_TRUE(written({}).at("traceEvents").empty());
  Trace trace = small_trace();
  trace.nodes[0].name = "\"{}\\\n\0H\xF6he é"s;
  for (int byte = 0; byte < 256; ++byte)
    trace.nodes[1].workers[0].device += static_cast<char>(byte);
  EXPECT_EQ(named(written(trace), "process_name").at(0).at("args").at("name"),
            "rank 0: \"{}\\\n\0H\uFFFDhe é"s);
}

TEST_F(TraceFile, KeepsEveryTaskOfALongTraceEndToEnd) {
  constexpr std::uint32_t tasks = 15'000;  // More than is written in one piece.
  Trace trace;
  trace.nodes.push_back({"", {{"cpu"}}, {}, {}});
  for (std::uint32_t i = 0; i < tasks; ++i) {
    trace.nodes[0].tasks.push_back({i / 7e3, (i + 1) / 7e3, i, 0, gemm});
  }
  const std::vector<Json> events = named(written(trace), "gemm");
  ASSERT_EQ(events.size(), tasks);
  long long end = 0;
  for (const Json& event : events) {
    ASSERT_EQ(std::llround(1e3 * event.at("ts").get<double>()), end);
    end += std::llround(1e3 * event.at("dur").get<double>());
  }
  EXPECT_EQ(end, std::llround(tasks / 7e3 * 1e9));
}

}  // namespace
}  // namespace yoke::geo::detail::tracing
