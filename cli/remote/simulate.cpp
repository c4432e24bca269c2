#include <memory>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/assessment.hpp>
#include <yoke/remote/comparison.hpp>
#include <yoke/remote/simulate.hpp>

#include "../common/job.hpp"
#include "../common/terminal.hpp"
#include "commands.hpp"
#include "costs.hpp"
#include "shared.hpp"

namespace yoke::cli {
namespace {

using remote::Comparison;
using remote::Policy;
using remote::Simulation;
using remote::SimulationPair;

constexpr const char* simulate_footer =
    R"(A trace has the columns job,submit,duration,gpus, in seconds. It may have `limit`, and `nodes`, with
which `gpus` is per node. Or it is the output of sacct, as below. Each policy is set beside fcfs.

Examples:
  yoke remote simulate jobs.csv --nodes 120 --gpus-per-node 8 --policy migrate --report gain.html

  {} > jobs.txt
  yoke remote simulate jobs.txt --nodes 40 --gpus-per-node 4 --reservations 100 --runs 10)";

struct SimulateFlags {
  std::filesystem::path trace;
  std::filesystem::path report;
  remote::ReadTraceOptions reading;
  remote::SimulateOptions options;
  std::optional<std::uint32_t> reservations;
  remote::RepeatOptions repeats;
  CommonFlags common;
};

Facts figures_of(const Simulation& run) {
  return {{"mean_wait", run.mean_wait},
          {"mean_lifetime", run.mean_lifetime},
          {"makespan", run.makespan},
          {"gpu_occupancy", run.gpu_occupancy}};
}

void record(const remote::SimulateOptions& options, const SimulationPair& runs,
            const Comparison& comparison, Report& report) {
  report.record("simulated", true);
  report.record("policy", std::string(name_of(options.policy)));
  report.record("backfill", options.backfill);
  report.record("reservations", std::uint64_t{options.backfill ? options.reservations : 0});
  report.record("always_borrow", options.always_borrow);
  report.record("opt_in", options.opt_in);
  report.record("nodes", std::uint64_t{options.nodes});
  report.record("gpus_per_node", std::uint64_t{options.gpus_per_node});
  report.record("remote_slowdown", options.costs.remote_slowdown);
  report.record("migration_seconds", options.costs.migration_seconds);
  report.record("home_slowdown", options.costs.home_slowdown);
  report.record("optimistic", runs.result.optimistic);
  report.record("jobs", runs.result.jobs);
  report.record("skipped", comparison.skipped());
  report.record("skipped_no_gpus", comparison.without_gpus);
  report.record("skipped_too_large", comparison.too_large);
  for (const auto& [key, figure] : figures_of(runs.result)) report.record(key, figure);
  report.record("borrowers", comparison.borrowers);
  report.record("migrations", comparison.migrations);
  report.record_group("fcfs", figures_of(runs.under_fcfs()));
  report.record("winners", comparison.winners);
  report.record("losers", comparison.losers);
  report.record("worst_loss", comparison.worst_loss);
}

Facts figures_of(const remote::Lifetimes& lifetimes) {
  return {{"fcfs_lifetime", lifetimes.under_fcfs},  {"lifetime", lifetimes.under_policy},
          {"pooled_lifetime", lifetimes.pooled},    {"change", lifetimes.change()},
          {"least_change", lifetimes.least_change}, {"greatest_change", lifetimes.greatest_change}};
}

void record(const remote::Assessment& assessment, Report& report) {
  report.record("runs", std::uint64_t{assessment.repeats.runs});
  report.record("perturbation", assessment.repeats.perturbation);
  report.record("seed", assessment.repeats.seed);
  report.record_group("all_jobs", figures_of(assessment.all));
  report.record_group("gpu_weighted", figures_of(assessment.gpu_weighted));
  Ranking widths{{"least_gpus", "most_gpus", "jobs"}, {}};
  for (const auto& [key, figure] : figures_of(assessment.all)) widths.columns.push_back(key);
  for (const remote::Lifetimes& width : assessment.by_width) {
    widths.rows.push_back(
        {std::uint64_t{width.least_gpus}, std::uint64_t{width.most_gpus}, width.jobs});
    for (const auto& [key, figure] : figures_of(width)) widths.rows.back().push_back(figure);
  }
  report.record_items("by_width", std::move(widths));
  report.record("steady_winners", assessment.steady_winners);
  report.record("steady_losers", assessment.steady_losers);
  report.record("verdict", std::string(name_of(assessment.verdict)));
}

std::string text_of(const remote::SimulationSummary& summary) {
  return summary.heading + in_columns(summary.table) + summary.conclusion;
}

std::string summary_of(const remote::SimulateOptions& options, const SimulationPair& runs,
                       Comparison comparison, const remote::Assessment& assessment) {
  comparison.worst_job = printable(comparison.worst_job);
  return text_of(summarize(options, runs, comparison)) + text_of(summarize(options, assessment));
}

void run(SimulateFlags flags) {
  if (flags.reservations) {
    flags.options.backfill = true;
    flags.options.reservations = *flags.reservations;
  }
  const remote::SimulateOptions& options = flags.options;
  if (options.nodes == 0 || options.gpus_per_node == 0) {
    throw InputError("say how large the cluster is, with --nodes N and --gpus-per-node G");
  }
  keep_to_cpu(flags.common, "a simulation uses no GPU");
  Job job(flags.common, {flags.trace}, Job::Sharing::one_process);
  std::optional<io::OutputFile> page =
      job.further_output("--report", flags.report, io::OutputFormat::html);
  const remote::JobTrace trace = job.load([&](const ProgressCallback&) {
    return remote::read_job_trace(flags.trace, job.device(), flags.reading);
  });
  for (const std::string& each : trace.warnings) note(each);
  remote::Assessment assessment;
  const SimulationPair runs = job.compute([&](const ProgressCallback& progress) {
    remote::SimulateOptions with_progress = options;
    with_progress.progress = progress;
    SimulationPair first = simulate_with_baseline(trace, with_progress);
    assessment = assess(trace, with_progress, first.result, first.under_fcfs(), flags.repeats);
    return first;
  });
  const Comparison comparison(trace, runs.result, runs.under_fcfs());

  io::OutputFile* const table = job.output();
  if (table != nullptr) {
    const auto disarmed =
        write_outcomes(*table, trace, runs.result, runs.under_fcfs(), job.device());
    if (disarmed > 0) {
      note(fmt::format("{}: put an apostrophe before {} that a spreadsheet would run as a formula",
                       table->path().string(), counted(disarmed, "name")));
    }
  }
  if (page) {
    const std::string source = flags.trace == "-" ? "a trace" : flags.trace.filename().string();
    remote::write_report(*page, {"Borrowing GPUs, simulated on " + source, trace, options,
                                 runs.result, runs.under_fcfs(), &assessment});
  }

  if (flags.common.json) {
    record(options, runs, comparison, job.report());
    record(assessment, job.report());
    job.report().record_names("warnings", trace.warnings);
    job.finish();
  } else if (table == nullptr || !table->is_standard_output()) {
    // Without the job's line on what simulating took, which would pass for a simulated time.
    print(summary_of(options, runs, comparison, assessment));
  }
}

void add_repeat_flags(const Command& command, remote::RepeatOptions& repeats) {
  const Command section = command.section("To tell a gain from chance");
  section.option("--runs", whole_number(repeats.runs, 1),
                 "Run the trace N times, with slightly different\n"
                 "durations, and give the range; by default, 1");
  section.option("--perturbation", number(repeats.perturbation, 0, 1).shown_as("FRACTION"),
                 fmt::format("By how much they may differ; by default, {}", repeats.perturbation));
  section.option("--seed", whole_number(repeats.seed, 0), "For those differences; by default, 0");
}

void add_trace_flags(const Command& command, remote::ReadTraceOptions& options) {
  const std::vector<std::pair<std::string_view, io::Handling>> choices{
      {"keep", io::Handling::keep}, {"drop", io::Handling::drop}};
  const Command section = command.section("If the trace could be read in two ways");
  section.option("--repeats", one_of(options.repeats, choices),
                 "Rows that seem to list a job again");
  section.option("--totals", one_of(options.totals, choices), "Rows with a name such as Total");
  section.option("--comments", one_of(options.comments, choices), "Rows that start with # or %");
  section.option("--quotes", one_of(options.quotes, {{"yes", true}, {"no", false}}),
                 "Whether double quotes enclose fields");
  section.option("--decimal", one_of(options.decimal_mark, {{"point", '.'}, {"comma", ','}}),
                 "Which it is in a number such as 1.234");
}

}  // namespace

