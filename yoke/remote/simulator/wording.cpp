#include <cmath>

#include <fmt/format.h>

#include <yoke/io/page/numbers.hpp>
#include <yoke/remote/simulator/wording.hpp>

namespace yoke::remote {

std::string_view name_of(Policy policy) {
  constexpr std::string_view names[] = {"fcfs", "remote", "migrate"};
  return names[static_cast<std::size_t>(policy)];
}

}  // namespace yoke::remote

namespace yoke::remote::detail {

using io::detail::page::to_digits;

std::string setting_in_words(const SimulateOptions& options, const Simulation& result) {
  std::string words = fmt::format(
      "Simulated {} on {} of {}: policy {}, {} backfill", count_in_words(result.jobs, "job"),
      count_in_words(options.nodes, "node"), count_in_words(options.gpus_per_node, "GPU"),
      name_of(options.policy), options.backfill ? "with" : "without");
  if (options.backfill && options.reservations > 1) {
    words += " of " + count_in_words(options.reservations, "reservation");
  }
  if (options.policy != Policy::fcfs && options.opt_in < 1) {
    words += fmt::format("; {}% of the jobs opt in", to_digits(100 * options.opt_in, 3));
  }
  return words + '.';
}

std::vector<std::string> cost_sentences(const Costs& costs) {
  bool has_default = false;
  const auto mark = [&](double Costs::* cost) {
    const bool is_default = costs.*cost == Costs{}.*cost;
    has_default |= is_default;
    return is_default ? " (default)" : "";
  };
  std::vector<std::string> sentences{fmt::format(
      "Costs: remote slowdown {}{}, migration {} s{}, home slowdown {}{}.", costs.remote_slowdown,
      mark(&Costs::remote_slowdown), costs.migration_seconds, mark(&Costs::migration_seconds),
      costs.home_slowdown, mark(&Costs::home_slowdown))};
  if (has_default) {
    sentences.emplace_back(
        "The defaults are those of PyTorch training, with 0.1 ms of network delay "
        "(docs/benchmarks.md).");
    sentences.emplace_back("A slower network, or a job with shorter steps, costs more.");
  }
  return sentences;
}

TimeUnit unit_for(double seconds) {
  constexpr TimeUnit units[] = {{86400, "d", "days"}, {3600, "h", "hours"}, {60, "min", "minutes"}};
  for (const TimeUnit& unit : units) {
    if (std::abs(seconds) >= 3 * unit.seconds) return unit;
  }
  return {1, "s", "seconds"};
}

std::string time_in_words(double seconds) {
  const TimeUnit unit = unit_for(seconds);
  return fmt::format("{} {}", to_digits(seconds / unit.seconds, 3), unit.symbol);
}

std::string share_in_words(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string count_in_words(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", to_digits(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string with_sign(double change) {
  return fmt::format("{}{:.2f}", change < 0 ? "−" : "+", std::abs(change));
}

std::string percent_in_words(double change) { return with_sign(100 * change) + '%'; }

std::string change_in_words(double before, double after) {
  if (after == before) return "none";
  if (before == 0) return "up from 0";
  const double percent = 100 * (after / before - 1);
  return std::abs(percent) < 0.005 ? "under 0.01%" : with_sign(percent) + '%';
}

}  // namespace yoke::remote::detail
