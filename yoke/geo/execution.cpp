#include <yoke/geo/execution.hpp>

namespace yoke::geo {

Effort& Effort::operator+=(const Effort& other) {
  tile = other.tile;
  cpu_tasks += other.cpu_tasks;
  gpu_tasks += other.gpu_tasks;
  products += other.products;
  reduced_products += other.reduced_products;
  precision_raised += other.precision_raised;
  spilled |= other.spilled;
  return *this;
}

}  // namespace yoke::geo
