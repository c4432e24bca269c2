// The JSON form of the Trace Event format: a process for each node and a thread for each worker.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <yoke/geo/trace.hpp>
#include <yoke/geo/trace/lanes.hpp>

namespace yoke::geo {
namespace detail::tracing {
namespace {

constexpr int version = 1;

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// To a whole nanosecond, so that tasks that touch do not overlap once a reader has rounded their
/// starts and lengths. Perfetto drops events before time 0.
double microseconds(double seconds) {
  constexpr double latest = 9e9;  // Readers count nanoseconds in 64 bits.
  return std::round(std::clamp(seconds, 0.0, latest) * 1e9) / 1e3;
}

class EventWriter {
 public:
  EventWriter(io::OutputFile& file, const Trace& trace)
      : file_(file),
        text_(fmt::format(R"({{"metadata":{{"format":"yoke-geo-trace","version":{},"points":{},)"
                          R"("tile":{},"seconds":{},"complete":{}}},"traceEvents":[)",
                          version, trace.points, trace.tile, trace.seconds, trace.complete)),
        next_thread_(trace.nodes.size() + 1) {}

  void add(const Trace::Node& node, std::size_t rank) {
    process_ = rank + 1;
    event(R"("ph":"M","name":"process_name","args":{{"name":{}}})",
          json_string(fmt::format("rank {}{}{}", rank, node.name.empty() ? "" : ": ", node.name)));
    std::map<std::string, std::size_t> seen;
    const std::size_t first_thread = next_thread_;
    for (const auto& [device] : node.workers) {
      const char* const noun = device == "cpu" ? "worker" : "stream";
      event(R"("ph":"M","tid":{},"name":"thread_name","args":{{"name":{}}})", next_thread_++,
            json_string(fmt::format("{} {} {}", device, noun, seen[device]++)));
    }
    for (const Trace::Task& task : node.tasks) {
      const double begin = microseconds(task.begin);
      event(R"("ph":"X","tid":{},"name":"{}","ts":{:.3f},"dur":{:.3f},"args":{{"iteration":{}}})",
            first_thread + task.worker, activity_names[index_of(task.activity)], begin,
            microseconds(task.end) - begin, task.iteration);
    }
    for (const Trace::MemoryUse& use : node.memory) {
      event(R"("ph":"C","name":"memory","ts":{:.3f},"args":{{"host_bytes":{},"gpu_bytes":{}}})",
            microseconds(use.time), use.host_bytes, use.gpu_bytes);
    }
  }

  void commit() {
    file_.write(text_ += "\n]}\n");
    file_.commit();
  }

 private:
  template <class... Values>
  void event(fmt::format_string<Values...> keys, Values&&... values) {
    constexpr std::size_t piece_bytes = 1 << 20;
    const auto out = std::back_inserter(text_);
    fmt::format_to(out, "{}\n{{\"pid\":{},", std::exchange(separator_, ","), process_);
    fmt::format_to(out, keys, std::forward<Values>(values)...);
    text_ += '}';
    if (text_.size() < piece_bytes) return;
    file_.write(text_);
    text_.clear();
  }

  io::OutputFile& file_;
  std::string text_;
  const char* separator_ = "";
  // Perfetto takes the numbers for those of one Linux machine: none is 0, and no two are the same.
  std::size_t process_ = 0;
  std::size_t next_thread_;
};

}  // namespace
}  // namespace detail::tracing

void write_trace(io::OutputFile& file, const Trace& trace) {
  detail::tracing::check(trace);
  detail::tracing::EventWriter writer(file, trace);
  for (std::size_t rank = 0; rank < trace.nodes.size(); ++rank) writer.add(trace.nodes[rank], rank);
  writer.commit();
}

}  // namespace yoke::geo
