#pragma once

#include <yoke/graph/graph.hpp>
#include <yoke/io/distributed_ids.hpp>

#include "../common/job.hpp"
#include "flags.hpp"

namespace yoke::cli {

/// A loaded graph, and the command line that says what to do with it.
struct GraphTask {
  const GraphFlags& flags;
  Job& job;
  graph::Graph graph;
  io::DistributedIds ids;

  /// Reads the graph as the algorithm needs it, and tells of anything odd about the file.
  static GraphTask load(const GraphFlags& flags, Job& job);

  /// Computes, writes the table and any `page`, and fills in the job's report.
  void run(io::OutputFile* page) const;
};

}  // namespace yoke::cli
