#include "measure.hpp"

#include <cmath>
#include <cstdio>
#include <exception>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace yoke::bench {

std::string digits(double value) {
  return fmt::format(fmt::runtime(value < 99.95 ? "{:#.3g}" : "{:.0f}"), value);
}

double geometric_mean(std::span<const double> values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

void Table::set(const std::string& row, const std::string& cell) {
  fmt::print(stderr, "{}: {}: {}\n", columns_.back(), row, cell);
  auto found = std::ranges::find(rows_, row, &Row::name);
  if (found == rows_.end()) found = rows_.insert(found, {row, {}});
  found->cells.resize(columns_.size());
  found->cells.back() = cell;
}

void Table::print(std::string_view corner) const {
  const auto print_row = [&](std::string_view name, std::vector<std::string> cells) {
    cells.resize(columns_.size());
    fmt::print("| {} | {} |\n", name, fmt::join(cells, " | "));
  };
  fmt::print("\n");
  print_row(corner, columns_);
  print_row("---", std::vector<std::string>(columns_.size(), "---"));
  for (const Row& row : rows_) print_row(row.name, row.cells);
}

int run_benchmark(std::span<char*> command_line, const std::vector<std::string>& usual,
                  void (*run)(const std::vector<std::string>& names)) try {
  const std::vector<std::string> names(command_line.begin() + 1, command_line.end());
  run(names.empty() ? usual : names);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", command_line[0], error.what());
  return 1;
}

}  // namespace yoke::bench
