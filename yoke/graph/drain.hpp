#pragma once

#include <yoke/graph/operators.hpp>

namespace yoke::graph {
namespace detail {

template <class AnyAdvance>
struct [[nodiscard]] Drain : AnyAdvance {
  static constexpr bool drains = true;
};

}  // namespace detail

/// Repeats an advance until its frontier is empty, as one step of a loop. The order is loose: a
/// thread may advance a vertex as soon as it has accepted it, which saves most of the barriers on a
/// deep graph. A vertex is advanced at most once for each acceptance, and at least once after its
/// last. So the visit should accept with `claim`, `lower` or `raise`, and not with a plain store.
///
/// ```
/// const auto reach = [=] YOKE_FN(Edge edge) { return seen.claim(edge.target, 0, 1); };
/// engine.run(drain(advance(frontier, reach)));
/// ```
template <class Visit, class Wants>
auto drain(const detail::Advance<detail::FrontierRef, Visit, Wants>& step) {
  return detail::Drain<detail::Advance<detail::FrontierRef, Visit, Wants>>{step};
}

}  // namespace yoke::graph
