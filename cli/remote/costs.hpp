#pragma once

#include <yoke/remote/costs.hpp>

#include "../common/command.hpp"

namespace yoke::cli {

/// --always-borrow and the flags of the costs. Their targets must outlive the command.
void add_policy_flags(const Command& command, remote::Costs& costs, bool& always_borrow);

}  // namespace yoke::cli
