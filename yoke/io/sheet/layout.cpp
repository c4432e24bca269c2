#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/layout.hpp>

namespace yoke::io::detail {
namespace {

void keep_first(std::uint64_t& first, std::uint64_t line) {
  if (first == 0) first = line;
}

void survey_cell(std::string_view cell, std::uint64_t line, const MissingMarkers& markers,
                 ColumnSurvey& survey) {
  survey.is_filled |= !cell.empty();
  if (markers.match(cell)) return;
  if (!is_number(cell)) {
    survey.has_text = true;
    return;
  }
  survey.has_numbers = true;
  if (contains(cell, '.')) {
    keep_first(may_group_thousands(cell, '.') ? survey.doubtful_point_line : survey.point_line,
               line);
  } else if (contains(cell, ',') && !may_group_thousands(cell, ',')) {
    keep_first(survey.comma_line, line);
  }
}

void survey_row(const Rows& row, std::uint64_t line, SheetLayout& layout) {
  if (row.size() > layout.names.size()) {
    row.fail(fmt::format(
        "this row has {} fields, but the table has {} columns{}", row.size(), layout.names.size(),
        layout.dialect.separator == ',' ? "; a field that holds a comma must be in quotes" : ""));
  }
  const std::size_t written = std::min(row.written_size(), layout.surveys.size());
  for (std::size_t i = 0; i < written; ++i) {
    survey_cell(trim(row[i].raw), line, layout.markers, layout.surveys[i]);
  }
  if (written < layout.surveys.size()) keep_first(layout.surveys[written].short_line, line);
}

/// Files that were joined end to end repeat their header.
bool repeats_header(const Rows& row, const SheetLayout& layout) {
  if (layout.header_start == nullptr || row.size() == 0) return false;
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    if (trim(row[i].raw) != layout.names[i]) return false;
  }
  return row.size() <= layout.names.size();
}

/// A blank line is no row. A line of separators alone is one whose values are all missing, unless
/// it is below the last value, where spreadsheets leave them.
void find_rows(std::string_view body, SheetLayout& layout) {
  const Text& text = layout.text;
  const char* counted_to = text.all().data();
  const char* last_end = body.data();
  const char* first_comment = nullptr;
  std::uint64_t line = 1;
  std::size_t down_to_last_value = 0;
  for (Rows row(text, body, layout.dialect); row.next_line(); last_end = row.rest().data()) {
    if (row.start() != last_end && first_comment == nullptr) first_comment = last_end;
    if (row.size() == 0 && row.written_size() < layout.names.size()) continue;
    if (repeats_header(row, layout)) continue;
    line += count_lines({std::exchange(counted_to, row.start()), row.start()});
    survey_row(row, line, layout);
    layout.starts.push_back(row.start());
    layout.lines.push_back(line);
    if (row.size() > 0) down_to_last_value = layout.lines.size();
    if (layout.lines.size() % (1 << 14) == 0) text.report(row.start());
  }
  layout.starts.resize(down_to_last_value);
  layout.lines.resize(down_to_last_value);
  if (first_comment == nullptr && !text.from(last_end).empty()) first_comment = last_end;
  if (first_comment != nullptr) {
    layout.warnings.push_back(
        text.note(first_comment, "this line and any like it are taken for comments, and skipped"));
  }
}

/// A row may leave off remarks at its end. If it lacks a number, any of its fields may be the one
/// that was lost, and the rest out of place.
void refuse_short_rows(const SheetLayout& layout) {
  std::uint64_t line = 0;
  std::size_t lacking = 0;
  std::uint64_t first_short = 0;  // Of the lines that end before this column.
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    const ColumnSurvey& survey = layout.surveys[i];
    if (survey.short_line != 0 && (first_short == 0 || survey.short_line < first_short)) {
      first_short = survey.short_line;
    }
    if (!survey.is_numeric() || layout.names[i].empty() || first_short == line) continue;
    line = first_short;
    lacking = i;
  }
  if (line == 0) return;
  const bool is_cut = line == layout.lines.back() && !layout.text.ends_cleanly();
  throw InputError(
      layout.text.name(), line,
      fmt::format("this row ends before the column {}; {}", shown(layout.names[lacking]),
                  is_cut ? "the file seems to be cut off"
                         : "write NA for a missing value, or remove the row"));
}

/// A spreadsheet's row of totals has numbers in every column, so only its label gives it away.
void warn_of_totals(SheetLayout& layout) {
  if (layout.starts.empty()) return;
  Rows row(layout.text, layout.text.all(), layout.dialect);
  layout.move_to(layout.starts.size() - 1, row);
  std::size_t first = 0;
  while (row[first].raw.empty()) ++first;
  std::string label = lower_case(row[first].raw);
  std::erase(label, ':');
  if (is_one_of(label, {"total", "totals", "grand total", "sum", "mean", "average"})) {
    layout.warnings.push_back(layout.text.note(
        row.start(), fmt::format("the row {} is read as data; remove it if it sums up the others",
                                 shown(row[first].raw))));
  }
}

void drop_empty_last_columns(SheetLayout& layout) {
  while (!layout.names.empty() && layout.names.back().empty() && !layout.surveys.back().is_filled) {
    layout.names.pop_back();
    layout.surveys.pop_back();
  }
}

/// The columns of numbers decide what "1,234" and "1.234" mean in one that shows no other.
void learn_decimal_mark(SheetLayout& layout) {
  std::size_t points = 0;
  std::size_t commas = 0;
  std::uint64_t doubtful_line = 0;
  for (const ColumnSurvey& survey : layout.surveys) {
    if (!survey.is_numeric()) continue;
    if (survey.point_line != 0) ++points;
    if (survey.comma_line != 0) ++commas;
    keep_first(doubtful_line, survey.doubtful_point_line);
  }
  if (commas > 0 && commas >= points) layout.dialect.decimal_mark = DecimalMark::comma;
  // Semicolons come from the countries where a point groups thousands.
  if (points + commas == 0 && doubtful_line != 0 && layout.dialect.separator == ';') {
    layout.warnings.push_back(
        fmt::format("{}:{}: the point in a number like 1.234 is taken to mark decimals, and not "
                    "thousands",
                    layout.text.name(), doubtful_line));
  }
}

}  // namespace

SheetLayout::SheetLayout(const std::filesystem::path& path, const ReadSheetOptions& options,
                         const Device& host)
    : text({path, host}, options.progress), markers(options.missing_markers) {
  SheetHeader header = find_sheet_header(text, options.expected_names);
  dialect = header.dialect;
  header_start = header.start;
  warnings = std::move(header.warnings);
  names = std::move(header.names);
  surveys.resize(names.size());
  find_rows(header.body, *this);
  refuse_short_rows(*this);
  warn_of_totals(*this);
  drop_empty_last_columns(*this);
  learn_decimal_mark(*this);
}

DecimalMark SheetLayout::decimal_mark_of(std::size_t column) const {
  if (surveys[column].point_line != 0) return DecimalMark::either;
  return surveys[column].comma_line != 0 ? DecimalMark::comma : dialect.decimal_mark;
}

}  // namespace yoke::io::detail
