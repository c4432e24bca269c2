#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/io/sheet.hpp>
#include <yoke/io/sheet/header.hpp>
#include <yoke/io/sheet/layout.hpp>
#include <yoke/io/sheet/totals.hpp>
#include <yoke/io/sheet/wording.hpp>
#include <yoke/io/strings/dates.hpp>

namespace yoke::io {
namespace {

using detail::shown;

[[noreturn]] void refuse_text(const detail::Rows& row, std::string_view cell, std::string_view name,
                              std::string_view way_out) {
  std::string_view advice = detail::advice_on_number(cell);
  if (detail::is_comment(cell, {})) advice = "if the line is a comment, give --comments drop";
  if (cell.starts_with('<') || cell.starts_with('>')) {
    advice =
        "if it is beyond a limit of detection, put a number for it, as leaving it out would bias "
        "the result";
  }
  row.fail(fmt::format(
      "{} in the column {} is not a number; {}{}", shown(cell), shown(name),
      advice.empty() ? "if it stands for a missing value, give it to --na" : advice, way_out));
}

const detail::ColumnSurvey& survey_of(const detail::SheetLayout& layout, std::size_t column) {
  if (column < layout.names.size()) return layout.surveys[column];
  throw InputError(layout.text.name(),
                   fmt::format("there are only {} columns", layout.names.size()));
}

detail::Blocks row_blocks(const detail::SheetLayout& layout) {
  return {layout.lines.size(), 1 << 14};
}

/// Calls `visit(position, row)` for each row. Those of a block are visited in order, by one thread.
template <class Visit>
void for_each_sheet_row(const detail::SheetLayout& layout, const detail::Dialect& dialect,
                        Visit visit) {
  const detail::Blocks blocks = row_blocks(layout);
  detail::for_each_task(layout.text.host(), blocks.count(), [&](std::size_t block) {
    detail::Rows row(layout.text, layout.text.all(), dialect);
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      layout.move_to(i, row);
      visit(i, row);
    }
  });
}

void refuse_mixed_marks(const detail::SheetLayout& layout, std::size_t column) {
  const detail::ColumnSurvey& survey = survey_of(layout, column);
  if (survey.point_line == 0 || survey.comma_line == 0) return;
  throw InputError(
      layout.text.name(), std::max(survey.point_line, survey.comma_line),
      fmt::format("the column {} has a decimal point on line {} and a decimal comma on line {}; "
                  "write all its numbers one way",
                  shown(layout.names[column]), survey.point_line, survey.comma_line));
}

}  // namespace

std::vector<LabelledTotal> labelled_totals(const std::vector<std::string>& labels) {
  std::vector<LabelledTotal> totals;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (detail::may_label_total(labels[row])) totals.push_back({row, labels[row]});
  }
  detail::confirm_totals(totals, labels.size());
  return totals;
}

Sheet::Sheet(const std::filesystem::path& path, const Device& host, const ReadSheetOptions& options)
    : layout_(std::make_shared<const detail::SheetLayout>(detail::Bytes(path, host), options)) {}

Sheet::Sheet(const std::string& name, std::string_view text, const Device& host,
             const ReadSheetOptions& options)
    : layout_(
          std::make_shared<const detail::SheetLayout>(detail::Bytes(name, text, host), options)) {}

const std::string& Sheet::name() const { return layout_->text.name(); }
const std::vector<std::uint64_t>& Sheet::lines() const { return layout_->lines; }
const std::vector<std::string>& Sheet::warnings() const { return layout_->warnings; }
const std::vector<LabelledTotal>& Sheet::totals() const { return layout_->totals; }
const std::vector<std::string>& Sheet::column_names() const { return layout_->names; }
const std::vector<std::string>& Sheet::units() const { return layout_->units; }

std::string detail::columns_in_words(const Sheet& sheet) {
  if (sheet.layout().header_start == nullptr) {
    return fmt::format("the file has no header, so its columns are named 1 to {}",
                       sheet.column_names().size());
  }
  constexpr std::size_t max_named = 50;
  std::vector<std::string> names;
  for (const std::string& column_name : sheet.column_names()) {
    if (column_name.empty()) continue;
    names.push_back(names.size() < max_named ? shown(column_name) : "and more");
    if (names.size() > max_named) break;
  }
  return fmt::format("the header has {}", fmt::join(names, ", "));
}

std::optional<std::size_t> Sheet::find(std::string_view wanted) const {
  const std::vector<std::string>& names = column_names();
  const bool is_exact = std::ranges::count(names, detail::trim(wanted)) > 0;
  const auto matches = [&](const std::string& other) {
    return is_exact ? other == detail::trim(wanted) : detail::are_alike(other, wanted);
  };
  const auto first = std::find_if(names.begin(), names.end(), matches);
  if (first == names.end()) return std::nullopt;
  const auto second = std::find_if(first + 1, names.end(), matches);
  if (second == names.end()) return first - names.begin();
  layout_->text.fail(layout_->header_start,
                     *first == *second
                         ? fmt::format("two columns are named {}; rename one", shown(*first))
                         : fmt::format("{} could be the column {} or {}; spell it as one of them",
                                       shown(wanted), shown(*first), shown(*second)));
}

