#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/format.h>

#include <yoke/io/page/numbers.hpp>
#include <yoke/io/page/page.hpp>
#include <yoke/remote/assessment.hpp>
#include <yoke/remote/comparison.hpp>
#include <yoke/remote/simulator/outcomes.hpp>
#include <yoke/remote/simulator/wording.hpp>

namespace yoke::remote {
namespace {

using detail::change_in_words;
using detail::cost_sentences;
using detail::count_in_words;
using detail::lifetime_change;
using detail::optimism_warning;
using detail::setting_in_words;
using detail::share_in_words;
using detail::side_by_side;
using detail::time_in_words;
using detail::TimeUnit;
using detail::unit_for;
using io::detail::page::Chart;
using io::detail::page::Colour;
using io::detail::page::Fact;
using io::detail::page::Figure;
using io::detail::page::Interval;
using io::detail::page::MarkStyle;
using io::detail::page::Page;
using io::detail::page::Position;
using io::detail::page::Series;
using io::detail::page::Timeline;
using io::detail::page::to_digits;

constexpr Colour own_colour = {0x4c, 0x78, 0xa8};
constexpr Colour lent_colour = {0xf2, 0xa5, 0x2b};
constexpr Colour queue_colour = {0x7d, 0x87, 0x93};
constexpr Colour gain_colour = {0x2f, 0x8f, 0x7b};
constexpr Colour loss_colour = {0xd1, 0x49, 0x2e};

std::string whole(std::uint64_t count) { return to_digits(static_cast<double>(count)); }

/// The mean, in each of a fixed number of bins of time, of a sum of things that come and go. So a
/// page is no larger for a longer trace.
class Profile {
 public:
  explicit Profile(Interval time) : time_(time) {}

  /// From this time on, the sum is greater by `amount`.
  void step(double time, double amount) {
    const double place = std::clamp(time_.share(time), 0.0, 1.0) * bins;
    const auto bin = static_cast<std::size_t>(place);
    const double missed = place - std::floor(place);
    rises_[bin] += amount * (1 - missed);
    rises_[bin + 1] += amount * missed;
  }

  [[nodiscard]] std::vector<double> means() const {
    std::vector<double> sums(bins);
    std::partial_sum(rises_.begin(), rises_.begin() + bins, sums.begin());
    return sums;
  }

 private:
  static constexpr auto bins = static_cast<std::ptrdiff_t>(Timeline::width);

