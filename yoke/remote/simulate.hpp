#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/handling.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/remote/costs.hpp>

/// Replays a cluster's history, to show what borrowing GPUs would have gained. Times are in
/// seconds.
namespace yoke::remote {

struct TracedJob {
  double submit = 0;
  double duration = 0;          ///< On GPUs of its own.
  std::optional<double> limit;  ///< All that the policy knows of its duration, if there is one.
  std::uint32_t gpus = 0;       ///< On each node, or if `nodes` is 0, in all.
  std::uint32_t nodes = 0;
};

struct JobTrace {
  std::vector<TracedJob> jobs;        ///< In the file's order, which settles equal submit times.
  std::vector<std::string> names;     ///< One for each job, or none.
  std::vector<std::string> warnings;  ///< What the reader passed over or had to guess.
};

/// A file that could be read in two ways is refused, unless one of these says which is meant.
struct ReadTraceOptions {
  /// Rows that seem to list a job again. With `drop`, the row with the longest duration stays.
  io::Handling repeats = io::Handling::refuse;
  /// Rows with a name such as Total or Average.
  io::Handling totals = io::Handling::refuse;
  /// Rows that start with # or %, and have the fields of a job.
  io::Handling comments = io::Handling::refuse;
  /// Whether double quotes enclose fields. By default they do, except in the output of sacct.
  std::optional<bool> quotes;
  /// '.' or ','. By default, the one that the file's numbers show.
  std::optional<char> decimal_mark;
};

/// The command that exports a trace from Slurm. It uses UTC because sacct prints no time zone, and
/// a change of the clocks would shift submissions by an hour.
inline constexpr std::string_view sacct_command =
    "TZ=UTC sacct --allusers --allocations --duplicates --parsable2 --starttime now-30days "
    "--format JobID,Submit,Start,End,Elapsed,Timelimit,NNodes,AllocTRES,State";

/// Reads a cluster's jobs from a CSV table or the output of `sacct --parsable2`. The file may be
/// several of one kind, joined end to end. Throws InputError with the line and cause.
///
/// ```cpp
/// const auto trace = yoke::remote::read_job_trace("jobs.csv", yoke::Device::cpu());
/// ```
JobTrace read_job_trace(const std::filesystem::path& path, const Device& host,
                        const ReadTraceOptions& options = {});

enum class Policy : std::uint8_t {
  fcfs,     ///< Nobody borrows.
  remote,   ///< A job that borrows keeps those GPUs to its end.
  migrate,  ///< It gives each back when a GPU of its own node is free.
};

/// The policy's name, as `--policy` spells it.
std::string_view name_of(Policy policy);

struct SimulateOptions {
  std::uint32_t nodes = 0;
  std::uint32_t gpus_per_node = 0;
  Policy policy = Policy::migrate;
  /// Lets a job pass those before it, if that delays none that has a reservation.
  bool backfill = false;
  double opt_in = 1;  ///< The part of the jobs that may borrow; the same ones in every run.
  Costs costs;
  ProgressCallback progress;
  /// Accepts a trace of which no job can run, as each has no GPU or too many.
  bool allow_empty = false;
  /// With `backfill`, how many of the waiting jobs may not be delayed, as Slurm's bf_max_job_test.
  std::uint32_t reservations = 1;
  /// With `backfill`, lets jobs borrow even while most jobs want one GPU.
  bool always_borrow = false;
};

struct JobOutcome {
  enum class Fate : std::uint8_t { ran, has_no_gpus, too_large };

  Fate fate = Fate::ran;
  double start = 0;
  double end = 0;
  std::uint32_t borrowed_gpus = 0;
  std::uint32_t migrations = 0;
};

struct Simulation {
  /// From this time on, so many GPUs are held; some of them by jobs on other nodes.
  struct Level {
    double time = 0;
    std::uint32_t held = 0;
    std::uint32_t lent = 0;
  };

  std::vector<JobOutcome> outcomes;  ///< One for each job of the trace.
  std::vector<Level> levels;         ///< In order of time.
  // Of the jobs that ran.
  std::uint64_t jobs = 0;
  double mean_wait = 0;
  double mean_lifetime = 0;
  double makespan = 0;       ///< From the first submission.
  double gpu_occupancy = 0;  ///< GPU-seconds held, over all that there were in the makespan.
  /// Whether the policy was told some job's true duration, for want of a limit.
  bool optimistic = false;
  /// Whether the policy kept jobs from borrowing at some time, as most jobs wanted one GPU.
  bool left_to_backfill = false;
};

/// Simulates a cluster that runs the trace's jobs under a policy, and returns when each job starts
/// and ends.
///
/// Throws InputError for invalid options or jobs, if no job can run, and for more than 1,000,000
/// nodes, 1,024 GPUs on each or 10,000,000 in all.
///
/// ```cpp
/// const auto result = yoke::remote::simulate(trace, {.nodes = 120, .gpus_per_node = 8});
/// std::cout << result.mean_wait << " s\n";
/// ```
Simulation simulate(const JobTrace& trace, const SimulateOptions& options);

/// The same jobs on a cluster where any GPUs will do for a job, at no cost. It shows what the
/// borders between nodes cost. Of the options, it uses the size and the backfill.
///
/// ```cpp
/// const auto outcomes = yoke::remote::simulate_pooled(trace, {.nodes = 120, .gpus_per_node = 8});
/// ```
std::vector<JobOutcome> simulate_pooled(const JobTrace& trace, const SimulateOptions& options);

struct Assessment;

/// What a report shows. It refers to the caller's objects.
struct ReportContents {
  std::string title;
  const JobTrace& trace;
  const SimulateOptions& options;
  const Simulation& result;
  const Simulation& under_fcfs;            ///< With the same options but for the policy.
  const Assessment* assessment = nullptr;  ///< By default, that of this one run.
};

/// Writes and commits an HTML page that sets a simulation beside that of `fcfs`.
void write_report(io::OutputFile& file, const ReportContents& contents);

}  // namespace yoke::remote
