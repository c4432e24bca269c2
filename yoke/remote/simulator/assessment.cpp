#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/error.hpp>
#include <yoke/remote/assessment.hpp>
#include <yoke/remote/simulator/outcomes.hpp>
#include <yoke/remote/simulator/wording.hpp>

namespace yoke::remote {
namespace detail {
namespace {

constexpr std::uint32_t max_runs = 10'000;
constexpr double max_perturbation = 0.5;
constexpr double least_difference = 0.01;

/// A job that kept to its limit still does.
JobTrace perturbed(const JobTrace& trace, const RepeatOptions& repeats, std::uint32_t run) {
  JobTrace copy{trace.jobs, {}, {}};
  const std::uint64_t salt = yoke::detail::mix(repeats.seed, run);
  for (std::size_t index = 0; index < copy.jobs.size(); ++index) {
    TracedJob& job = copy.jobs[index];
    const double draw = static_cast<double>(yoke::detail::mix(index, salt) >> 11) * 0x1p-52;
    const double duration = job.duration * (1 + (repeats.perturbation * (draw - 1)));
    job.duration =
        job.limit && job.duration <= *job.limit ? std::min(duration, *job.limit) : duration;
  }
  return copy;
}

/// Sums the lifetimes of one group of jobs, run by run.
class LifetimeSums {
 public:
  void add(double weight, double under_fcfs, double under_policy, double pooled) {
    ++run_.jobs;
    weight_ += weight;
    run_.under_fcfs += weight * under_fcfs;
    run_.under_policy += weight * under_policy;
    run_.pooled += weight * pooled;
  }

  void end_run() {
    changes_.push_back(run_.change());
    sums_.jobs = run_.jobs;
    sums_.under_fcfs += run_.under_fcfs;
    sums_.under_policy += run_.under_policy;
    sums_.pooled += run_.pooled;
    run_ = {};
  }

  [[nodiscard]] Lifetimes means(std::uint32_t least_gpus, std::uint32_t most_gpus) const {
    const double weight = std::max(weight_, 1.0);
    const auto [least, greatest] = std::ranges::minmax(changes_);
    return {least_gpus,
            most_gpus,
            sums_.jobs,
            sums_.under_fcfs / weight,
            sums_.under_policy / weight,
            sums_.pooled / weight,
            least,
            greatest};
  }

  /// Of the mean change. It is 0 for one run.
  [[nodiscard]] double standard_error() const {
    const auto runs = static_cast<double>(changes_.size());
    double squares = 0;
    for (const double change : changes_) squares += std::pow(change - sums_.change(), 2);
    return runs > 1 ? std::sqrt(squares / (runs - 1) / runs) : 0;
  }

 private:
  Lifetimes run_;
  Lifetimes sums_;
  double weight_ = 0;
  std::vector<double> changes_;
};

class Assessor {
 public:
  Assessor(const SimulateOptions& options, std::size_t jobs)
      : options_(options), always_sooner_(jobs, true), always_later_(jobs, true) {}

  void add_run(const JobTrace& trace, const Simulation& result, const Simulation& under_fcfs) {
    const std::vector<JobOutcome> pooled = simulate_pooled(trace, options_);
    for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
      const JobOutcome& outcome = result.outcomes[index];
      const double change = lifetime_change(outcome, under_fcfs.outcomes[index]);
      if (change >= 0) always_sooner_[index] = false;
      if (change <= 0) always_later_[index] = false;
      if (outcome.fate != JobOutcome::Fate::ran) continue;
      const TracedJob& job = trace.jobs[index];
      const std::uint32_t gpus = job.gpus * std::max(job.nodes, 1U);
      const auto add_to = [&](LifetimeSums& sums, double weight) {
        sums.add(weight, under_fcfs.outcomes[index].end - job.submit, outcome.end - job.submit,
                 pooled[index].end - job.submit);
      };
      add_to(all_, 1);
      add_to(gpu_weighted_, gpus);
      add_to(by_width_[std::bit_ceil(gpus)], 1);
      has_borrowers_ = has_borrowers_ || outcome.borrowed_gpus > 0;
    }
    all_.end_run();
    gpu_weighted_.end_run();
    for (auto& [width, sums] : by_width_) sums.end_run();
    is_mostly_narrow_ = result.left_to_backfill;
  }

  [[nodiscard]] Assessment result(const RepeatOptions& repeats) const {
    const std::uint32_t gpus = options_.nodes * options_.gpus_per_node;
    Assessment found{repeats, all_.means(1, gpus), gpu_weighted_.means(1, gpus)};
    for (const auto& [width, sums] : by_width_) {
      found.by_width.push_back(sums.means((width / 2) + 1, width));
    }
    found.steady_winners = std::ranges::count(always_sooner_, true);
    found.steady_losers = std::ranges::count(always_later_, true);
    found.verdict = verdict_on(found.all.change(), repeats.runs);
    found.advice = advice_on(found);
    return found;
  }

 private:
  [[nodiscard]] Assessment::Verdict verdict_on(double change, std::uint32_t runs) const {
    using enum Assessment::Verdict;
    if (std::abs(change) < least_difference) return no_difference;
    // Close to Student's t at 95%, which is 4.3 for three runs, 2.3 for ten, and tends to 2.
    const double errors = 2 + (5 / std::pow(std::max(runs, 2U) - 1, 1.25));
    if (std::abs(change) < errors * all_.standard_error()) return unclear;
    return change < 0 ? helps : harms;
  }

