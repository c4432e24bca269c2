#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <yoke/geo/trace.hpp>

namespace yoke::geo::detail {

/// What the tasks that are timed together compete for.
enum class Contention : std::uint8_t {
  /// Each has a core. Two workers may still start on one, so a few tasks may be held up.
  none,
  /// There are more workers than cores, so being held up is part of a task's time.
  cores,
  /// A GPU runs several at once, so their own times overlap.
  gpus
};

/// Works out what one task of a kernel costs a processor, from the traces of a few rounds.
class TaskTimes {
 public:
  TaskTimes(Contention contention, std::size_t processors)
      : contention_(contention), processors_(processors) {}

  /// `tasks` must not be empty.
  void add_round(std::span<const Trace::Task> tasks);

  /// The median over all tasks if nothing is shared, and otherwise over the rounds' means.
  [[nodiscard]] double seconds() const;

 private:
  Contention contention_;
  std::size_t processors_;
  std::vector<double> samples_;
};

}  // namespace yoke::geo::detail
