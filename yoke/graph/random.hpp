#pragma once

#include <cstdint>

#include <yoke/core/detail/hash.hpp>

namespace yoke::graph {

/// Counter-based random numbers. Each is a hash of the seed and of a counter that you choose, so it
/// is the same on every device and does not depend on the order of the calls. A stream is the
/// sequence of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). Functions capture it by value.
///
/// ```
/// const Random random(seed);
/// const auto toss = [=] YOKE_FN(Vertex v, Step step) {
///   return random.stream(step.index).uniform(ids.global(v)) < 0.5;
/// };
/// ```
class Random {
 public:
  YOKE_FN explicit Random(std::uint64_t seed) : key_(yoke::detail::mix(seed, 0)) {}

  /// An independent generator for each `id`, such as a round or a walk.
  [[nodiscard]] YOKE_FN Random stream(std::uint64_t id) const { return Random(bits(id)); }

  [[nodiscard]] YOKE_FN std::uint64_t bits(std::uint64_t counter) const {
    return yoke::detail::mix(key_, counter);
  }

  /// From 0 up to but not including 1.
  [[nodiscard]] YOKE_FN double uniform(std::uint64_t counter) const {
    return static_cast<double>(bits(counter) >> 11) * 0x1p-53;
  }

  /// From 0 up to but not including `bound`.
  [[nodiscard]] YOKE_FN std::uint64_t below(std::uint64_t bound, std::uint64_t counter) const {
    return static_cast<std::uint64_t>(__uint128_t{bits(counter)} * bound >> 64);
  }

 private:
  std::uint64_t key_;
};

}  // namespace yoke::graph
