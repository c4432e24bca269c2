#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include <yoke/io/sheet/header.hpp>
#include <yoke/io/text/table_head.hpp>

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
  for (std::size_t i = 0; i < row.size(); ++i) names[i] = trim(row[i].text());
  return names;
}

/// NumPy writes its header as a comment.
void take_names_from_comment(const Text& text, const TableHead& head, const Names& expected,
                             SheetHeader& header) {
  if (head.comments().empty() || std::ranges::count(head.comments().back(), '"') % 2 != 0) {
    return;
  }
  Rows comment(text, head.comments().back(), head.dialect());
  if (!comment.next()) return;
  const HeadRow row{comment.start(), names_in(comment)};
  if (row.fields.size() != header.names.size() || row.count_of(expected) == 0) return;
  header.names = row.fields;
  header.start = row.start;
}

bool is_quoted(const HeadRow& row) { return *row.start == '"'; }

/// R's write.table gives its row names no field in the header. A row could also be too long for a
/// decimal comma or a column without a name, so the first fields must look like row names.
bool has_unnamed_first_column(HeadRows rows, std::size_t names) {
  const auto is_longer = [=](const HeadRow& row) { return row.fields.size() == names + 1; };
  if (2 * static_cast<std::size_t>(std::ranges::count_if(rows, is_longer)) <= rows.size()) {
    return false;
  }
  if (std::ranges::all_of(rows, is_quoted)) return true;
  if (std::ranges::none_of(rows, [](const HeadRow& row) { return is_number(row[0]); })) return true;
  std::uint64_t last = 0;
  return names > 1 && std::ranges::all_of(rows, [&](const HeadRow& row) {
           const std::uint64_t number = parse_unsigned(row[0]).value_or(0);
           return number > std::exchange(last, number);
         });
}

void take_names_from_row(const Text& text, TableHead& head, SheetHeader& header) {
  Rows row(text, text.from(head.rows().front().start), head.dialect());
  row.next();
  header.names = names_in(row);
  header.start = row.start();
  header.body = row.rest();
  head.drop(1);
  if (!has_unnamed_first_column(head.rows(), header.names.size())) return;
  header.names.insert(header.names.begin(), "");
  if (!is_quoted(head.rows().front())) {
    header.warnings.push_back(text.note(
        header.start, "the header is one name short, so the first column is taken for row names"));
  }
}

void number_the_columns(const TableHead& head, SheetHeader& header) {
  for (const HeadRow& row : head.rows()) {
    while (header.names.size() < row.fields.size()) {
      header.names.push_back(std::to_string(header.names.size() + 1));
    }
  }
  header.body = head.body();
}

}  // namespace

SheetHeader find_sheet_header(const Text& text, const Names& expected) {
  TableHead head(text, Dialect::blanks, expected);
  if (head.rows().empty()) throw InputError(text.name(), "the file has no rows");
  SheetHeader header;
  const std::optional<std::size_t> row = header_row(head.rows(), expected);
  if (row.value_or(0) > 0) {
    header.warnings.push_back(text.note(
        head.rows().front().start, "the text above the table is taken for a title, and skipped"));
  }
  if (row) {
    head.drop(*row);
    take_names_from_row(text, head, header);
  } else {
    number_the_columns(head, header);
    take_names_from_comment(text, head, expected, header);
  }
  head.learn_marked_rows(0, header.names.size());
  header.dialect = head.dialect();
  return header;
}

}  // namespace yoke::io::detail
