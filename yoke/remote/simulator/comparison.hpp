#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <yoke/remote/simulate.hpp>

namespace yoke::remote::detail {

/// What became of a trace's jobs, beside what becomes of them under FCFS.
struct Comparison {
  Comparison(const JobTrace& trace, const Simulation& result, const Simulation& under_fcfs);

  [[nodiscard]] std::uint64_t skipped() const { return without_gpus + too_large; }
  /// A sentence on the jobs that were skipped, if there are any.
  [[nodiscard]] std::string skipped_in_words() const;

  std::uint64_t without_gpus = 0;
  std::uint64_t too_large = 0;
  std::uint64_t borrowers = 0;
  std::uint64_t migrations = 0;
  std::uint64_t winners = 0;  ///< They end sooner than under FCFS.
  std::uint64_t losers = 0;
  double worst_loss = 0;  ///< In seconds.
  std::string worst_job;  ///< Empty if none lost.
};

/// How many seconds later a job ends than under FCFS. What could be a rounding error is 0.
double lifetime_change(const JobOutcome& outcome, const JobOutcome& under_fcfs);

/// In a trace without names, the job's place, from 1.
std::string job_name(const JobTrace& trace, std::size_t job);

/// Rows of text with the means and totals of both, after a header.
std::vector<std::vector<std::string>> side_by_side(Policy policy, const Simulation& result,
                                                   const Simulation& under_fcfs);

/// Writes a row for each job, and commits the file. Fields are separated by tabs, or by commas if
/// the file is named .csv. Returns how many names got an apostrophe, lest they run as formulas.
std::uint64_t write_outcomes(io::OutputFile& file, const JobTrace& trace, const Simulation& result,
                             const Simulation& under_fcfs, const Device& host);

}  // namespace yoke::remote::detail
