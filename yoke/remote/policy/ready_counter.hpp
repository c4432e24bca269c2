#pragma once

#include <cstdint>
#include <limits>
#include <map>

namespace yoke::remote::detail {

inline constexpr double never = std::numeric_limits<double>::infinity();
inline constexpr double already = -never;

/// Counts things by the time at which they become free. A cursor stays at the last answer, so a
/// question that is asked again after a few changes takes a few steps.
class ReadyCounter {
 public:
  ReadyCounter() = default;
  ReadyCounter(const ReadyCounter&) = delete;
  ReadyCounter& operator=(const ReadyCounter&) = delete;
  ReadyCounter(ReadyCounter&&) = delete;
  ReadyCounter& operator=(ReadyCounter&&) = delete;
  ~ReadyCounter() = default;

  /// A negative count takes back what was added.
  void add(double time, std::int64_t count) {
    const auto entry = counts_.try_emplace(time, 0).first;
    entry->second += count;
    if (time <= cursor_->first) through_cursor_ += count;
    if (entry->second != 0 || time == already || time == never) return;
    if (entry == cursor_) --cursor_;
    counts_.erase(entry);
  }

  /// The first time by which so many are free.
  [[nodiscard]] double time_of(std::int64_t count) {
    while (through_cursor_ < count && cursor_->first != never) advance();
    while (through_cursor_ - cursor_->second >= count && cursor_->first != already) retreat();
    return cursor_->first;
  }

  [[nodiscard]] std::int64_t count_by(double time) {
    while (cursor_->first < time) advance();
    while (cursor_->first > time) retreat();
    return through_cursor_;
  }

  /// How many become free at each time.
  [[nodiscard]] const std::map<double, std::int64_t>& counts() const { return counts_; }

 private:
  void advance() { through_cursor_ += (++cursor_)->second; }
  void retreat() { through_cursor_ -= (cursor_--)->second; }

  std::map<double, std::int64_t> counts_{{already, 0}, {never, 0}};
  std::map<double, std::int64_t>::iterator cursor_ = counts_.begin();
  std::int64_t through_cursor_ = 0;
};

}  // namespace yoke::remote::detail
