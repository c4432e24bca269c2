#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <yoke/core/hash.hpp>
#include <yoke/geo/trace.hpp>
#include <yoke/geo/trace/lanes.hpp>

#include "../io/scratch.hpp"

namespace yoke::geo::detail::tracing {
namespace {

using namespace std::string_literals;
using enum Activity;
using testing::ElementsAre;
using testing::HasSubstr;

/// Ten seconds, in which two CPU workers are busy for 8 and 4, and a GPU from 2 to 8. A third CPU
/// worker, a second GPU and a whole node have no task.
Trace small_trace() {
  Trace trace{.points = 200, .tile = 100, .seconds = 10, .is_whole = true, .nodes = {}};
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

TEST(Summary, DoesNotTakeMissingTasksForIdleTime) {
  Trace trace = small_trace();
  trace.is_whole = false;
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
      "points": 200, "tile": 100, "seconds": 10, "is_whole": true})"));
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
