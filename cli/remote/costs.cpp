#include "costs.hpp"

#include <fmt/format.h>

namespace yoke::cli {

void add_policy_flags(const Command& command, remote::Costs& costs, bool& always_borrow) {
  command.flag("--always-borrow", always_borrow,
               "Under backfill, let jobs borrow even while most\n"
               "jobs want one GPU");
  constexpr double max_slowdown = 1000;
  constexpr double max_seconds = 1e6;
  const remote::Costs usual;
  const Command section = command.section("What borrowing costs a job");
  section.option("--remote-slowdown", number(costs.remote_slowdown, 1, max_slowdown),
                 fmt::format("How many times longer it takes while any of its GPUs\n"
                             "is remote; by default, {}",
                             usual.remote_slowdown));
  section.option("--migration-seconds",
                 number(costs.migration_seconds, 0, max_seconds).shown_as("T"),
                 fmt::format("The pause to migrate; by default, {}", usual.migration_seconds));
  section.option("--home-slowdown", number(costs.home_slowdown, 1, max_slowdown),
                 fmt::format("The slowdown after that; by default, {}", usual.home_slowdown));
}

}  // namespace yoke::cli
