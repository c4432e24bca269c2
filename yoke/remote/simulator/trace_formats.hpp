#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <yoke/io/sheet.hpp>
#include <yoke/io/sheet/layout.hpp>
#include <yoke/remote/simulate.hpp>

/// What the readers of the two kinds of trace share.
namespace yoke::remote::detail {

/// In UTC, as sacct names no zone, and a change of the clocks would shift submissions by an hour.
inline constexpr std::string_view sacct_command =
    "TZ=UTC sacct --allusers --allocations --duplicates --parsable2 --starttime now-30days "
    "--format JobID,Submit,Start,End,Elapsed,Timelimit,NNodes,AllocTRES,State";

/// Room for seconds since 1970, but not for milliseconds taken for them.
inline constexpr double max_trace_seconds = 1e11;
/// Of a job's GPUs or nodes.
inline constexpr std::uint32_t max_trace_count = 1'000'000'000;

/// Calls `visit` with a cursor on each row that is not empty.
template <class Visit>
void for_each_row(const io::Sheet& sheet, Visit visit) {
  const io::detail::SheetLayout& layout = sheet.layout();
  io::detail::Rows row(layout.text, layout.text.all(), layout.dialect);
  for (std::size_t i = 0; i < sheet.rows(); ++i) {
    layout.move_to(i, row);
    if (row.size() > 0) visit(std::as_const(row));
  }
}

/// Whether a cell says, in one of Slurm's ways, that there is no time or no limit.
bool is_unset(std::string_view cell);

JobTrace read_sacct(const io::Sheet& sheet);

}  // namespace yoke::remote::detail
