#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <yoke/io/arrays/entry_totals.hpp>
#include <yoke/io/arrays/room.hpp>
#include <yoke/io/formats/parsed_entries.hpp>

namespace yoke::io::detail {

bool lists_both_ways(const Coo& entries, const ReaderGroup& readers) {
  const Device device = holder_of(entries, readers.host());
  // Counting each side of the diagonal settles most cases, at a fraction of the cost.
  const EntryCounts sides = count_sides(entries, device);
  if (readers->sum(sides.above - sides.below) != 0) return false;
  return readers->sum(asymmetry_of(entries, device)) == 0;
}

double least_weight(Weights weights) {
  return weights == Weights::non_negative ? 0 : std::numeric_limits<double>::lowest();
}

double weight_at(const Rows& rows, std::size_t i, Weights weights) {
  const double weight = rows.finite_number(i, "weight");
  if (weight < least_weight(weights)) {
    rows.fail(fmt::format("the weight {} is negative, and this algorithm needs 0 or more",
                          shown(rows[i].raw)));
  }
  return weight;
}

Index vertex_at(const Rows& rows, std::size_t i, Index count, std::string_view role) {
  const std::uint64_t vertex = rows.whole_number(i, "vertex");
  if (vertex == 0) rows.fail(fmt::format("{} vertex 0, but this format counts from 1", role));
  if (vertex > count) {
    rows.fail(
        fmt::format("{} vertex {}, but the header declares {} vertices", role, vertex, count));
  }
  return static_cast<Index>(vertex - 1);
}

Index dimension_at(const Rows& header, std::size_t i, std::string_view what) {
  const std::uint64_t count = header.whole_number(i, fmt::format("number of {}", what));
  if (count > max_dimension) {
    header.fail(fmt::format("the header declares {} {}, but the most there can be is {}", count,
                            what, max_dimension));
  }
  return static_cast<Index>(count);
}

std::string why_too_many_rows(Offset count, std::size_t file_size, const Device& host) {
  // Offsets for the matrix and its transpose, and a few arrays of results.
  constexpr std::size_t bytes_a_row = 64;
  if (count <= file_size || count * bytes_a_row <= host.memory().available()) return "";
  return fmt::format(
      "the header declares {} rows or vertices, which a file of {} cannot list, and which would "
      "take about {} of memory",
      count, format_bytes(file_size), format_bytes(count * bytes_a_row));
}

void DeclaredCount::check_room(const Text& text, std::string_view body,
                               std::size_t least_bytes) const {
  // A file that is only a little short is better refused at the line where it breaks off.
  constexpr Offset few = 1000;
  if (count <= (body.size() + 1) / least_bytes + few) return;
  text.fail(header, fmt::format("the header declares {} {}, but the {} after it cannot hold so "
                                "many; the file is cut off, or the header is wrong",
                                count, things, format_bytes(body.size())));
}

void DeclaredCount::check_met(const Text& text, std::string_view body, const Dialect& dialect,
                              Offset found) const {
  if (found == count) return;
  if (found < count) {
    text.fail_at_end(
        fmt::format("the file ends after {} of the {} {} that the header declares; it "
                    "seems to be cut off",
                    found, count, things));
  }
  Rows rows(text, body, dialect);
  for (Offset row = 0; row <= count; ++row) rows.next();
  rows.fail(
      fmt::format("the header declares {} {}, but the file goes on to {}", count, things, found));
}

void warn_of_open_end(const Text& text, ParsedEntries& parsed) {
  if (text.ends_cleanly() || parsed.listed == 0 || !is_digit(text.all().back())) return;
  parsed.warnings.push_back(
      text.note_at_end("the last line has no line end; check that the file is not cut off"));
}

}  // namespace yoke::io::detail
