#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/io/distributed_ids.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

/// Numbers of hops. The largest value means unreached, and is written `inf`.
struct Depths {
  std::span<const std::uint32_t> values;
};

/// Vertices, written as their ids. The largest value means none, and is written `NA`.
struct Vertices {
  std::span<const Index> values;
};

/// One value a row, in host memory. Doubles are written so that they read back exactly.
struct Column {
  std::string name;
  std::variant<std::span<const double>, std::span<const std::uint32_t>,
               std::span<const std::uint64_t>, std::span<const std::int64_t>, Depths, Vertices>
      values;
  /// For a matrix, the values in each row. They are written as the columns NAME_0, NAME_1 and so
  /// on.
  std::optional<std::size_t> width;
};

/// Writes a header and one row a vertex, its id first, and commits the file. Fields are separated
/// by tabs, or by commas if the file is named .csv; a further .gz or .zst compresses it.
///
/// In CSV alone, an id that a spreadsheet would run as a formula gets an apostrophe before it.
/// Returns how many vertices have such an id, so that the caller can say so.
///
/// ```
/// OutputFile output("ranks.csv");
/// write_table(output, file.ids, {{"rank", std::span<const double>(ranks)}}, host);
/// ```
Index write_table(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host);

/// The same table from MPI ranks, all of which call this. Each gives the rows of some `vertices`,
/// which ascend, and together they give each vertex once. Every rank formats a share of the text,
/// and the first writes it, so only that one needs a `file`. None holds more than a few blocks of
/// the others' rows, ids or text at a time.
Index write_table(OutputFile* file, const DistributedIds& ids, std::span<const Index> vertices,
                  const std::vector<Column>& columns);

/// The same for rows that stand for other things, such as edges, and so start with no id. Returns
/// how many cells got an apostrophe.
Offset write_rows(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host);

}  // namespace yoke::io