void add_simulate_trace_command(const Command& parent) {
  const Command command = parent.subcommand(
      "simulate", "Replay a cluster's jobs, to see what borrowing GPUs would gain",
      fmt::format(simulate_footer, remote::sacct_command));
  const auto flags = std::make_shared<SimulateFlags>();
  remote::SimulateOptions& options = flags->options;
  std::vector<std::pair<std::string_view, Policy>> policies;
  for (const Policy each : {Policy::fcfs, Policy::remote, Policy::migrate}) {
    policies.emplace_back(name_of(each), each);
  }
  command.argument(text(flags->trace, "TRACE"), "A CSV table of jobs, or the output of sacct");
  command.option("--nodes", whole_number(options.nodes, 1), "The cluster's nodes; required");
  command.option("--gpus-per-node", whole_number(options.gpus_per_node, 1).shown_as("G"),
                 "The GPUs of each; required");
  command.option("--policy", one_of(options.policy, policies),
                 "Nobody borrows; jobs keep what they borrow; or, by default,\n"
                 "they move when a GPU of their own node is free");
  command.flag("--backfill", options.backfill,
               "Let a job go early if that does not delay the first");
  command.option("--reservations", whole_number(flags->reservations, 1),
                 "Backfill, but delay none of the first N waiting jobs,\n"
                 "as with Slurm's bf_max_job_test");
  command.option("--opt-in", number(options.opt_in, 0, 1).shown_as("FRACTION"),
                 "The part of the jobs that may borrow; by default, 1");
  command.option("--report", text(flags->report, "FILE.html"),
                 "A page with the occupancy over time, and who gains and loses");
  command.flag("--allow-empty", options.allow_empty, "Accept a trace of which no job can run");
  add_common_flags(command, flags->common, io::OutputFormat::table,
                   "Each job's outcome, as a table");
  add_repeat_flags(command, flags->repeats);
  add_policy_flags(command, options.costs, options.always_borrow);
  add_trace_flags(command, flags->reading);
  on_remote_run(command, [flags] { run(*flags); });
}

}  // namespace yoke::cli
