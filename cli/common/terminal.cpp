#include "terminal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <yoke/core/memory.hpp>

#include "ranks.hpp"

namespace yoke::cli {
namespace {

using namespace std::literals;
using Clock = std::chrono::steady_clock;

constexpr const char* erase_line = "\r\033[K";
constexpr std::uint64_t bar_width = 30;

bool silent = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

std::string describe(const Progress& progress) {
  std::string amount = progress.unit == "bytes"
                           ? format_bytes(progress.done)
                           : fmt::format("{} {}", progress.done, progress.unit);
  if (progress.total == 0) return amount;
  const std::uint64_t percent = 100 * std::min(progress.done, progress.total) / progress.total;
  const std::string filled(bar_width * percent / 100, '#');
  return fmt::format("[{:<{}}] {:3}%  {}", filled, bar_width, percent, amount);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void fall_silent() { silent = true; }

void print(std::string_view text) {
  if (silent) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw OutputError("standard output: " + std::generic_category().message(errno));
  }
}

void note(std::string_view message) noexcept {
  if (silent) return;
  // In one piece, as other processes may be writing to the same place.
  std::fprintf(stderr, "yoke: %.*s\n", static_cast<int>(message.size()), message.data());
}

void note_from_signal_handler(std::string_view message) noexcept {
  if (silent) return;
  const std::string_view start = isatty(STDERR_FILENO) != 0 ? erase_line : "";
  for (const std::string_view piece : {start, "yoke: "sv, message, "\n"sv}) {
    if (write(STDERR_FILENO, piece.data(), piece.size()) < 0) return;
  }
}

void warn(const std::string& message) { note("warning: " + message); }

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), next_drawing_(Clock::now() + 1s) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(erase_line, stderr);
}

ProgressCallback ProgressBar::callback() {
  if (has_ranks() || isatty(STDERR_FILENO) == 0) return {};
  return [this](const Progress& progress) {
    if (is_due()) show(describe(progress));
    return true;
  };
}

bool ProgressBar::is_due() const { return Clock::now() >= next_drawing_; }

void ProgressBar::show(std::string_view status) {
  if (!is_due() || isatty(STDERR_FILENO) == 0) return;
  // A line that wrapped could not be erased.
  const std::string line = fmt::format("{} {}", label_, status).substr(0, terminal_width() - 1);
  std::fputs((erase_line + line).c_str(), stderr);
  drawn_ = true;
  next_drawing_ = Clock::now() + 100ms;
}

}  // namespace yoke::cli
