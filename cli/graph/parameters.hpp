#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <yoke/graph/combination.hpp>

#include "../common/command.hpp"

/// The flags that stand for the parameters of the library's algorithms.
namespace yoke::cli {

/// Where the values of those flags are stored, by the parameters' names. They stay as they were
/// typed, because algorithms that share a flag may differ in its type and range.
struct ParameterFlags {
  std::map<std::string, bool> switches;
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<std::string>> vertex_ids;
  std::map<std::string, std::filesystem::path> files;

  [[nodiscard]] bool has(const std::string& name) const;
  /// Whether the algorithm gets the parameter: it was given, and so was any that it qualifies.
  [[nodiscard]] bool applies(const graph::Parameter& parameter) const;
  /// The switches alone, which decide how the graph is read.
  [[nodiscard]] graph::Arguments arguments() const;
  /// All that one algorithm gets. Vertices and files cannot be looked up before the graph is read,
  /// so placeholders stand for them.
  [[nodiscard]] graph::Arguments arguments(const graph::Algorithm& algorithm) const;
};

void add_parameter_flags(const Command& command, ParameterFlags& flags);

/// Throws InputError for a flag that no chosen algorithm takes, or that contradicts another.
void check_parameter_flags(const Command& command, const ParameterFlags& flags,
                           const graph::Combination& chosen);

}  // namespace yoke::cli
