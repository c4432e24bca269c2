#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/edge_columns.hpp>
#include <yoke/io/formats/column_names.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io {
namespace {

using detail::ColumnPair;
using detail::shown;

constexpr std::string_view name_the_ends = "name them with --columns FROM,TO[,WEIGHT]";
constexpr std::string_view name_the_weight =
    "give --columns FROM,TO,WEIGHT to name the weight, or --columns FROM,TO for none";

enum class Content : std::uint8_t { nothing, text, whole_numbers, fractions, times };

/// A date, or a Unix time since 1980 in seconds, milliseconds, microseconds or nanoseconds.
bool is_time(std::string_view cell) {
  const auto number = detail::parse_any_double(cell);
  if (!number) {
    const auto marks = std::ranges::count_if(cell, [](char c) { return c == '-' || c == '/'; });
    const auto is_in_date = [](char c) { return detail::contains("0123456789-/:.+TZ ", c); };
    return detail::is_digit(cell.front()) && marks >= 2 && std::ranges::all_of(cell, is_in_date);
  }
  if (cell.size() == 8 && *number >= 19000101 && *number <= 20991231) {
    return cell.substr(4, 2) <= "12" && cell.substr(6) <= "31" && cell.substr(4, 2) != "00";
  }
  return std::ranges::any_of(std::initializer_list<double>{1, 1e3, 1e6, 1e9}, [&](double unit) {
    return *number >= 3.2e8 * unit && *number < 2.2e9 * unit;
  });
}

class ColumnChooser {
 public:
  explicit ColumnChooser(const EdgeTable& table) : table_(table), width_(table.columns.size()) {
    if (width_ == 0 && !table.rows.empty()) width_ = table.rows.front().size();
  }

  [[nodiscard]] EdgeColumns by_name(std::optional<ColumnPair> ends) const {
    EdgeColumns columns{.direction = direction_column()};
    std::tie(columns.source, columns.target) = ends ? *ends : named_ends(columns.direction);
    const auto is_other = [&](std::size_t i) { return i != columns.source && i != columns.target; };
    const auto others = [&](auto test) {
      return where([&](std::size_t i) { return is_other(i) && test(table_.columns[i]); });
    };
    auto named = others(detail::is_plain_weight_name);
    if (named.empty()) named = others(detail::is_weight_name);
    if (named.size() == 1) {
      columns.weight = named.front();
    } else if (!named.empty()) {
      columns.weight_error = unclear_weight(named);
    } else {
      columns.weight_error = unclear_weight(where([&](std::size_t i) {
        const std::string& name = table_.columns[i];
        return is_other(i) && !name.empty() && !detail::is_vertex_name(name) && holds_amounts(i);
      }));
    }
    return columns;
  }

  /// The convention is `source target [weight] [time]`.
  [[nodiscard]] EdgeColumns by_position() const {
    EdgeColumns columns;
    // A spreadsheet's table need not start in its first column.
    while (columns.source + 2 < width_ && all_cells(columns.source, [](auto) { return false; })) {
      columns.target = ++columns.source + 1;
    }
    if (columns.target + 1 >= width_) return columns;
    if (all_cells(columns.target, [](auto cell) { return is_arrow(cell); })) {
      columns.direction = columns.target++;
    }
    const auto rest = where([&](std::size_t i) { return i > columns.target; });
    if (rest.empty()) return columns;
    const auto measures =
        where([&](std::size_t i) { return i > columns.target && content(i) != Content::times; });
    if (!columns.direction) check_positions(columns, measures);

    const auto amounts =
        where([&](std::size_t i) { return i > columns.target && holds_amounts(i); });
    if (measures.empty()) {
      columns.weight_error = fmt::format(
          "{0}: column {3} looks like dates or Unix times, and not like weights; give --columns "
          "{1},{2},{3} if it is the weight, or --columns {1},{2} for no weights",
          table_.name, columns.source + 1, columns.target + 1, rest.front() + 1);
    } else if (amounts.size() > 1) {
      columns.weight_error = unclear_weight(amounts);
    } else {
      columns.weight = measures.front();
    }
    return columns;
  }