  Interval time_;
  std::vector<double> rises_ = std::vector<double>(bins + 2);
};

std::vector<Series> held_gpus(const Simulation& run, Interval time) {
  Profile own(time);
  Profile lent(time);
  Simulation::Level last;
  for (const Simulation::Level& level : run.levels) {
    const double more_lent = static_cast<double>(level.lent) - last.lent;
    own.step(level.time, static_cast<double>(level.held) - last.held - more_lent);
    lent.step(level.time, more_lent);
    last = level;
  }
  return {{own_colour, own.means()}, {lent_colour, lent.means()}};
}

Series waiting_jobs(const JobTrace& trace, const Simulation& run, Interval time) {
  Profile waiting(time);
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    if (run.outcomes[job].fate != JobOutcome::Fate::ran) continue;
    waiting.step(trace.jobs[job].submit, 1);
    waiting.step(run.outcomes[job].start, -1);
  }
  return {queue_colour, waiting.means()};
}

struct NamedRun {
  std::string name;
  const Simulation* simulation;
};

void add_occupancy(Page& page, const JobTrace& trace, double gpus, std::span<const NamedRun> runs) {
  Interval time;
  for (const NamedRun& run : runs) {
    for (const Simulation::Level& level : run.simulation->levels) time.include(level.time);
  }
  if (!time.has_width()) return;
  const TimeUnit unit = unit_for(time.high - time.low);
  const Interval axis{0, (time.high - time.low) / unit.seconds};
  Timeline timeline({fmt::format("simulated {} since the first submission", unit.plural), axis});

  timeline.panel("GPUs held", {{own_colour, "by a job on their node"}, {lent_colour, "lent"}},
                 "mean");
  for (const auto& [name, run] : runs) {
    timeline.strip({130, name, "0 to " + to_digits(gpus), share_in_words(run->gpu_occupancy)});
    timeline.stack(held_gpus(*run, time), axis, gpus);
  }

  std::vector<Series> queues;
  double longest = 1;
  for (const NamedRun& run : runs) {
    queues.push_back(waiting_jobs(trace, *run.simulation, time));
    longest = std::max(longest, std::ceil(std::ranges::max(queues.back().amounts) - 1e-6));
  }
  timeline.panel("Jobs waiting", {}, "mean wait");
  for (std::size_t i = 0; i < runs.size(); ++i) {
    timeline.strip({60, runs[i].name, "0 to " + to_digits(longest),
                    time_in_words(runs[i].simulation->mean_wait)});
    timeline.stack({&queues[i], 1}, axis, longest);
  }

  page.heading("GPU occupancy over time");
  page.timeline(timeline, "GPUs held and jobs waiting over simulated time, under each policy",
                "The top of a strip of GPUs is the whole cluster, so the pale part is idle. GPUs "
                "that are idle while jobs wait are what borrowing can put to work.");
}

/// Of sorted changes, none of them 0. No bar holds both gains and losses.
Chart histogram_of(std::span<const double> changes) {
  constexpr double max_bars = 48;
  const double low = std::min(changes.front(), 0.0);
  const double high = std::max(changes.back(), 0.0);
  const TimeUnit unit = unit_for(std::max(-low, high));
  const double width = (high - low) / max_bars;
  const double below = std::ceil(-low / width);
  const double above = std::ceil(high / width);

  const std::vector<double> zeros(static_cast<std::size_t>(below + above));
  std::vector<Series> series{{gain_colour, zeros}, {loss_colour, zeros}};
  double tallest = 5;  // With fewer, the axis would count parts of jobs.
  for (const double change : changes) {
    const double bars_out = std::ceil(std::abs(change) / width);
    const auto bar = static_cast<std::size_t>(change < 0 ? below - bars_out : below + bars_out - 1);
    tallest = std::max(tallest, ++series[change < 0 ? 0 : 1].amounts[bar]);
  }
  for (Series& side : series) {
    for (double& count : side.amounts) {
      if (count > 0) count = std::max(count, tallest / 150);  // One job must show beside thousands.
    }
  }

  const Interval bars{-below * width / unit.seconds, above * width / unit.seconds};
  const Interval counts = Interval{0, tallest}.from_zero();
  Chart chart({fmt::format("simulated change in lifetime, {}", unit.plural), bars.padded(0.08)},
              {"jobs", counts});
  chart.stack(series, bars);
  chart.line(std::vector<Position>{{0, 0}, {0, counts.high}}, MarkStyle::guide);
  if (low < 0) chart.key(gain_colour, "ends sooner");
  if (high > 0) chart.key(loss_colour, "ends later");
  return chart;
}

void add_percentiles(Page& page, std::span<const double> changes) {
  Page::Row header{"percentile of all jobs"};
  Page::Row row{"change in lifetime"};
  for (const std::size_t percent : {0, 1, 10, 50, 90, 99, 100}) {
    const double change = changes[((changes.size() - 1) * percent + 50) / 100];
    header.push_back(percent == 0 ? "best" : percent == 100 ? "worst" : std::to_string(percent));
    row.push_back(fmt::format("{}{}", change > 0 ? "+" : "", time_in_words(change)));
  }
  page.table(header, {row});
}

void add_changes(Page& page, const Comparison& comparison, const Simulation& result,
                 const Simulation& under_fcfs) {
  page.heading("Change in jobs' lifetimes");
  if (comparison.winners + comparison.losers == 0) {
    page.paragraph("Every job ends when it would under FCFS.");
    return;
  }
  std::vector<double> changes;
  for (std::size_t job = 0; job < result.outcomes.size(); ++job) {
    if (result.outcomes[job].fate != JobOutcome::Fate::ran) continue;
    changes.push_back(lifetime_change(result.outcomes[job], under_fcfs.outcomes[job]));
  }
  std::ranges::sort(changes);
  std::vector<double> changed = changes;
  std::erase(changed, 0.0);

  std::string words =
      "A job's lifetime is its wait and its run. It can grow because the job borrowed, or because "
      "others did. On a busy cluster, many jobs would end later by mere chance after any change.";
  if (comparison.losers > 0) {
    words += fmt::format(" The worst hit, job {}, ends {} later.", comparison.worst_job,
                         time_in_words(comparison.worst_loss));
  }
  page.paragraph(words);
  std::vector<Figure> figures{
      {"All jobs that change",
       fmt::format("Against FCFS: {} sooner and {} later. Not drawn: {} with no change.",
                   count_in_words(comparison.winners, "job"), whole(comparison.losers),
                   whole(changes.size() - changed.size())),
       histogram_of(changed)}};
  if (comparison.losers > 0 && comparison.losers < comparison.winners) {
    figures.push_back({"The losers alone", "Those that end later, on a scale of their own.",
                       histogram_of(std::span(changed).last(comparison.losers))});
  }
  page.figures(figures);
  add_percentiles(page, changes);
}

std::vector<Fact> headlines(const Assessment& assessment, const Comparison& comparison) {
  constexpr const char* answers[] = {"Yes", "No", "Unclear", "No"};
  constexpr const char* grounds[] = {"jobs end sooner on average", "it changes little or nothing",
                                     "the change may be chance", "jobs end later on average"};
  const auto verdict = static_cast<std::size_t>(assessment.verdict);
  const Lifetimes& all = assessment.all;
  Fact losers{"Jobs that end later", whole(comparison.losers),
              comparison.losers > 0 ? "the worst by " + time_in_words(comparison.worst_loss)
                                    : "than under FCFS"};
  if (assessment.repeats.runs > 1) {
    losers = {losers.name, whole(assessment.steady_losers), "than under FCFS, in every run"};
  }
  return {{"Would borrowing help?", answers[verdict], grounds[verdict]},
          {"Change in mean lifetime", change_in_words(all.under_fcfs, all.under_policy),
           fmt::format("from {} to {}", time_in_words(all.under_fcfs),
                       time_in_words(all.under_policy))},
          {"Jobs that borrow", whole(comparison.borrowers),
           count_in_words(comparison.migrations, "migration")},
          losers};
}

void add_lifetimes(Page& page, const SimulateOptions& options, const Assessment& assessment) {
  const SimulationSummary summary = summarize(options, assessment);
  page.heading("Lifetimes by the jobs' width");
  page.paragraph(
      "In a pooled cluster, any GPUs will do for a job, at no cost. It shows what the borders "
      "between nodes cost each kind of job." +
      summary.heading);
  page.table(summary.table.front(), {summary.table.begin() + 1, summary.table.end()});
}

}  // namespace

