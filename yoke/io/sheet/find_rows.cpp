#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/sheet/find_rows.hpp>
#include <yoke/io/sheet/marked_lines.hpp>
#include <yoke/io/sheet/totals.hpp>
#include <yoke/io/strings/dates.hpp>

namespace yoke::io::detail {
namespace {

void keep_first(std::uint64_t& first, std::uint64_t line) {
  if (first == 0) first = line;
}

/// Returns whether the cell is text.
bool survey_cell(std::string_view cell, std::uint64_t line, const MissingMarkers& markers,
                 ColumnSurvey& survey) {
  survey.is_filled |= !cell.empty();
  if (markers.match(cell)) return false;
  if (!is_number(cell)) {
    survey.has_text = true;
    return true;
  }
  survey.has_numbers = true;
  if (contains(cell, '.')) {
    keep_first(may_group_thousands(cell, '.') ? survey.doubtful_point_line : survey.point_line,
               line);
  } else if (contains(cell, ',') && !may_group_thousands(cell, ',')) {
    keep_first(survey.comma_line, line);
  }
  return false;
}

void add_later_survey(const ColumnSurvey& later, ColumnSurvey& survey) {
  survey.is_filled |= later.is_filled;
  survey.has_numbers |= later.has_numbers;
  survey.has_text |= later.has_text;
  keep_first(survey.point_line, later.point_line);
  keep_first(survey.comma_line, later.comma_line);
  keep_first(survey.doubtful_point_line, later.doubtful_point_line);
  keep_first(survey.short_line, later.short_line);
}

/// Files that were joined end to end repeat their header.
bool repeats_header(const Rows& row, const SheetLayout& layout) {
  if (layout.header_start == nullptr || row.size() == 0) return false;
  for (std::size_t i = 0; i < layout.names.size(); ++i) {
    if (trim(row[i].raw) != layout.names[i]) return false;
  }
  return row.size() <= layout.names.size();
}

/// A row of units has text under a name that needs numbers, and no date or number but the unit 1.
bool holds_units(const Rows& row, const SheetLayout& layout, const ReadSheetOptions& options) {
  std::size_t texts = 0;
  std::size_t ones = 0;
  for (std::size_t i = 0; i < std::min(row.size(), layout.names.size()); ++i) {
    const std::string_view cell = trim(row[i].raw);
    if (layout.markers.match(cell)) continue;
    if (cell == "1") {
      ++ones;
    } else if (is_number(cell) || parse_date(cell)) {
      return false;
    } else if (needs_numbers(layout.names[i], options)) {
      ++texts;
    }
  }
  return texts > (ones > 0 ? 1 : 0);
}

void take_units(const Rows& row, SheetLayout& layout) {
  if (!layout.units.empty()) return;
  layout.warnings.push_back(
      layout.text.note(row.start(), "this row is read as the columns' units"));
  // Among blanks, a unit such as "deg C" puts the rest out of place.
  const std::size_t count = row.size() <= layout.names.size() ? row.size() : 0;
  layout.units.resize(layout.names.size());
  for (std::size_t i = 0; i < count; ++i) layout.units[i] = trim(row[i].raw);
}

/// All that reading on from the start of a line depends on.
struct ScanState {
  const char* place = nullptr;
  std::uint64_t line = 0;
  int unit_rows_left = 0;

  bool operator==(const ScanState&) const = default;
};

/// The rows that start in one chunk of the text.
struct ScannedChunk {
  ScanState from;
  ScanState to;
  std::vector<const char*> starts;
  std::vector<std::uint64_t> lines;
  std::vector<ColumnSurvey> surveys;
  std::vector<LabelledTotal> totals;
  std::size_t down_to_last_value = 0;
  const char* first_comment = nullptr;  ///< Within the table.
  std::optional<Rows> units;
};

class RowScanner {
 public:
  RowScanner(const SheetHeader& header, const ReadSheetOptions& options, const SheetLayout& layout)
      : header_(header), options_(options), layout_(layout) {}

  /// Loggers follow the row of units with one that says how each value was sampled.
  [[nodiscard]] int max_unit_rows() const {
    return options_.measurements && header_.start != nullptr ? 2 : 0;
  }

  /// The last row may go on past `end`, if it has line ends in quotes.
  [[nodiscard]] ScannedChunk scan(const ScanState& from, const char* end) const {
    ScannedChunk chunk{.from = from, .to = from};
    chunk.surveys.resize(layout_.names.size());
    Rows row(layout_.text, layout_.text.from(from.place), layout_.dialect);
    for (ScanState& state = chunk.to; state.place < end; state.place = row.rest().data()) {
      if (!skip_comment(row, chunk) && row.next_line()) take_row(row, chunk);
      state.line += count_lines({state.place, row.rest().data()});
    }
    return chunk;
  }

 private:
  bool skip_comment(Rows& row, ScannedChunk& chunk) const {
    std::string_view rest = row.rest();
    const bool lacks_first_cell = layout_.dialect.separator == '\t' && rest.starts_with('\t');
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
    const std::string_view line = take_line(rest);
    if (lacks_first_cell || !is_comment(line, header_.dialect) ||
        is_marked_row(line, layout_, options_)) {
      return false;
    }
    if (chunk.first_comment == nullptr && line.data() > header_.first_line) {
      chunk.first_comment = line.data();
    }
    row.skip_to(rest.data());
    return true;
  }

