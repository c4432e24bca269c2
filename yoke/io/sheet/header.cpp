#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/wording.hpp>
#include <yoke/io/strings/dates.hpp>
#include <yoke/io/text/table_head.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io::detail {
namespace {

using Names = std::vector<std::string>;
using HeadRows = std::span<const HeadRow>;

/// The first row that has a number, and is not much narrower than the table as a title would be.
std::size_t first_data_row(HeadRows rows) {
  const std::size_t width = rows[rows.size() * 3 / 4].filled_fields();
  const auto is_data = [=](const HeadRow& row) {
    const auto is_number_or_empty = [](const auto& f) { return f.empty() || is_number(f); };
    return row.has_number() &&
           (row.filled_fields() >= width || std::ranges::all_of(row.fields, is_number_or_empty));
  };
  return std::ranges::find_if(rows, is_data) - rows.begin();
}

/// The row with the most of the expected names, or else the widest row of words above the data.
std::optional<std::size_t> header_row(HeadRows rows, const Names& expected) {
  const std::size_t data = first_data_row(rows);
  std::optional<std::size_t> best;
  std::pair<std::size_t, std::size_t> best_merit;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::pair merit(rows[i].count_of(expected), rows[i].filled_fields());
    // One name may be chance: an "x" that ticks a box, say.
    const bool may_be_header =
        merit.first > 1 || (i == 0 && merit.first == 1) || (i < data && !rows[i].has_number());
    if (!may_be_header || merit <= best_merit) continue;
    best = i;
    best_merit = merit;
  }
  return best;
}

Names names_in(const Rows& row) {
  Names names(row.written_size());
  for (std::size_t i = 0; i < row.size(); ++i) names[i] = trim(text_of(row[i], row.dialect()));
  return names;
}

std::size_t widest_of(HeadRows rows) {
  std::size_t width = 0;
  for (const HeadRow& row : rows) width = std::max(width, row.fields.size());
  return width;
}

/// The ways to read a comment as names: with each separator, and without a label such as
/// "Columns:".
std::vector<HeadRow> readings_of(const Text& text, std::string_view comment) {
  comment.remove_prefix(std::min(comment.find_first_not_of("#%"), comment.size()));
  if (std::ranges::count(comment, '"') % 2 != 0) return {};
  std::vector<HeadRow> readings;
  for (const std::string_view part : {comment, trim(comment.substr(comment.find(':') + 1))}) {
    for (const char separator : std::string_view("\t;,| ")) {
      Rows row(text, part, {.separator = separator, .comment_marks = "", .quotes = true});
      if (row.next()) readings.push_back({row.start(), names_in(row)});
    }
  }
  return readings;
}

/// NumPy and many loggers write the header as a comment. It is the one that has a name for each of
/// the table's columns, and more of the expected ones than the `to_beat` of any row.
std::optional<HeadRow> header_in_comments(const Text& text, const TableHead& head,
                                          const Names& expected, std::size_t to_beat) {
  if (to_beat > 1) return std::nullopt;
  const std::size_t width = widest_of(head.rows());
  // The first row may be one of units, in which "deg C" counts as two fields.
  const std::size_t later_width = widest_of(head.rows().subspan(1));
  std::optional<HeadRow> best;
  const char* rival = nullptr;
  for (const std::string_view comment : head.comments()) {
    for (HeadRow& row : readings_of(text, comment)) {
      if (row.fields.size() != width && row.fields.size() != later_width) continue;
      const std::size_t merit = row.count_of(expected);
      if (merit > to_beat) {
        to_beat = merit;
        best = std::move(row);
        rival = nullptr;
      } else if (best && merit == to_beat && best->start < comment.data() &&
                 !std::ranges::equal(row.fields, best->fields, are_alike)) {
        rival = row.start;
      }
    }
  }
  if (rival != nullptr) {
    text.fail(rival, "both this comment and an earlier one could be the header; remove the other");
  }
  return best;
}

bool is_quoted(const HeadRow& row) { return *row.start == '"'; }

/// Whether the header, which is one name short, leaves out the first column, as R's write.table
/// does for its row names. None if it could as well leave out the last.
std::optional<bool> lacks_first_name(HeadRows rows, const Names& names,
                                     const ReadSheetOptions& options) {
  if (options.measurements && options.measurements->row_names) {
    return options.measurements->row_names;
  }
  if (std::ranges::all_of(rows, is_quoted)) return true;
  std::uint64_t number = 0;
  const auto is_next = [&](const HeadRow& row) { return parse_unsigned(row[0]) == ++number; };
  if (names.size() > 1 && is_expected(names[0], options.expected_names) &&
      std::ranges::all_of(rows, is_next)) {
    return true;
  }
  for (std::size_t i = 0; options.measurements && i < names.size(); ++i) {
    const auto is_text = [=](const HeadRow& row) {
      return !is_number(row[i]) && !parse_date(row[i]);
    };
    // The other reading would leave no number in a column that must have some.
    if (needs_numbers(names[i], options) && std::ranges::all_of(rows, is_text)) {
      return true;
    }
  }
  return std::nullopt;
}