 private:
  static bool is_arrow(std::string_view cell) {
    return detail::is_one_of(cell, {"->", "-->", "=>", "\u2192", "--", "<->", "<-->", "\u2194"});
  }

  /// Cells that are empty or missing do not count.
  template <class Test>
  [[nodiscard]] bool all_cells(std::size_t column, Test test) const {
    return std::ranges::all_of(table_.rows, [&](const std::vector<std::string>& row) {
      return column >= row.size() || row[column].empty() || detail::means_missing(row[column]) ||
             test(std::string_view(row[column]));
    });
  }

  template <class Test>
  [[nodiscard]] std::vector<std::size_t> where(Test test) const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < width_; ++i) {
      if (test(i)) columns.push_back(i);
    }
    return columns;
  }

  [[nodiscard]] Content content(std::size_t column) const {
    if (all_cells(column, [](auto) { return false; })) return Content::nothing;
    if (all_cells(column, is_time)) return Content::times;
    if (!all_cells(column, detail::is_number)) return Content::text;
    const auto is_whole = [](std::string_view cell) {
      const double value = *detail::parse_any_double(cell);
      return value == std::floor(value);
    };
    return all_cells(column, is_whole) ? Content::whole_numbers : Content::fractions;
  }

  /// Numbers that are not times, perhaps with a unit, as in "5 km".
  [[nodiscard]] bool holds_amounts(std::size_t column) const {
    const Content found = content(column);
    if (found != Content::text)
      return found == Content::whole_numbers || found == Content::fractions;
    return all_cells(column,
                     [](auto cell) { return detail::contains("0123456789$", cell.front()); });
  }

  [[nodiscard]] std::optional<std::size_t> direction_column() const {
    const auto found = where([&](std::size_t i) {
      const auto is_silent = [&](std::string_view cell) {
        const std::string word = detail::lower_case(cell);
        if (detail::are_alike(table_.columns[i], "directed")) return !holds_both_ways(word);
        return word != "directed" && word != "undirected";
      };
      const auto words = detail::name_words(table_.columns[i]);
      return !words.empty() && detail::is_one_of(words.back(), {"type", "direction", "directed"}) &&
             !all_cells(i, is_silent);
    });
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  [[nodiscard]] ColumnPair named_ends(std::optional<std::size_t> direction) const {
    const std::vector<ColumnPair> known = detail::likely_ends(table_.columns);
    if (known.size() == 1) return known.front();
    refuse_labelled_matrix();
    // A column without a name is a data frame's row numbers.
    auto possible = where([&](std::size_t i) { return !table_.columns[i].empty(); });
    if (possible.size() > 2) {
      std::erase_if(possible, [&](std::size_t i) {
        return i == direction || detail::is_weight_name(table_.columns[i]) ||
               detail::is_time_name(table_.columns[i]) ||
               (content(i) != Content::text && content(i) != Content::whole_numbers);
      });
    }
    if (possible.size() == 3 && are_names_and_a_number(possible[0], possible[1], possible[2])) {
      possible.pop_back();
    }
    std::erase_if(possible,
                  [&](std::size_t i) { return detail::is_plain_weight_name(table_.columns[i]); });
    if (possible.size() == 2 && known.empty()) return {possible[0], possible[1]};
    throw InputError(
        table_.name,
        fmt::format("it is unclear which of the columns {} are the source and the target; {}",
                    listed(where([](std::size_t) { return true; })), name_the_ends));
  }

  [[nodiscard]] bool are_names_and_a_number(std::size_t one, std::size_t two,
                                            std::size_t three) const {
    return content(one) == Content::text && content(two) == Content::text &&
           content(three) != Content::text;
  }

  [[noreturn]] void refuse_matrix() const {
    throw InputError(
        table_.name,
        fmt::format("this looks like an adjacency matrix; save it as an edge list or as Matrix "
                    "Market, or if two of its columns do hold ids, {}",
                    name_the_ends));
  }

  void refuse_labelled_matrix() const {
    const auto is_labelled = [&](const std::vector<std::string>& row) {
      return row.size() > 2 && std::ranges::count(table_.columns, row.front()) > 0;
    };
    if (table_.rows.size() > 1 && std::ranges::all_of(table_.rows, is_labelled)) refuse_matrix();
  }

  void check_positions(const EdgeColumns& columns, const std::vector<std::size_t>& measures) const {
    const auto [source, target] = std::pair(columns.source, columns.target);
    std::size_t diagonal = 0;
    const auto has_zero_there = [&](const std::vector<std::string>& row) {
      return row.size() == width_ && detail::parse_any_double(row[diagonal++]) == 0.0;
    };
    if (table_.rows.size() == width_ && std::ranges::all_of(table_.rows, has_zero_there))
      refuse_matrix();

    const auto is_relation = [](std::string_view cell) {
      return detail::is_one_of(cell, {"pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp"});
    };
    if (all_cells(target, is_relation) && !all_cells(source, is_relation)) {
      throw InputError(
          table_.name,
          fmt::format("column {} looks like the relations of a SIF file; give --format sif, "
                      "or if it holds ids, {}",
                      target + 1, name_the_ends));
    }
    if (measures.empty()) return;
    const std::size_t third = measures.front();
    const auto is_small = [](std::string_view cell) {
      return detail::parse_any_double(cell).value_or(0) < 1e8;
    };
    if (content(source) == Content::times && all_cells(target, is_small) &&
        content(third) != Content::fractions) {
      throw InputError(
          table_.name,
          fmt::format("column {} looks like dates or Unix times, so it is unclear which columns "
                      "are the source and the target; {}",
                      source + 1, name_the_ends));
    }
    const bool ends_come_first =
        are_names_and_a_number(source, target, third) ||
        (content(third) == Content::fractions && content(source) != Content::fractions &&
         content(target) != Content::fractions);
    if (measures.size() == 1 || ends_come_first) return;
    throw InputError(
        table_.name,
        fmt::format(
            "there is no header, so it is unclear which of the {} columns are the source and the "
            "target; {}, or give --format adjacency if the rows are lists of neighbours",
            width_ - source, name_the_ends));
  }

  [[nodiscard]] std::string listed(const std::vector<std::size_t>& columns) const {
    constexpr std::size_t most = 12;
    std::vector<std::string> names;
    for (const std::size_t i : columns) {
      if (names.size() == most) return fmt::format("{} and others", fmt::join(names, ", "));
      names.push_back(table_.columns.empty() ? std::to_string(i + 1) : shown(table_.columns[i]));
    }
    return fmt::format("{}", fmt::join(names, ", "));
  }

  [[nodiscard]] std::string unclear_weight(const std::vector<std::size_t>& candidates) const {
    if (candidates.empty()) return "";
    return fmt::format(
        fmt::runtime(candidates.size() == 1
                         ? "{}: it is unclear whether the column {} is the weight; {}"
                         : "{}: it is unclear which of the columns {} is the weight; {}"),
        table_.name, listed(candidates), name_the_weight);
  }

  const EdgeTable& table_;
  std::size_t width_;
};

}  // namespace

EdgeColumns choose_edge_columns(const EdgeTable& table, std::optional<ColumnPair> ends) {
  const ColumnChooser chooser(table);
  if (!table.columns.empty()) return chooser.by_name(ends);
  return ends ? EdgeColumns{ends->first, ends->second} : chooser.by_position();
}

std::optional<bool> holds_both_ways(std::string_view cell) {
  const std::string word = detail::lower_case(detail::trim(cell));
  if (detail::is_one_of(word, {"undirected", "false", "--", "<->", "<-->", "\u2194"})) return true;
  // Gephi takes an edge without a type to be directed.
  if (detail::is_one_of(word, {"directed", "true", "", "->", "-->", "=>", "\u2192"})) return false;
  return std::nullopt;
}

}  // namespace yoke::io
