#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <yoke/graph/registry.hpp>

namespace yoke::graph {

/// Algorithms that run one after another on a graph that is read once. Each gives the result that
/// it would give alone.
///
/// ```
/// const Combination both({&find_algorithm("kcore"), &find_algorithm("pagerank")});
/// io::ReadGraphOptions reading;
/// both.prepare(reading, {{"weighted", true}});
/// ```
struct Combination {
  /// Throws InputError if an algorithm is listed twice.
  explicit Combination(std::vector<const Algorithm*> chosen);

  std::vector<const Algorithm*> algorithms;
  std::string name;  ///< Their names, with commas between them.
  /// Directions are ignored if all ignore them, and the other needs hold if one has them. The
  /// weights and the cost depend on the arguments, and are not set here.
  Needs needs;

  /// That of the first algorithm that has one of this name, or null.
  [[nodiscard]] const Parameter* parameter(std::string_view parameter_name) const;
  /// Whether one takes weights as lengths and another as amounts, so that a repeated edge needs
  /// both the least of its weights and their sum. Ranks that read shares of a file cannot keep
  /// both.
  [[nodiscard]] bool mixes_weights(const Arguments& arguments) const;
  /// Sets what the reader must do with weights and directions, so that the graph suits them all.
  void prepare(io::ReadGraphOptions& reading, const Arguments& arguments) const;
};

}  // namespace yoke::graph
