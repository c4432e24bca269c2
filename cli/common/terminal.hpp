#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <yoke/core/progress.hpp>

namespace yoke::cli {

/// Drops all that would be written from now on, as another rank writes the same.
void fall_silent();

/// Writes to standard output at once. Throws OutputError if it cannot.
void print(std::string_view text);

/// Writes a line to standard error, under the program's name.
void note(std::string_view message) noexcept;
/// The same by system calls alone, in place of any progress bar.
void note_from_signal_handler(std::string_view message) noexcept;
/// A note that casts doubt on the result.
void warn(const std::string& message);

/// Shows progress on standard error if that is a terminal, once the work has taken a second.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Erases the bar.
  ~ProgressBar();

  /// Must not outlive the bar. Empty under MPI or without a terminal, which spares the library the
  /// reporting.
  [[nodiscard]] ProgressCallback callback();
  /// Shows `status` after the label, for work that has no end in sight.
  void show(std::string_view status);

 private:
  [[nodiscard]] bool is_due() const;

  std::string label_;
  std::chrono::steady_clock::time_point next_drawing_;
  bool drawn_ = false;
};

}  // namespace yoke::cli
