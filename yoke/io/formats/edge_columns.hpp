#pragma once

#include <optional>
#include <string>
#include <vector>

#include <yoke/io/graph_file.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io::detail {

/// Which of an edge list's columns hold what, counted from 0.
struct EdgeColumns {
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  /// Empty if the list has no header.
  std::vector<std::string> names;
  /// How many fields the header, or else the first row, has.
  std::size_t width = 2;
  std::vector<std::string> warnings;
};

/// Also drops titles and the header from `head`, and teaches it what the columns show.
EdgeColumns find_edge_columns(const Text& text, TableHead& head, const ReadGraphOptions& options);

/// Whether a row has the usual names for both ends of an edge.
bool names_both_ends(const std::vector<std::string>& names);

}  // namespace yoke::io::detail
