#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/remote/simulate.hpp>

/// The words that the command's summary and the report's page share.
namespace yoke::remote::detail {

/// What was simulated: the jobs, the cluster and the policy.
std::string setting_in_words(const SimulateOptions& options, const Simulation& result);

/// Gives the costs, and says which are the defaults and where those come from.
std::vector<std::string> cost_sentences(const Costs& costs);

inline constexpr std::string_view optimism_warning =
    "The result is optimistic: where a job has no time limit, the policy knew its true duration.";

struct TimeUnit {
  double seconds;
  std::string_view symbol;
  std::string_view plural;
};

/// The largest of which there are a few in so many seconds.
TimeUnit unit_for(double seconds);

/// Such as "12.5 h".
std::string time_in_words(double seconds);

/// Such as "87.5%".
std::string share_in_words(double share);

/// Such as "1 job" or "1,200 jobs".
std::string count_in_words(std::uint64_t count, std::string_view noun);

/// Such as "+1.50", or with the true minus that the other numbers have.
std::string with_sign(double change);
/// A fraction with its sign, such as "+2.50%".
std::string percent_in_words(double change);
/// From `before` to `after`, such as "+2.5%" or "none".
std::string change_in_words(double before, double after);

}  // namespace yoke::remote::detail
