#pragma once

#include <yoke/core/portable.hpp>
#include <yoke/core/types.hpp>

namespace yoke::detail {

/// The first place from `low` up to `high` at which `is_before(place)` is false, or else `high`.
template <class Test>
YOKE_FN Offset partition_point(Offset low, Offset high, Test is_before) {
  while (low < high) {
    const Offset middle = low + (high - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// The first place from `low` up to `high` whose value is at least `bound`, or else `high`.
template <class T>
YOKE_FN Offset first_at_least(const T* ascending, Offset low, Offset high, T bound) {
  return partition_point(low, high, [&](Offset place) { return ascending[place] < bound; });
}

}  // namespace yoke::detail
