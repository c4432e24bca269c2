#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/remote/comparison.hpp>

/// Whether borrowing would help a cluster, and by how much beyond chance.
namespace yoke::remote {

/// A schedule is chaotic: a tiny change to the durations makes many jobs end later or sooner. So a
/// trace can be run several times. The first run is of the trace as it is.
struct RepeatOptions {
  std::uint32_t runs = 1;
  /// In each further run, every duration changes at random by up to this fraction.
  double perturbation = 0.001;
  std::uint64_t seed = 0;
};

/// The mean lifetime of some jobs, in seconds. Each figure is a mean over the runs.
struct Lifetimes {
  std::uint32_t least_gpus = 0;  ///< The jobs are those with so many GPUs in all.
  std::uint32_t most_gpus = 0;
  std::uint64_t jobs = 0;
  double under_fcfs = 0;
  double under_policy = 0;
  double pooled = 0;  ///< If any GPUs of the cluster would do for a job, at no cost.
  /// The least and the greatest change() of a single run.
  double least_change = 0;
  double greatest_change = 0;

  /// From FCFS to the policy, as a fraction: -0.1 if lifetimes are a tenth shorter.
  [[nodiscard]] double change() const { return under_fcfs > 0 ? under_policy / under_fcfs - 1 : 0; }
};

struct Assessment {
  enum class Verdict : std::uint8_t {
    helps,
    no_difference,  ///< The mean lifetime changes by under 1%.
    unclear,        ///< It changes by less than chance would explain.
    harms,
  };

  RepeatOptions repeats;
  Lifetimes all;
  Lifetimes gpu_weighted;  ///< Each job counts once for each of its GPUs.
  std::vector<Lifetimes>
      by_width;  ///< For 1, 2, 3 to 4, 5 to 8 GPUs and so on, where there are jobs.
  std::uint64_t steady_winners = 0;  ///< They end sooner than under FCFS in every run.
  std::uint64_t steady_losers = 0;
  Verdict verdict = Verdict::no_difference;
  std::string advice;  ///< The verdict and its grounds, in sentences.
};

/// As the command's JSON spells it.
std::string_view name_of(Assessment::Verdict verdict);

/// The two simulations are the first run, of the same trace and options. Throws InputError
/// for no runs or over 10,000, and for a perturbation that is not from 0 to 0.5.
///
/// ```cpp
/// using namespace yoke::remote;
/// const SimulateOptions options{.nodes = 120, .gpus_per_node = 8, .backfill = true};
/// const SimulationPair first = simulate_with_baseline(trace, options);
/// std::cout << assess(trace, options, first.result, first.under_fcfs(), {.runs = 10}).advice;
/// ```
Assessment assess(const JobTrace& trace, const SimulateOptions& options, const Simulation& result,
                  const Simulation& under_fcfs, const RepeatOptions& repeats = {});

/// The lifetimes as a table, and the advice, for a terminal.
SimulationSummary summarize(const SimulateOptions& options, const Assessment& assessment);

}  // namespace yoke::remote
