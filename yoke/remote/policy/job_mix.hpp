#pragma once

#include <cstdint>

namespace yoke::remote::detail {

/// How many of the jobs that were submitted lately want one GPU. Where most do, backfill starts
/// them at once on the scattered GPUs, and lending those to wider jobs delays more jobs than it
/// helps.
class JobMix {
 public:
  void add(std::int64_t gpus) {
    ++jobs_;
    if (gpus == 1) ++narrow_;
    if (jobs_ < most_jobs) return;
    jobs_ /= 2;
    narrow_ /= 2;
  }

  [[nodiscard]] bool is_mostly_narrow() const {
    return jobs_ >= fewest_jobs && 3 * narrow_ >= 2 * jobs_;
  }

 private:
  static constexpr std::int64_t fewest_jobs = 100;
  /// Such jobs come in bursts, so the memory must be long enough to span the lulls between them.
  static constexpr std::int64_t most_jobs = 20'000;

  std::int64_t jobs_ = 0;
  std::int64_t narrow_ = 0;
};

}  // namespace yoke::remote::detail
