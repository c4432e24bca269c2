#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/sheet/find_rows.hpp>
#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/layout.hpp>
#include <yoke/io/sheet/totals.hpp>
#include <yoke/io/sheet/wording.hpp>

namespace yoke::io::detail {
namespace {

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

/// Among blanks, a name such as "site id" counts as two, and moves the later names to the right.
void refuse_split_names(const SheetLayout& layout, const std::vector<std::string>& expected) {
  if (layout.dialect.separator != Dialect::blanks || layout.lines.empty() ||
      layout.surveys.back().is_filled || layout.header_start == nullptr) {
    return;
  }
  const auto is_wanted = [&](const std::string& name) {
    return name.empty() || is_expected(name, expected);
  };
  const auto other = std::ranges::find_if_not(layout.names, is_wanted);
  if (std::none_of(other, layout.names.end(), is_wanted)) return;
  layout.text.fail(layout.header_start,
                   "the header has more names than any row has fields; put a name that holds a "
                   "blank in quotes, or remove the names of empty columns");
}

void refuse_labelled_totals(const SheetLayout& layout) {
  for (const auto& [row, label] : layout.totals) {
    if (!says_total(label)) continue;
    throw InputError(layout.text.name(), layout.lines[row],
                     fmt::format("the row {} seems to sum up others; remove it, or rename it if it "
                                 "is data",
                                 shown(label)));
  }
}

void drop_empty_last_columns(SheetLayout& layout) {
  while (!layout.names.empty() && layout.names.back().empty() && !layout.surveys.back().is_filled) {
    layout.names.pop_back();
    layout.surveys.pop_back();
  }
  layout.units.resize(layout.names.size());
}

/// The columns of numbers decide what "1,234" and "1.234" mean in one that shows no other.
void learn_decimal_mark(SheetLayout& layout) {
  std::size_t points = 0;
  std::size_t commas = 0;
  for (const ColumnSurvey& survey : layout.surveys) {
    if (!survey.is_numeric()) continue;
    if (survey.point_line != 0) ++points;
    if (survey.comma_line != 0) ++commas;
  }
  if (commas > 0 && commas >= points) layout.dialect.decimal_mark = DecimalMark::comma;
  layout.has_doubtful_points = points + commas == 0 && layout.dialect.separator == ';';
}

}  // namespace

SheetLayout::SheetLayout(Bytes bytes, const ReadSheetOptions& options)
    : text(std::move(bytes), options.progress),
      markers(options.missing_markers),
      decimal_flag(or_give(options, "--decimal point")) {
  SheetHeader header = find_sheet_header(text, options);
  dialect = header.dialect;
  dialect.comment_marks = "";
  header_start = header.start;
  warnings = std::move(header.warnings);
  names = std::move(header.names);
  units = std::move(header.units);
  surveys.resize(names.size());
  find_rows(header, options, *this);
  refuse_short_rows(*this);
  refuse_split_names(*this, options.expected_names);
  confirm_totals(totals, lines.size());
  if (!options.measurements) refuse_labelled_totals(*this);
  drop_empty_last_columns(*this);
  learn_decimal_mark(*this);
  if (options.measurements && options.measurements->decimal_point) has_doubtful_points = false;
  for (std::size_t i = 0; !options.measurements && i < names.size(); ++i) {
    if (is_expected(names[i], options.expected_names)) refuse_doubtful_points(i);
  }
}

void SheetLayout::refuse_doubtful_points(std::size_t column) const {
  const ColumnSurvey& survey = surveys[column];
  if (!has_doubtful_points || !survey.is_numeric() || survey.doubtful_point_line == 0) return;
  throw InputError(
      text.name(), survey.doubtful_point_line,
      fmt::format("in the column {}, the point in a number like 1.234 may mark "
                  "decimals or thousands; write the numbers without grouping, or if it "
                  "marks decimals, separate the fields with commas{}",
                  shown(names[column]), decimal_flag));
}

DecimalMark SheetLayout::decimal_mark_of(std::size_t column) const {
  if (surveys[column].point_line != 0) return DecimalMark::either;
  return surveys[column].comma_line != 0 ? DecimalMark::comma : dialect.decimal_mark;
}

}  // namespace yoke::io::detail
