#include <utility>

#include <fmt/format.h>

#include <yoke/remote/comparison.hpp>
#include <yoke/remote/simulator/outcomes.hpp>
#include <yoke/remote/simulator/wording.hpp>

namespace yoke::remote {

using detail::count_in_words;

SimulationPair simulate_with_baseline(const JobTrace& trace, SimulateOptions options) {
  SimulationPair runs{simulate(trace, options)};
  if (std::exchange(options.policy, Policy::fcfs) != Policy::fcfs) {
    runs.baseline = simulate(trace, options);
  }
  return runs;
}

Comparison::Comparison(const JobTrace& trace, const Simulation& result,
                       const Simulation& under_fcfs) {
  detail::check_outcomes(trace, result, under_fcfs);
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    const JobOutcome& outcome = result.outcomes[job];
    if (outcome.fate == JobOutcome::Fate::has_no_gpus) ++without_gpus;
    if (outcome.fate == JobOutcome::Fate::too_large) ++too_large;
    if (outcome.borrowed_gpus > 0) ++borrowers;
    migrations += outcome.migrations;
    const double change = detail::lifetime_change(outcome, under_fcfs.outcomes[job]);
    if (change < 0) ++winners;
    if (change > 0) ++losers;
    if (change > worst_loss) {
      worst_loss = change;
      worst_job = detail::job_name(trace, job);
    }
  }
}

std::string Comparison::skipped_in_words() const {
  std::vector<std::string> causes;
  if (without_gpus > 0) causes.push_back(count_in_words(without_gpus, "job") + " with no GPUs");
  if (too_large > 0)
    causes.push_back(count_in_words(too_large, "job") + " too large for the cluster");
  return causes.empty() ? "" : fmt::format("Skipped {}.", fmt::join(causes, " and "));
}

SimulationSummary summarize(const SimulateOptions& options, const SimulationPair& runs,
                            const Comparison& comparison) {
  SimulationSummary summary{detail::setting_in_words(options, runs.result) + '\n',
                            detail::side_by_side(options.policy, runs.result, runs.under_fcfs())};
  if (comparison.skipped() > 0) summary.heading += comparison.skipped_in_words() + '\n';

  std::string& text = summary.conclusion;
  if (options.policy != Policy::fcfs) {
    text += fmt::format("\n{} borrowed, with {}.\nAgainst fcfs, {} ended sooner and {} later",
                        count_in_words(comparison.borrowers, "job"),
                        count_in_words(comparison.migrations, "migration"),
                        count_in_words(comparison.winners, "job"),
                        count_in_words(comparison.losers, "job"));
    if (comparison.losers > 0) {
      text += fmt::format("; the worst, job {}, by {}", comparison.worst_job,
                          detail::time_in_words(comparison.worst_loss));
    }
    text += fmt::format(".\n\n{}\n", fmt::join(detail::cost_sentences(options.costs), "\n"));
  }
  if (runs.result.optimistic) text += fmt::format("\n{}\n", detail::optimism_warning);
  return summary;
}

}  // namespace yoke::remote
