#pragma once

#include <cstddef>

/// The order in which waiting jobs are considered. The broker and the simulator differ only in how
/// they keep their queues. A queue knows each job by its place, and has these calls:
///
/// - `head()` and `next(place)`, which give `end()` after the last job;
/// - `request(place)`;
/// - `first_from(place, admits)`, the first job from there on whose request is admitted, or
/// `end()`.
namespace yoke::remote::detail {

/// The first job from `place` on that may start, or the queue's end. The jobs that it passes get a
/// reservation each, while the round has any left. Reservations that would not matter are not made.
template <class Queue, class Round>
std::size_t next_to_start(const Queue& queue, Round& round, std::size_t place) {
  const auto admits = [&](const auto& request) { return round.admits(request); };
  while (place != queue.end() && round.has_idle()) {
    const std::size_t found = queue.first_from(place, admits);
    if (found == place || found == queue.end() || !round.can_reserve()) return found;
    for (; place != found && round.can_reserve(); place = queue.next(place)) {
      round.reserve_for(queue.request(place));
    }
    place = found;
  }
  return queue.end();
}

/// Starts every job that the round admits, by `start(place)`, which takes it off the queue.
template <class Queue, class Round, class Start>
void start_admitted(const Queue& queue, Round& round, Start start) {
  std::size_t place = queue.head();
  while (place != queue.end() && round.admits(queue.request(place))) {
    start(place);
    place = queue.head();
  }
  if (!round.can_reserve()) return;
  while ((place = next_to_start(queue, round, place)) != queue.end()) {
    const std::size_t next = queue.next(place);
    start(place);
    place = next;
  }
}

}  // namespace yoke::remote::detail
