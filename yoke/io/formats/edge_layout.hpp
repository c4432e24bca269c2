#pragma once

#include <optional>
#include <string>
#include <vector>

#include <yoke/io/edge_columns.hpp>
#include <yoke/io/formats/edge_header.hpp>

namespace yoke::io::detail {

/// All that the top of an edge list, and the user's options, say about its rows.
struct EdgeLayout {
  Declarations declared;
  ColumnNames names;  ///< Empty if the list has no header.
  /// How many fields the header, or else the first row, has.
  std::size_t width = 2;
  EdgeColumns columns;
  /// If the weight's column holds NetworkX's dictionaries, the weight's key in them.
  std::optional<std::string> weight_key;
  std::vector<std::string> warnings;
};

/// The columns that the user has `chosen`, by name or by number, or else those that the table
/// shows.
EdgeColumns columns_of(const Text& text, const EdgeTable& table, std::size_t width,
                       const ColumnNames& chosen);

/// Also drops all above the first edge from `head`, and teaches it the decimal mark.
EdgeLayout find_edge_layout(const Text& text, TableHead& head, const ReadGraphOptions& options);

}  // namespace yoke::io::detail
