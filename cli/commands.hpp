#pragma once

#include "common/command.hpp"

namespace yoke::cli {

void add_graph_command(const Command& program);
void add_spgemm_command(const Command& program);
void add_mcl_command(const Command& program);
void add_geo_command(const Command& program);
void add_remote_command(const Command& program);
void add_generate_command(const Command& program);
void add_completion_command(const Command& program);

}  // namespace yoke::cli
