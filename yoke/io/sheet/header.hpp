#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/text/rows.hpp>

namespace yoke::io::detail {

struct SheetHeader {
  Dialect dialect;
  /// One for each field that a row may have. Some may be empty.
  std::vector<std::string> names;
  const char* start = nullptr;  ///< Null if the file has no header, and the names are numbers.
  std::string_view body;
  std::vector<std::string> warnings;
};

/// Finds the names of a table's columns among its first rows, with the help of some that are
/// `expected`. Throws InputError if the text has no rows.
SheetHeader find_sheet_header(const Text& text, const std::vector<std::string>& expected);

}  // namespace yoke::io::detail
