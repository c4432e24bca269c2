#include <algorithm>

#include <fmt/format.h>

#include <yoke/io/formats/attributes.hpp>
#include <yoke/io/formats/edge_layout.hpp>

namespace yoke::io::detail {
namespace {

void refuse_one_column(const Text& text, const TableHead& head) {
  const auto is_single = [](const HeadRow& row) { return row.fields.size() == 1; };
  if (head.rows().size() < 2 || !std::ranges::all_of(head.rows(), is_single)) return;
  text.fail(
      head.rows().front().start,
      fmt::format("the rows have one field, such as {}; set source and target apart by blanks, "
                  "a tab, or one of , ; |",
                  shown(head.rows().front()[0])));
}

std::size_t chosen_column(const Text& text, const ColumnNames& names, std::size_t width,
                          const std::string& choice) {
  auto found = std::ranges::find(names, choice);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](auto& name) { return are_alike(name, choice); });
  }
  if (found != names.end()) return found - names.begin();
  const auto number = parse_unsigned(choice);
  if (number && *number >= 1 && *number <= width) return *number - 1;
  if (names.empty()) {
    throw InputError(text.name(),
                     fmt::format("there is no column {}; the file has no header, so give "
                                 "numbers from 1 to {}, or --header yes",
                                 shown(choice), width));
  }
  ColumnNames all(names.size());
  std::ranges::transform(names, all.begin(), shown);
  throw InputError(text.name(), fmt::format("there is no column {}; the header has {}",
                                            shown(choice), fmt::join(all, ", ")));
}

/// NetworkX writes `source target {attributes}`. Each attribute counts as a column with a name.
void use_attributes(const Text& text, const TableHead& head, const ColumnNames& chosen,
                    EdgeLayout& layout) {
  constexpr std::size_t max_columns = 200;
  EdgeTable table{.name = text.name(), .columns = {"source", "target"}};
  for (const HeadRow& row : head.rows()) {
    auto& cells = table.rows.emplace_back(ColumnNames{std::string(row[0]), std::string(row[1])});
    for (const auto& [key, value] : parse_attributes(row[2]).value_or(std::vector<Attribute>())) {
      const std::size_t column =
          std::find(table.columns.begin() + 2, table.columns.end(), key) - table.columns.begin();
      if (column == max_columns) continue;
      if (column == table.columns.size()) table.columns.emplace_back(key);
      cells.resize(std::max(cells.size(), column + 1));
      cells[column] = value;
    }
  }
  const EdgeColumns columns = chosen.empty()
                                  ? choose_edge_columns(table, ColumnPair(0, 1))
                                  : columns_of(text, table, table.columns.size(), chosen);
  if (std::max(columns.source, columns.target) > 1 || columns.weight.value_or(2) < 2) {
    throw InputError(text.name(), "in NetworkX's edge list, the ids are columns 1 and 2");
  }
  layout.width = 3;
  layout.columns = {
      .source = columns.source, .target = columns.target, .weight_error = columns.weight_error};
  // NetworkX lets an edge lack its weight, so the first ones may all be without.
  const bool may_come_later = chosen.empty() && columns.weight_error.empty();
  if (!columns.weight && !may_come_later) return;
  layout.weight_key = columns.weight ? table.columns[*columns.weight] : "weight";
  layout.columns.weight = 2;
}

/// Semicolons come from the countries where a point groups thousands.
std::string unclear_point(const Text& text, const TableHead& head, std::size_t column) {
  if (head.dialect().separator != ';' || head.dialect().decimal_mark == DecimalMark::comma)
    return "";
  const HeadRow* doubtful = nullptr;
  for (const HeadRow& row : head.rows()) {
    if (!contains(row[column], '.')) continue;
    if (!may_group_thousands(row[column], '.')) return "";
    if (doubtful == nullptr) doubtful = &row;
  }
  if (doubtful == nullptr) return "";
  return text.note(
      doubtful->start,
      fmt::format("in the weight {}, '.' may mark decimals or thousands; give --decimal "
                  "point if it marks decimals, or write the numbers without grouping",
                  shown((*doubtful)[column])));
}

void settle_decimal_mark(const Text& text, TableHead& head, char given, EdgeColumns& columns) {
  if (given != 0)
    return head.set_decimal_mark(given == ',' ? DecimalMark::comma : DecimalMark::point);
  if (!columns.weight) return;
  head.learn_decimal_mark(*columns.weight);
  columns.weight_error = unclear_point(text, head, *columns.weight);
  if (!columns.weight_error.empty()) columns.weight.reset();
}

}  // namespace

EdgeColumns columns_of(const Text& text, const EdgeTable& table, std::size_t width,
                       const ColumnNames& chosen) {
  if (chosen.empty()) return choose_edge_columns(table);
  if (chosen.size() < 2 || chosen.size() > 3) {
    throw InputError("give two or three columns: FROM,TO or FROM,TO,WEIGHT");
  }
  const auto column = [&](std::size_t i) {
    return chosen_column(text, table.columns, width, chosen[i]);
  };
  const ColumnPair ends{column(0), column(1)};
  if (ends.first == ends.second) {
    throw InputError(text.name(), "the source and the target must be different columns");
  }
  return {.source = ends.first,
          .target = ends.second,
          .weight = chosen.size() == 3 ? std::optional(column(2)) : std::nullopt,
          .direction = choose_edge_columns(table, ends).direction};
}

EdgeLayout find_edge_layout(const Text& text, TableHead& head, const ReadGraphOptions& options) {
  refuse_one_column(text, head);
  EdgeLayout layout{.declared = read_declarations(text, head, options)};
  if (!layout.declared.is_konect)
    layout.names = take_edge_header(text, head, options, layout.warnings);
  if (layout.names.empty() && head.dialect().dictionaries) {
    use_attributes(text, head, options.columns, layout);
    return layout;
  }

  EdgeTable table{.name = text.name(), .columns = layout.names};
  for (const HeadRow& row : head.rows()) table.rows.push_back(row.fields);
  if (!layout.names.empty()) {
    layout.width = layout.names.size();
  } else if (!table.rows.empty()) {
    layout.width = std::max<std::size_t>(table.rows.front().size(), 2);
  }
  if (!layout.declared.is_konect || !options.columns.empty()) {
    layout.columns = columns_of(text, table, layout.width, options.columns);
  } else if (layout.width > 2 && !layout.declared.unweighted) {
    layout.columns.weight = 2;
  }
  settle_decimal_mark(text, head, options.decimal_mark, layout.columns);
  return layout;
}

}  // namespace yoke::io::detail
