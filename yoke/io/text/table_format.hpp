#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <yoke/io/table.hpp>

namespace yoke::io::detail {

/// In Depths and Vertices.
inline constexpr std::uint32_t no_value = std::numeric_limits<std::uint32_t>::max();

std::size_t rows_in(const Column& column);

/// How a table of results becomes text.
struct TableFormat {
  /// Throws InputError unless each column has so many rows.
  TableFormat(const std::filesystem::path& path, const std::vector<Column>& columns,
              std::size_t rows, bool starts_with_id);

  /// Appends the rows from `begin` up to `end`. With a `first_id`, each starts with the id of that
  /// vertex plus its own number. Returns how many ids got an apostrophe, as `write_table` counts.
  Offset append_rows(std::string& out, const VertexIds& ids, const std::vector<Column>& columns,
                     std::size_t begin, std::size_t end, std::optional<Index> first_id) const;

  char separator;
  std::string header;
  /// So many rows are formatted, and compressed, at a time.
  std::size_t rows_in_block = 0;
};

}  // namespace yoke::io::detail
