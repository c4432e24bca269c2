#pragma once

#include <span>

#include <yoke/io/output_file.hpp>

#include "step.hpp"
#include "task.hpp"

namespace yoke::cli {

/// Writes the page for --report, with the communities, scores and layout that the steps found.
/// Their columns are on the host.
void write_graph_page(const GraphTask& task, std::span<const GraphStep> steps,
                      io::OutputFile& file);

}  // namespace yoke::cli
