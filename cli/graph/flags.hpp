#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <yoke/graph/combination.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/registry.hpp>
#include <yoke/io/graph_file.hpp>

#include "../common/flags.hpp"
#include "parameters.hpp"

namespace yoke::cli {

/// All that `yoke graph` is told. The library's own option structs bring their defaults.
struct GraphFlags {
  std::optional<graph::Combination> algorithm;  ///< All that the command line names.
  std::filesystem::path file;
  CommonFlags common;

  io::ReadGraphOptions reading;
  bool largest_component = false;

  ParameterFlags parameters;

  graph::Partitioner partitioner = graph::Partitioner::block;
  std::filesystem::path partition;
  graph::Tuning tuning;

  [[nodiscard]] std::string file_name() const {
    return file == "-" ? "standard input" : file.string();
  }
  /// Roughly how many passes over a graph of so many vertices the algorithms will take.
  [[nodiscard]] double passes(double vertices) const;
};

void add_graph_flags(const Command& command, GraphFlags& flags);

/// Throws InputError for a flag that the algorithm does not take, or that contradicts another.
void check_graph_flags(const Command& command, const GraphFlags& flags);

}  // namespace yoke::cli
