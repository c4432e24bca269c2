#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/sheet.hpp>
#include <yoke/io/text/rows.hpp>

namespace yoke::io::detail {

struct SheetHeader {
  Dialect dialect;
  /// One for each field that a row may have. Some may be empty.
  std::vector<std::string> names;
  std::vector<std::string> units;  ///< Empty, unless the header itself has them.
  const char* start = nullptr;     ///< Null if the file has no header, and the names are numbers.
  std::string_view body;
  /// The first line that is no comment. The comments above it are not worth a note.
  const char* first_line = nullptr;
  std::vector<std::string> warnings;
};

/// Finds the names of a table's columns among its first lines, with the help of those that are
/// expected. Throws InputError if the text has no rows, or if they could be read in two ways.
SheetHeader find_sheet_header(const Text& text, const ReadSheetOptions& options);

/// The header of a Geo-EAS (GSLIB) file: a title, the number of columns, and a line for each name.
std::optional<SheetHeader> geo_eas_header(const Text& text,
                                          const std::vector<std::string>& expected);

/// Whether a column's name is one of those that are expected, in any letter case.
bool is_expected(std::string_view name, const std::vector<std::string>& expected);

/// Whether a column is expected, and not among those that may hold text.
bool needs_numbers(std::string_view name, const ReadSheetOptions& options);

/// A cell's text, without the apostrophe that write_sheet puts before a formula.
std::string text_of(const Field& field, const Dialect& dialect);

}  // namespace yoke::io::detail
