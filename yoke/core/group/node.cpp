#include <algorithm>
#include <cstdlib>
#include <vector>

#include <mpi.h>
#include <omp.h>
#include <sched.h>

#include <yoke/core/group/node.hpp>
#include <yoke/core/machine.hpp>

namespace yoke::detail {
namespace {

int share_of_cores(MPI_Comm node, int ranks) {
  const std::vector<int> mine = allowed_cores();
  std::vector<int> users(CPU_SETSIZE);
  for (const int core : mine) users[core] = 1;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return usable_cores();

  int crowd = 1;
  for (const int core : mine) crowd = std::max(crowd, users[core]);
  // OpenMP counted the cores before it bound this thread to one, as OMP_PROC_BIND has it do.
  const double cores = std::min(1.0 * omp_get_num_procs() / crowd, core_quota() / ranks);
  return std::max(1, static_cast<int>(cores));
}

}  // namespace

ranks::MachineShare split_by_machine() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  ranks::MachineShare share;
  MPI_Comm_rank(node, &share.index);
  MPI_Comm_size(node, &share.ranks);
  share.cores = share_of_cores(node, share.ranks);
  share.memory = usable_memory(share.ranks);
  MPI_Comm_free(&node);
  return share;
}

}  // namespace yoke::detail