  void take_row(const Rows& row, ScannedChunk& chunk) const {
    int& unit_rows_left = chunk.to.unit_rows_left;
    if (row.size() == 0 && row.written_size() < layout_.names.size()) return;
    if (repeats_header(row, layout_)) {
      unit_rows_left = max_unit_rows();
      return;
    }
    if (unit_rows_left > 0 && holds_units(row, layout_, options_)) {
      if (!chunk.units) chunk.units = row;
      --unit_rows_left;
      return;
    }
    unit_rows_left = 0;
    survey_row(row, chunk);
    chunk.starts.push_back(row.start());
    chunk.lines.push_back(chunk.to.line);
    if (row.size() > 0) chunk.down_to_last_value = chunk.lines.size();
  }

  void survey_row(const Rows& row, ScannedChunk& chunk) const {
    const std::size_t width = layout_.names.size();
    if (row.size() > width) {
      row.fail(fmt::format(
          "this row has {} fields, but the table has {} columns{}", row.size(), width,
          layout_.dialect.separator == ',' ? "; a field that holds a comma must be in quotes"
                                           : ""));
    }
    const std::size_t written = std::min(row.written_size(), width);
    std::string_view label;
    for (std::size_t i = 0; i < written; ++i) {
      const std::string_view cell = trim(row[i].raw);
      const bool is_text = survey_cell(cell, chunk.to.line, layout_.markers, chunk.surveys[i]);
      if (is_text && label.empty() && !parse_date(cell)) label = cell;
    }
    if (!label.empty() && may_label_total(label)) {
      chunk.totals.push_back({chunk.starts.size(), std::string(label)});
    }
    if (written < width) keep_first(chunk.surveys[written].short_line, chunk.to.line);
  }

  const SheetHeader& header_;
  const ReadSheetOptions& options_;
  const SheetLayout& layout_;
};

/// Each thread supposes that its chunk starts with an ordinary row. The few chunks that do not,
/// being within quotes or just below a header, are read again once that is known. So is one that
/// failed, and only then does its error count.
std::vector<ScannedChunk> scan_chunks(const RowScanner& scanner, const Text& text,
                                      std::string_view body) {
  const std::vector<std::string_view> parts = text.chunks(body);
  const std::uint64_t first_line = 1 + count_lines({text.all().data(), body.data()});
  const std::vector<Offset> lines_before =
      task_starts(text.host(), parts.size(), [&](std::size_t i) { return count_lines(parts[i]); });
  const auto supposed = [&](std::size_t i) {
    return ScanState{parts[i].data(), first_line + lines_before[i],
                     i == 0 ? scanner.max_unit_rows() : 0};
  };
  const auto end_of = [&](std::size_t i) { return parts[i].data() + parts[i].size(); };

  std::vector<ScannedChunk> chunks(parts.size());
  std::atomic<std::size_t> failures = 0;
  for_each_task(text.host(), parts.size(), [&](std::size_t i) {
    // An error takes long to word, and after this many one is likely to be real.
    if (constexpr std::size_t most_failures = 16; failures > most_failures) return;
    try {
      chunks[i] = scanner.scan(supposed(i), end_of(i));
    } catch (const InputError&) {
      ++failures;
    }
    text.report(end_of(i));
  });
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const ScanState state = i == 0 ? supposed(0) : chunks[i - 1].to;
    if (chunks[i].from == state) continue;
    chunks[i] = scanner.scan(state, end_of(i));
    text.report(end_of(i));
  }
  return chunks;
}

}  // namespace

void find_rows(const SheetHeader& header, const ReadSheetOptions& options, SheetLayout& layout) {
  std::vector<ScannedChunk> chunks =
      scan_chunks({header, options, layout}, layout.text, header.body);
  std::size_t rows = 0;
  for (const ScannedChunk& chunk : chunks) rows += chunk.lines.size();
  layout.starts.reserve(rows);
  layout.lines.reserve(rows);

  const char* first_comment = nullptr;
  std::size_t down_to_last_value = 0;
  for (ScannedChunk& chunk : chunks) {
    const std::size_t before = layout.lines.size();
    if (chunk.units) take_units(*chunk.units, layout);
    if (first_comment == nullptr) first_comment = chunk.first_comment;
    if (chunk.down_to_last_value > 0) down_to_last_value = before + chunk.down_to_last_value;
    for (auto& [row, label] : chunk.totals)
      layout.totals.push_back({before + row, std::move(label)});
    for (std::size_t i = 0; i < chunk.surveys.size(); ++i) {
      add_later_survey(chunk.surveys[i], layout.surveys[i]);
    }
    layout.starts.insert(layout.starts.end(), chunk.starts.begin(), chunk.starts.end());
    layout.lines.insert(layout.lines.end(), chunk.lines.begin(), chunk.lines.end());
    chunk = {};
  }
  layout.starts.resize(down_to_last_value);
  layout.lines.resize(down_to_last_value);
  if (first_comment != nullptr) {
    layout.warnings.push_back(layout.text.note(
        first_comment, "this line and any like it are taken for comments, and skipped"));
  }
}

}  // namespace yoke::io::detail
