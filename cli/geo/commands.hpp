#pragma once

#include "../common/command.hpp"

namespace yoke::cli {

void add_fit_command(const Command& geo);
void add_plan_command(const Command& geo);
void add_predict_command(const Command& geo);
void add_probe_command(const Command& geo);
void add_simulate_command(const Command& geo);
void add_validate_command(const Command& geo);
void add_variogram_command(const Command& geo);

}  // namespace yoke::cli
