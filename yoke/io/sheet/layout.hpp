#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <yoke/io/sheet.hpp>
#include <yoke/io/sheet/missing.hpp>
#include <yoke/io/text/rows.hpp>

namespace yoke::io::detail {

/// What a column holds. Each line is the first of its kind, or 0 if there is none.
struct ColumnSurvey {
  bool is_filled = false;
  bool has_numbers = false;
  bool has_text = false;         ///< That is neither a number nor a marker.
  std::uint64_t point_line = 0;  ///< With a point that can only mark decimals.
  std::uint64_t comma_line = 0;
  std::uint64_t doubtful_point_line = 0;  ///< With one that could group thousands, as in 1.234.
  std::uint64_t short_line = 0;           ///< That ends just before this column.

  [[nodiscard]] bool is_numeric() const { return has_numbers && !has_text; }
};

/// Where a sheet's rows are in its text, and what one pass over them has shown. No cell is kept.
struct SheetLayout {
  SheetLayout(Bytes bytes, const ReadSheetOptions& options);

  /// Puts a cursor on a row that is further on than its own.
  void move_to(std::size_t row, Rows& cursor) const {
    cursor.skip_to(starts[row]);
    cursor.next_line();
  }
  /// The mark that the column's own numbers show, or else that of the other columns.
  [[nodiscard]] DecimalMark decimal_mark_of(std::size_t column) const;
  /// Semicolons come from the countries where a point groups thousands. Throws InputError if the
  /// column has a number like 1.234, and nothing tells what its point means.
  void refuse_doubtful_points(std::size_t column) const;

  Text text;
  MissingMarkers markers;
  std::string decimal_flag;  ///< How `refuse_doubtful_points` ends its message.
  Dialect dialect;           ///< It has no comments, as `starts` leads past them.
  bool has_doubtful_points = false;
  const char* header_start = nullptr;  ///< Null if there is no header.
  std::vector<std::string> warnings;
  std::vector<LabelledTotal> totals;

  // One for each column.
  std::vector<std::string> names;
  std::vector<std::string> units;
  std::vector<ColumnSurvey> surveys;

  // One for each row.
  std::vector<const char*> starts;
  std::vector<std::uint64_t> lines;
};

}  // namespace yoke::io::detail
