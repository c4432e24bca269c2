#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <yoke/graph/registry.hpp>

namespace yoke::cli {

/// One of the algorithms that the command line names, with its result.
struct GraphStep {
  const graph::Algorithm* algorithm;
  graph::Arguments arguments;
  graph::Output output;
  /// Under MPI, the vertices whose rows this rank holds, in ascending order.
  Buffer<graph::Vertex> held;

  /// The vertices that a parameter was given, be it one or a list.
  [[nodiscard]] std::vector<graph::Vertex> vertices(const std::string& parameter) const {
    const graph::Argument& given = arguments.at(parameter);
    if (const auto* one = std::get_if<std::uint64_t>(&given))
      return {static_cast<graph::Vertex>(*one)};
    const auto list = std::get<std::span<const graph::Vertex>>(given);
    return {list.begin(), list.end()};
  }

  /// A column's name in the table. If several algorithms have it, each puts its own name first.
  [[nodiscard]] std::string heading(const graph::Column& column,
                                    std::span<const GraphStep> all) const {
    const auto has_it = [&](const GraphStep& step) {
      return std::ranges::any_of(step.output.columns, [&](const graph::Output::Values& each) {
        return each.column->name == column.name;
      });
    };
    return std::ranges::count_if(all, has_it) > 1 ? algorithm->name + "_" + column.name
                                                  : column.name;
  }
};

}  // namespace yoke::cli
