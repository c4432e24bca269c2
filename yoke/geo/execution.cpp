#include <algorithm>

#include <yoke/geo/execution.hpp>

namespace yoke::geo {

Effort& Effort::operator+=(const Effort& other) {
  method = other.method;
  neighbors = other.neighbors;
  tile = other.tile;
  cpu_tasks += other.cpu_tasks;
  gpu_tasks += other.gpu_tasks;
  products += other.products;
  reduced_products += other.reduced_products;
  precision_raised += other.precision_raised;
  spilled |= other.spilled;
  plan = other.plan;
  trace = other.trace;
  ranks.resize(std::max(ranks.size(), other.ranks.size()));
  for (std::size_t i = 0; i < other.ranks.size(); ++i) {
    const RankEffort& more = other.ranks[i];
    ranks[i] = {more.device, ranks[i].tasks + more.tasks,
                std::max(ranks[i].peak_bytes, more.peak_bytes), more.peak_resident_bytes};
  }
  return *this;
}

}  // namespace yoke::geo
