#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/device.hpp>

/// Timing and tables, for all benchmarks.
namespace yoke::bench {

/// The median time of `call`, after a warm-up, until its result is ready on `device`. Freeing the
/// result is not timed.
template <class Call>
double median_milliseconds(const Device& device, Call call) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  constexpr Milliseconds enough_time{250};
  constexpr std::size_t fewest_runs = 5;
  constexpr std::size_t max_runs = 21;

  call();
  std::vector<Milliseconds> times;
  Milliseconds total{0};
  while (times.size() < fewest_runs || (times.size() < max_runs && total < enough_time)) {
    device.synchronize();
    const auto start = std::chrono::steady_clock::now();
    [[maybe_unused]] const auto result = call();
    device.synchronize();
    total += times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2].count();
}

/// Three significant digits, or all those before the point.
std::string digits(double value);
double geometric_mean(std::span<const double> values);

/// A Markdown table with one column for each input. Rows appear in the order of their first cells.
class Table {
 public:
  /// Starts the next column.
  void add_column(const std::string& name) { columns_.push_back(name); }
  /// Also shows the cell on standard error, as progress.
  void set(const std::string& row, const std::string& cell);
  void print(std::string_view corner) const;

 private:
  struct Row {
    std::string name;
    std::vector<std::string> cells;
  };

  std::vector<std::string> columns_;
  std::vector<Row> rows_;
};

/// The body of main(): hands `run` the inputs named on the command line, or else `usual`.
int run_benchmark(std::span<char*> command_line, const std::vector<std::string>& usual,
                  void (*run)(const std::vector<std::string>& names));

}  // namespace yoke::bench
