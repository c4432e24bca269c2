#pragma once

namespace yoke::remote {

/// What borrowing a GPU costs a job. The defaults are those of training with PyTorch on a cluster's
/// network; docs/remote-policy.md derives them.
struct Costs {
  /// How many times longer it takes while any of its GPUs is remote, with round trips of 0.1 ms.
  double remote_slowdown = 1.04;
  /// The pause to migrate, if all of 10 GB has to be copied in it, at 25 Gbit/s.
  double migration_seconds = 3.2;
  /// The slowdown after that. Under Slurm its GPU is still behind a server, on its own node.
  double home_slowdown = 1.01;
};

}  // namespace yoke::remote
