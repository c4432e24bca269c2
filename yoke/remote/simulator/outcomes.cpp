#include <algorithm>
#include <atomic>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/text/write_blocks.hpp>
#include <yoke/remote/comparison.hpp>
#include <yoke/remote/simulator/outcomes.hpp>
#include <yoke/remote/simulator/wording.hpp>

namespace yoke::remote::detail {

void check_outcomes(const JobTrace& trace, const Simulation& result, const Simulation& under_fcfs) {
  if (result.outcomes.size() != trace.jobs.size() ||
      under_fcfs.outcomes.size() != trace.jobs.size()) {
    throw InputError("the simulations to compare must both be of this trace");
  }
}

double lifetime_change(const JobOutcome& outcome, const JobOutcome& under_fcfs) {
  if (outcome.fate != JobOutcome::Fate::ran || under_fcfs.fate != JobOutcome::Fate::ran) return 0;
  const double change = outcome.end - under_fcfs.end;
  return std::abs(change) > 1e-14 * std::abs(outcome.end) ? change : 0;
}

std::string job_name(const JobTrace& trace, std::size_t job) {
  return job < trace.names.size() ? trace.names[job] : std::to_string(job + 1);
}

std::vector<std::vector<std::string>> side_by_side(Policy policy, const Simulation& result,
                                                   const Simulation& under_fcfs) {
  const auto row = [&](const char* name, double Simulation::* figure, auto in_words) {
    return std::vector<std::string>{name, in_words(under_fcfs.*figure), in_words(result.*figure),
                                    change_in_words(under_fcfs.*figure, result.*figure)};
  };
  std::vector<std::vector<std::string>> rows{
      {"simulated", "fcfs", std::string(name_of(policy)), "change"},
      row("mean wait", &Simulation::mean_wait, time_in_words),
      row("mean lifetime", &Simulation::mean_lifetime, time_in_words),
      row("makespan", &Simulation::makespan, time_in_words),
      row("GPU occupancy", &Simulation::gpu_occupancy, share_in_words)};
  if (result.gpu_occupancy != under_fcfs.gpu_occupancy) {
    rows.back().back() =
        with_sign(100 * (result.gpu_occupancy - under_fcfs.gpu_occupancy)) + " points";
  }
  if (policy == Policy::fcfs) {
    for (auto& cells : rows) cells.resize(2);
  }
  return rows;
}

}  // namespace yoke::remote::detail

namespace yoke::remote {

std::uint64_t write_outcomes(io::OutputFile& file, const JobTrace& trace, const Simulation& result,
                             const Simulation& under_fcfs, const Device& host) {
  using enum JobOutcome::Fate;
  constexpr std::string_view fates[] = {"ran", "no_gpus", "too_large"};
  const char separator = io::detail::extension_of(file.path()) == ".csv" ? ',' : '\t';
  std::string header =
      "job,outcome,submit,start,end,wait,lifetime,fcfs_lifetime,borrowed_gpus,migrations\n";
  std::ranges::replace(header, ',', separator);

  std::atomic<std::uint64_t> disarmed = 0;
  const yoke::detail::Blocks blocks{trace.jobs.size(), 1 << 14};
  const auto format_block = [&](std::size_t block, std::string& out) {
    for (std::size_t job = blocks.begin(block); job < blocks.end(block); ++job) {
      const JobOutcome& outcome = result.outcomes[job];
      const double submit = trace.jobs[job].submit;
      if (io::detail::append_text(out, detail::job_name(trace, job), separator)) ++disarmed;
      out.append(1, separator).append(fates[static_cast<std::size_t>(outcome.fate)]) += separator;
      io::detail::append_number(out, submit);
      for (const double value :
           {outcome.start, outcome.end, outcome.start - submit, outcome.end - submit,
            under_fcfs.outcomes[job].end - submit, static_cast<double>(outcome.borrowed_gpus),
            static_cast<double>(outcome.migrations)}) {
        out += separator;
        if (outcome.fate == ran) {
          io::detail::append_number(out, value);
        } else {
          out += "NA";
        }
      }
      out += '\n';
    }
  };
  io::detail::write_blocks(file, header, blocks.count(), host, format_block);
  file.commit();
  return disarmed;
}

}  // namespace yoke::remote
