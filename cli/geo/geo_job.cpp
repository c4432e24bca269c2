#include "geo_job.hpp"

#include <memory>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/names.hpp>

#include "../common/devices.hpp"
#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

void report_method(const geo::Effort& effort, Report& report) {
  report.record("method", std::string(geo::name_of(effort.method)));
  if (effort.method != geo::Method::vecchia) return report.say("The method is exact.");
  report.record("neighbors", std::uint64_t{effort.neighbors});
  report.say(fmt::format("The method is Vecchia's approximation, with {}.",
                         counted(effort.neighbors, "neighbour")));
}

void report_counts(const geo::Effort& effort, Report& report) {
  report.record("tile", std::uint64_t{effort.tile});
  report.record("cpu_tasks", effort.cpu_tasks);
  report.record("gpu_tasks", effort.gpu_tasks);
  report.record("products", effort.products);
  report.record("reduced_products", effort.reduced_products);
  report.record("precision_raised", effort.precision_raised);
  report.record("spilled", effort.spilled);
  if (effort.precision_raised > 0) {
    warn(
        fmt::format("the factorisation failed {} in mixed precision, and was done again with more; "
                    "--precision double may be quicker here",
                    counted(effort.precision_raised, "time")));
  }
  if (effort.spilled) {
    note("the matrix did not fit in GPU memory, so a part of it was kept on the host");
  }
}

void report_plan(const geo::Plan& plan, const std::vector<geo::RankEffort>& ranks, Report& report) {
  Ranking table{{"device", "generated_tiles", "factorised_tiles", "tasks", "peak_bytes",
                 "peak_resident_bytes"},
                {}};
  std::uint64_t used = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const geo::NodeAllocation& share = plan.nodes[i];
    table.rows.push_back({ranks[i].device, share.generated_tiles, share.factorised_tiles,
                          ranks[i].tasks, std::uint64_t{ranks[i].peak_bytes},
                          std::uint64_t{ranks[i].peak_resident_bytes}});
    if (share.generated_tiles + share.factorised_tiles > 0) ++used;
  }
  report.record("distribution", std::string(geo::name_of(plan.distribution)));
  report.record("predicted_seconds", plan.predicted_seconds);
  report.record("transfers", plan.transfers);
  report.record_items("per_rank", std::move(table));
  report.record_names("plan_warnings", plan.warnings);
  report.say(fmt::format("The {} distribution uses {} of {}; it predicts {} for one likelihood.",
                         geo::name_of(plan.distribution), used, counted(ranks.size(), "rank"),
                         format_seconds(plan.predicted_seconds)));
  for (const std::string& sentence : plan.warnings) report.say(sentence);
}

void report_trace(const geo::Trace& trace, Report& report) {
  const geo::TraceSummary summary = geo::summarise(trace);
  Facts facts{{"seconds", trace.seconds},
              {"idle_fraction", summary.idle_fraction},
              {"overlap_seconds", summary.overlap_seconds}};
  if (summary.lp_seconds) facts.emplace_back("lp_seconds", *summary.lp_seconds);
  report.record_group("trace", std::move(facts));
  if (!trace.complete) warn("the trace lacks its last tasks, as there were too many to keep");
}

}  // namespace

void GeoJob::run(const CommonFlags& common, const ExecutionFlags& flags,
                 std::vector<std::filesystem::path> inputs,
                 const std::function<void(GeoJob&)>& body) {
  flags.check();
  inputs.push_back(flags.plan);
  const std::vector<Device> devices = open_own_devices(common);
  for (const Device& device : devices) device.memory().begin_work(common.memory);
  geo::with_ranks(devices.front(), {devices.begin() + 1, devices.end()},
                  [&](const geo::Ranks& ranks) {
                    GeoJob job(common, flags, inputs, devices, ranks);
                    body(job);
                  });
}

GeoJob::GeoJob(const CommonFlags& common, const ExecutionFlags& flags,
               const std::vector<std::filesystem::path>& inputs, std::vector<Device> devices,
               geo::Ranks ranks)
    : Job(common, inputs, std::move(devices)),
      ranks_(std::move(ranks)),
      execution_(flags.execution),
      trace_file_(further_output("--trace", flags.trace, io::OutputFormat::json)) {
  execution_.accuracy = flags.accuracy.value_or(execution_.accuracy);
  execution_.more_gpus = more_gpus();
  execution_.ranks = ranks_;
  // A job may make several calls, of which each would say the same.
  execution_.on_note = [said = std::make_shared<std::set<std::string>>()](const std::string& text) {
    if (said->insert(text).second) note(text);
  };
  if (flags.plan.empty()) return;
  execution_.plan = std::make_shared<const geo::Plan>(geo::read_plan(flags.plan));
}

geo::Execution GeoJob::execution(const ProgressCallback& progress, bool for_page) const {
  geo::Execution execution = execution_;
  execution.progress = progress;
  execution.trace = for_page || trace_file_.has_value();
  return execution;
}

void GeoJob::report_effort(const geo::Effort& effort) {
  report_method(effort, report());
  report_counts(effort, report());
  report().record("ranks", static_cast<std::uint64_t>(ranks_.size()));
  if (effort.plan) report_plan(*effort.plan, effort.ranks, report());
  for (const geo::RankEffort& rank : effort.ranks) count_peak(rank.peak_bytes);
  if (!effort.trace) {
    if (!trace_file_) return;
    warn(effort.method == geo::Method::vecchia
             ? "there is no trace, as only the exact method has tasks to record"
             : "there is no trace, as the checkpoint spared every evaluation");
    return;
  }
  report_trace(*effort.trace, report());
  if (trace_file_) geo::write_trace(*trace_file_, *effort.trace);
}

}  // namespace yoke::cli
