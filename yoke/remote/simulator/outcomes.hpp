#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <yoke/remote/simulate.hpp>

namespace yoke::remote::detail {

/// Throws InputError unless both have an outcome for each job of the trace.
void check_outcomes(const JobTrace& trace, const Simulation& result, const Simulation& under_fcfs);

/// How many seconds later a job ends than under FCFS. What could be a rounding error is 0.
double lifetime_change(const JobOutcome& outcome, const JobOutcome& under_fcfs);

/// In a trace without names, the job's place, from 1.
std::string job_name(const JobTrace& trace, std::size_t job);

/// Rows of text with the means and totals of both, after a header.
std::vector<std::vector<std::string>> side_by_side(Policy policy, const Simulation& result,
                                                   const Simulation& under_fcfs);

}  // namespace yoke::remote::detail