void write_report(io::OutputFile& file, const ReportContents& contents) {
  const auto& [title, trace, options, result, under_fcfs, given] = contents;
  const Assessment assessment =
      given != nullptr ? *given : assess(trace, options, result, under_fcfs);
  const Comparison comparison(trace, result, under_fcfs);
  const bool may_borrow = options.policy != Policy::fcfs;
  Page page(title, setting_in_words(options, result) + ' ' + comparison.skipped_in_words());
  if (may_borrow) {
    page.facts(headlines(assessment, comparison));
    page.paragraph(assessment.advice);
  }
  if (result.optimistic) page.warning(optimism_warning);
  add_lifetimes(page, options, assessment);

  page.heading("The run of the trace as it is");
  const auto rows = side_by_side(options.policy, result, under_fcfs);
  page.table(rows.front(), {rows.begin() + 1, rows.end()});

  std::vector<NamedRun> runs{{"fcfs", &under_fcfs}};
  if (may_borrow) runs.push_back({std::string(name_of(options.policy)), &result});
  add_occupancy(page, trace, static_cast<double>(options.nodes) * options.gpus_per_node, runs);
  if (may_borrow) add_changes(page, comparison, result, under_fcfs);

  page.heading("What was assumed");
  page.paragraph(
      "Every figure here is simulated. All nodes are alike, GPUs are all that a job waits for, and "
      "jobs queue in the order of their submission.");
  if (may_borrow) page.paragraph(fmt::format("{}", fmt::join(cost_sentences(options.costs), " ")));
  for (const std::string& warning : trace.warnings) page.paragraph(warning);
  page.write(file);
}

}  // namespace yoke::remote
