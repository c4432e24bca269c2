#pragma once

#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/layout.hpp>

namespace yoke::io::detail {

/// Fills in a layout's rows, its surveys, its totals and any row of units, on all threads.
///
/// A blank line is no row. A line of separators alone is one whose values are all missing, unless
/// it is below the last value, where spreadsheets leave them.
void find_rows(const SheetHeader& header, const ReadSheetOptions& options, SheetLayout& layout);

}  // namespace yoke::io::detail
