#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::cli {

struct Task;

/// What an algorithm asks of the reader, beyond the edges.
enum class Needs : std::uint8_t { nothing, weights, no_directions };

/// One of the algorithms of `yoke graph`.
struct Algorithm {
  std::string_view name;
  std::string_view summary;
  /// Computes, writes the table and fills in the report.
  void (*run)(const Task& task);
  /// Those of its flags that some other algorithm does not take.
  std::vector<std::string> flags;
  Needs needs = Needs::nothing;
  bool runs_in_parts = true;
};

const std::vector<Algorithm>& algorithms();

}  // namespace yoke::cli
