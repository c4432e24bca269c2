#pragma once

#include <string>

#include <yoke/remote/costs.hpp>

#include "../common/command.hpp"

namespace yoke::cli {

/// --remote-slowdown, --migration-seconds and --home-slowdown. `costs` must outlive the command.
void add_cost_flags(const Command& command, remote::Costs& costs);

/// Sentences that give the costs, and say which are the defaults and where those come from.
std::string costs_in_words(const remote::Costs& costs);

}  // namespace yoke::cli