std::size_t Sheet::column(std::string_view wanted) const {
  if (const auto found = find(wanted)) return *found;
  throw InputError(name(), fmt::format("there is no column {}; {}", shown(wanted),
                                       detail::columns_in_words(*this)));
}

bool Sheet::has_numbers(std::size_t column) const {
  return survey_of(*layout_, column).has_numbers;
}

bool Sheet::has_text(std::size_t column) const { return survey_of(*layout_, column).has_text; }

std::vector<double> Sheet::numbers(std::size_t column, std::string_view way_out) const {
  const detail::SheetLayout& layout = *layout_;
  refuse_mixed_marks(layout, column);
  layout.refuse_doubtful_points(column);
  detail::Dialect dialect = layout.dialect;
  dialect.decimal_mark = layout.decimal_mark_of(column);
  const std::string what = shown(layout.names[column]) + " value";
  const bool is_mixed = has_text(column);

  std::vector<double> values(rows(), std::numeric_limits<double>::quiet_NaN());
  for_each_sheet_row(layout, dialect, [&](std::size_t i, const detail::Rows& row) {
    const std::string_view cell = detail::trim(row[column].raw);
    if (layout.markers.match(cell)) return;
    if (is_mixed && !detail::is_number(cell)) {
      if (detail::is_label_of_total(layout.totals, i, cell)) return;
      refuse_text(row, cell, layout.names[column], way_out);
    }
    values[i] = row.finite_number(column, what);
  });
  return values;
}

std::vector<double> Sheet::days(std::size_t column) const {
  const detail::SheetLayout& layout = *layout_;
  std::vector<double> values(rows(), std::numeric_limits<double>::quiet_NaN());
  if (!survey_of(layout, column).is_filled) return values;
  for_each_sheet_row(layout, layout.dialect, [&](std::size_t i, const detail::Rows& row) {
    const std::string_view cell = detail::trim(row[column].raw);
    if (layout.markers.match(cell) || detail::is_label_of_total(layout.totals, i, cell)) return;
    const std::optional<double> date = detail::parse_date(cell);
    if (!date) {
      row.fail(fmt::format("{} in the column {} is no ISO date; {}", shown(cell),
                           shown(layout.names[column]), detail::advice_on_date));
    }
    values[i] = *date;
  });
  return values;
}

TextColumn Sheet::texts(std::size_t column) const {
  const detail::SheetLayout& layout = *layout_;
  TextColumn result{{}, std::vector(rows(), std::numeric_limits<double>::quiet_NaN())};
  if (!survey_of(layout, column).is_filled) return result;

  // Each block numbers its own cells first.
  struct BlockCells {
    std::unordered_map<std::string_view, double> positions;
    std::vector<detail::Field> fields;
  };
  const detail::Blocks blocks = row_blocks(layout);
  std::vector<BlockCells> cells(blocks.count());
  for_each_sheet_row(layout, layout.dialect, [&](std::size_t i, const detail::Rows& row) {
    if (layout.markers.match_among_text(detail::trim(row[column].raw))) return;
    auto& [positions, fields] = cells[i / blocks.length];
    const auto [entry, is_new] =
        positions.try_emplace(row[column].raw, static_cast<double>(fields.size()));
    if (is_new) fields.push_back(row[column]);
    result.positions[i] = entry->second;
  });

  std::unordered_map<std::string, double> positions;
  for (std::size_t block = 0; block < blocks.count(); ++block) {
    std::vector<double> renumbered;
    for (const detail::Field& field : cells[block].fields) {
      const auto [entry, is_new] = positions.try_emplace(
          detail::composed(detail::trim(detail::text_of(field, layout.dialect))),
          static_cast<double>(positions.size()));
      if (is_new) result.texts.push_back(entry->first);
      renumbered.push_back(entry->second);
    }
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      double& position = result.positions[i];
      if (!std::isnan(position)) position = renumbered[static_cast<std::size_t>(position)];
    }
  }
  return result;
}

std::string Sheet::cell(std::size_t row, std::size_t column) const {
  if (row >= rows() || column >= column_names().size())
    throw InputError(name(), "there is no such cell");
  detail::Rows cursor(layout_->text, layout_->text.all(), layout_->dialect);
  layout_->move_to(row, cursor);
  return std::string(detail::trim(detail::text_of(cursor[column], layout_->dialect)));
}

std::vector<std::uint64_t> Sheet::row_hashes() const {
  std::vector<std::uint64_t> hashes(rows());
  for_each_sheet_row(*layout_, layout_->dialect, [&](std::size_t i, const detail::Rows& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      hashes[i] = yoke::detail::mix(hashes[i], std::hash<std::string_view>()(row[column].raw));
    }
  });
  return hashes;
}

}  // namespace yoke::io