void name_the_spare_column(const Text& text, HeadRows rows, const ReadSheetOptions& options,
                           SheetHeader& header) {
  Names& names = header.names;
  const auto is_longer = [&](const HeadRow& row) { return row.fields.size() == names.size() + 1; };
  if (2 * static_cast<std::size_t>(std::ranges::count_if(rows, is_longer)) <= rows.size()) return;
  const std::optional<bool> is_first = lacks_first_name(rows, names, options);
  if (!is_first) {
    text.fail(std::ranges::find_if(rows, is_longer)->start,
              fmt::format("this row has {} fields, but the header has {} names; {}name every "
                          "column{}",
                          names.size() + 1, names.size(),
                          header.dialect.separator == ',' ? "quote each field with a comma, " : "",
                          or_give(options,
                                  "--row-names yes if the first column has no name, and "
                                  "--row-names no if the last has none")));
  }
  names.insert(*is_first ? names.begin() : names.end(), "");
}

/// Sorting a file, or joining two, can leave rows above the header, where titles are skipped.
void deal_with_lines_above(const Text& text, HeadRows rows, std::size_t header_row,
                           const ReadSheetOptions& options, SheetHeader& header) {
  const HeadRows above = rows.first(header_row);
  const auto is_like_data = [&](const HeadRow& row) {
    if (std::ranges::count_if(row.fields, is_number) < 2) return false;
    if (header_row + 1 == rows.size()) return row.fields.size() == header.names.size();
    return std::ranges::any_of(rows.subspan(header_row + 1), [&](const HeadRow& below) {
      return std::ranges::equal(row.fields, below.fields, {}, is_number, is_number);
    });
  };
  const Handling handling =
      options.measurements ? options.measurements->above_header : Handling::refuse;
  const auto data =
      handling == Handling::drop ? above.end() : std::ranges::find_if(above, is_like_data);
  if (data != above.end() && handling == Handling::refuse) {
    text.fail(data->start,
              "this line is above the header, but looks like a row; move the header to the top" +
                  or_give(options, "--above-header keep or --above-header drop"));
  }
  if (data != above.end()) header.body = text.from(data->start);
  if (data != above.begin()) {
    header.warnings.push_back(text.note(
        above.front().start, "the text above the table is taken for a title, and skipped"));
  }
}

/// The text from the start of the line that holds `place`.
std::string_view from_line_of(const Text& text, const char* place) {
  const std::string_view before = text.all().substr(0, place - text.all().data());
  return text.all().substr(before.rfind('\n') + 1);
}

}  // namespace

bool is_expected(std::string_view name, const Names& expected) {
  return std::ranges::any_of(expected, [=](const auto& other) { return are_alike(name, other); });
}

bool needs_numbers(std::string_view name, const ReadSheetOptions& options) {
  return is_expected(name, options.expected_names) && !is_expected(name, options.text_names);
}

std::string text_of(const Field& field, const Dialect& dialect) {
  return std::string(without_formula_guard(field.text(), dialect.separator));
}

SheetHeader find_sheet_header(const Text& text, const ReadSheetOptions& options) {
  const Names& expected = options.expected_names;
  if (auto declared = geo_eas_header(text, expected)) return std::move(*declared);
  const TableHead head(text, Dialect::blanks, expected,
                       options.measurements ? options.measurements->quotes : std::nullopt);
  const HeadRows rows = head.rows();
  if (rows.empty()) throw InputError(text.name(), "the file has no rows");
  SheetHeader header{.dialect = head.dialect(), .first_line = rows.front().start};
  const std::optional<std::size_t> at = header_row(rows, expected);

  if (auto comment =
          header_in_comments(text, head, expected, at ? rows[*at].count_of(expected) : 0)) {
    header.names = std::move(comment->fields);
    header.start = comment->start;
    header.body = text.from(comment->start);
    take_line(header.body);
  } else if (at) {
    Rows row(text, text.from(rows[*at].start), header.dialect);
    row.next();
    header.names = names_in(row);
    header.start = row.start();
    header.body = row.rest();
    deal_with_lines_above(text, rows, *at, options, header);
    name_the_spare_column(text, rows.subspan(*at + 1), options, header);
  } else {
    for (std::size_t i = 1, width = widest_of(rows); i <= width; ++i) {
      header.names.push_back(std::to_string(i));
    }
    // What seemed a comment above the first row may be a row itself.
    header.body = from_line_of(
        text, head.comments().empty() ? rows.front().start : head.comments().front().data());
  }
  return header;
}

}  // namespace yoke::io::detail
