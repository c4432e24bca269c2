#pragma once

namespace yoke::remote {

/// What borrowing a GPU costs a job. The defaults are from docs/benchmarks.md, "Remote GPUs", where
/// the network was loopback. A real one adds to them.
struct Costs {
  /// How many times longer it takes while any of its GPUs is remote: a compute-bound job over TCP.
  double remote_slowdown = 1.03;
  /// The pause to migrate, if all of 4 GiB has to be copied in it.
  double migration_seconds = 0.6;
  /// The slowdown after that. Under Slurm its GPU is still behind a server, on its own node.
  double home_slowdown = 1.01;
};

}  // namespace yoke::remote