  [[nodiscard]] std::string advice_on(const Assessment& found) const {
    constexpr std::string_view verdicts[] = {
        "Borrowing would help this cluster", "Borrowing would make no real difference here",
        "Borrowing has no clear effect here", "Borrowing would harm this cluster"};
    const auto shorter_or_longer = [](double change) {
      return fmt::format("{} {}", share_in_words(std::abs(change)),
                         change > 0 ? "longer" : "shorter");
    };
    const Lifetimes& all = found.all;
    std::string words(verdicts[static_cast<std::size_t>(found.verdict)]);
    if (!has_borrowers_) {
      words += ": no job borrows.";
    } else if (found.repeats.runs == 1) {
      words += fmt::format(
          ": the mean lifetime is {}.\nThat is from one run, and may be chance on a "
          "busy cluster; --runs 10 shows whether it is.",
          shorter_or_longer(all.change()));
    } else {
      words += fmt::format(
          ": over {} runs, the mean lifetime is {}.\nSingle runs range from {} to {}. In every "
          "run, "
          "{} ended sooner and {} later.",
          found.repeats.runs, shorter_or_longer(all.change()), percent_in_words(all.least_change),
          percent_in_words(all.greatest_change), count_in_words(found.steady_winners, "job"),
          count_in_words(found.steady_losers, "job"));
    }
    const double weighted = found.gpu_weighted.change();
    if (std::abs(weighted) >= least_difference && weighted * all.change() < 0) {
      words += fmt::format("\nWeighted by GPUs, though, it is {}.", shorter_or_longer(weighted));
    }
    if (is_mostly_narrow_) {
      words +=
          "\nWhile most jobs want one GPU, the policy leaves idle GPUs to backfill; "
          "--always-borrow overrides that.";
    }
    return words;
  }

  const SimulateOptions& options_;
  LifetimeSums all_;
  LifetimeSums gpu_weighted_;
  std::map<std::uint32_t, LifetimeSums> by_width_;
  std::vector<bool> always_sooner_;
  std::vector<bool> always_later_;
  bool has_borrowers_ = false;
  bool is_mostly_narrow_ = false;
};

std::vector<std::string> row_of(std::string name, const Lifetimes& lifetimes, Policy policy,
                                bool has_range) {
  std::vector<std::string> row{std::move(name), time_in_words(lifetimes.under_fcfs)};
  if (policy != Policy::fcfs) {
    row.push_back(time_in_words(lifetimes.under_policy));
    row.push_back(change_in_words(lifetimes.under_fcfs, lifetimes.under_policy));
    if (has_range) {
      const bool differs = lifetimes.least_change != 0 || lifetimes.greatest_change != 0;
      row.push_back(differs ? fmt::format("{} to {}", percent_in_words(lifetimes.least_change),
                                          percent_in_words(lifetimes.greatest_change))
                            : "none");
    }
  }
  row.push_back(time_in_words(lifetimes.pooled));
  return row;
}

}  // namespace
}  // namespace detail

std::string_view name_of(Assessment::Verdict verdict) {
  constexpr std::string_view names[] = {"helps", "no_difference", "unclear", "harms"};
  return names[static_cast<std::size_t>(verdict)];
}

Assessment assess(const JobTrace& trace, const SimulateOptions& options, const Simulation& result,
                  const Simulation& under_fcfs, const RepeatOptions& repeats) {
  if (repeats.runs == 0 || repeats.runs > detail::max_runs ||
      !(repeats.perturbation >= 0 && repeats.perturbation <= detail::max_perturbation)) {
    throw InputError(fmt::format("give 1 to {} runs, and a perturbation from 0 to {}",
                                 detail::max_runs, detail::max_perturbation));
  }
  detail::check_outcomes(trace, result, under_fcfs);
  detail::Assessor assessor(options, trace.jobs.size());
  assessor.add_run(trace, result, under_fcfs);
  for (std::uint32_t run = 1; run < repeats.runs; ++run) {
    const JobTrace other = detail::perturbed(trace, repeats, run);
    const SimulationPair pair = simulate_with_baseline(other, options);
    assessor.add_run(other, pair.result, pair.under_fcfs());
  }
  return assessor.result(repeats);
}

SimulationSummary summarize(const SimulateOptions& options, const Assessment& assessment) {
  const bool has_range = assessment.repeats.runs > 1;
  const bool may_borrow = options.policy != Policy::fcfs;
  std::vector<std::string> header{"mean lifetime", "fcfs"};
  if (may_borrow) header.insert(header.end(), {std::string(name_of(options.policy)), "change"});
  if (may_borrow && has_range) header.emplace_back("range");
  header.emplace_back("pooled");

  SimulationSummary summary{.table = {header}};
  if (has_range) {
    summary.heading = fmt::format("\nMeans of {} runs, in which durations differ by up to {:g}%:\n",
                                  assessment.repeats.runs, 100 * assessment.repeats.perturbation);
  }
  const auto add_row = [&](std::string name, const Lifetimes& lifetimes) {
    summary.table.push_back(detail::row_of(std::move(name), lifetimes, options.policy, has_range));
  };
  add_row("all jobs", assessment.all);
  add_row("weighted by GPUs", assessment.gpu_weighted);
  for (const Lifetimes& width : assessment.by_width) {
    add_row(fmt::format(
                "{} with {}{}", detail::count_in_words(width.jobs, "job"),
                width.least_gpus < width.most_gpus ? fmt::format("{} to ", width.least_gpus) : "",
                detail::count_in_words(width.most_gpus, "GPU")),
            width);
  }
  if (may_borrow) summary.conclusion = '\n' + assessment.advice + '\n';
  return summary;
}

}  // namespace yoke::remote
