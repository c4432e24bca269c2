#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <yoke/io/formats/edge_header.hpp>

namespace yoke::io::detail {
namespace {

[[noreturn]] void refuse_header_or_edge(const Text& text, const char* row, std::string_view cause) {
  text.fail(row, fmt::format("this row could be a header or an edge, as {}; give --header yes or "
                             "--header no",
                             cause));
}

/// Whether the row has every column that the user asked for by name, there being one.
bool has_chosen_names(const ColumnNames& row, const ColumnNames& chosen) {
  const auto is_position = [](const std::string& name) { return parse_unsigned(name).has_value(); };
  const auto is_there = [&](const std::string& name) {
    return is_position(name) ||
           std::ranges::any_of(row, [&](const auto& other) { return are_alike(other, name); });
  };
  return !std::ranges::all_of(chosen, is_position) && std::ranges::all_of(chosen, is_there);
}

std::string without_digits(std::string_view id) {
  std::string rest(id);
  std::erase_if(rest, is_digit);
  return rest;
}

/// Whether the first two cells of the first row are like ids below it, as `n1` is like `n7`. A row
/// that repeats the first one does not count.
bool is_like_ids_below(std::span<const HeadRow> rows, ColumnPair ends) {
  const HeadRow& first = rows.front();
  const auto is_like = [&](std::string_view name) {
    const bool is_numbered = without_digits(name) != name;
    return std::ranges::any_of(rows.subspan(1), [&](const HeadRow& row) {
      const auto matches = [&](std::string_view id) {
        return is_numbered ? without_digits(id) == without_digits(name) : id == name;
      };
      return row.fields != first.fields && (matches(row[ends.first]) || matches(row[ends.second]));
    });
  };
  return is_like(first[ends.first]) || is_like(first[ends.second]);
}

/// Finds a row with the names of both ends among the first ones, and drops the titles above it.
bool drop_to_named_row(const Text& text, TableHead& head, const ReadGraphOptions& options) {
  constexpr std::size_t max_titles = 10;
  const auto rows = head.rows();
  for (std::size_t i = 0; i < std::min(rows.size(), max_titles); ++i) {
    // A row of numbers is data, and no header comes below data.
    if (is_number(rows[i][0]) && is_number(rows[i][1])) return false;
    if (sure_ends(rows[i].fields).empty() && !has_chosen_names(rows[i].fields, options.columns)) {
      continue;
    }
    const auto is_like_an_edge = [&](const HeadRow& row) {
      const HeadRow& edge = rows[std::min(i + 1, rows.size() - 1)];
      return std::ranges::equal(row.fields, edge.fields, [](const auto& one, const auto& other) {
        return one.empty() == other.empty() && is_number(one) == is_number(other);
      });
    };
    if (!options.header && std::ranges::any_of(rows.first(i), is_like_an_edge)) {
      refuse_header_or_edge(text, rows[i].start, "the rows above it look like edges too");
    }
    head.drop(i);
    return true;
  }
  return false;
}

/// The words of a comment, if it has one for each column. They need not have the rows' separator.
ColumnNames comment_as_names(std::string_view comment, const TableHead& head) {
  Dialect dialect = head.dialect();
  for (const char separator : {dialect.separator, ',', ';', '\t', '|', Dialect::blanks}) {
    dialect.separator = separator;
    ColumnNames names = Rows::split_line(comment, dialect);
    if (names.size() != head.rows().front().fields.size()) continue;
    for (std::string& name : names) {
      if (name.ends_with(',') || name.ends_with(';')) name.pop_back();
    }
    return names;
  }
  return {};
}

/// A header that is written as a comment, as in SNAP's `# FromNodeId ToNodeId`.
ColumnNames take_header_comment(TableHead& head, const ReadGraphOptions& options) {
  for (const std::string_view line : std::views::reverse(head.comment_lines())) {
    const ColumnNames names =
        comment_as_names(line.substr(std::min(line.find_first_not_of("#%"), line.size())), head);
    if (names.size() < 2) continue;
    // In prose, as in "from a to b", the two names do not stand side by side.
    const auto are_side_by_side = [&](const ColumnPair& ends) {
      return head.dialect().separator != Dialect::blanks || ends.first + 1 == ends.second ||
             ends.second + 1 == ends.first;
    };
    const bool is_said_to_be = options.header == true && is_tightly_marked(line) &&
                               line.data() == head.comment_lines().back().data();
    if (is_said_to_be || has_chosen_names(names, options.columns) ||
        std::ranges::any_of(likely_ends(names), are_side_by_side)) {
      head.drop_through(line);
      return names;
    }
  }
  return {};
}

bool starts_with_header(const Text& text, const TableHead& head) {
  const HeadRow& first = head.rows().front();
  if (first.has_number() || head.rows().size() < 2) return false;
  const std::vector<ColumnPair> likely = likely_ends(first.fields);
  const bool is_like_ids =
      is_like_ids_below(head.rows(), likely.empty() ? ColumnPair(0, 1) : likely.front());
  if (!head.starts_with_text_above_numbers()) return !likely.empty() && !is_like_ids;
  if (is_like_ids && first.fields.size() == 2) {
    refuse_header_or_edge(text, first.start,
                          "it is text above numbers, but has an id of other rows");
  }
  return true;
}

/// A row of units has no number, and nothing that could be an id: `-,-,km`, or `id,id,km` above
/// numbered vertices.
void drop_units(TableHead& head) {
  if (head.rows().size() < 2 || head.rows().front().has_number()) return;
  const HeadRow& row = head.rows().front();
  const auto below = head.rows().subspan(1);
  std::size_t above_numbers = 0;
  for (std::size_t i = 0; i < row.fields.size(); ++i) {
    const bool is_numeric =
        std::ranges::all_of(below, [&](const HeadRow& r) { return is_number(r[i]); });
    const bool is_bracketed = row[i].starts_with('[') || row[i].starts_with('(');
    if (means_missing(row[i]) || (!is_numeric && !is_bracketed && !is_one_of(row[i], {"", "-"})))
      return;
    above_numbers += is_numeric && !row[i].empty() ? 1 : 0;
  }
  // Two different words above two columns of numbers could be an edge.
  if (above_numbers > 0 && (row.fields.size() > 2 || row[0] == row[1])) head.drop(1);
}

/// Whether the edges between two ids touch no other edge, as is so of a header's names.
bool stand_apart(const Text& text, std::string_view one, std::string_view other,
                 const ParsedEntries& parsed) {
  const SharedIds ids = parsed.shared_ids(text.readers());
  const auto source = ids.find(one);
  const auto target = ids.find(other);
  if (!source || !target) return false;
  const Index* const from = parsed.entries.row_of.data();
  const Index* const to = parsed.entries.column_of.data();
  const auto is_theirs = [a = *source, b = *target](Index vertex) {
    return vertex == a || vertex == b;
  };
  const auto edges_with = [&](int ends) {
    return text.readers()->sum(sum_over(
        text.host(), parsed.entries.row_of.size(),
        [=](std::size_t i) { return int{is_theirs(from[i])} + int{is_theirs(to[i])} == ends; }));
  };
  return edges_with(1) == 0 && edges_with(0) > 0;
}

/// Whether the first row is `VERTICES EDGES`, or Matrix Market's `ROWS COLUMNS ENTRIES`.
bool counts_the_rest(const Text& text, const HeadRow& first, const ParsedEntries& parsed) {
  constexpr Offset fewest_beyond_chance = 3;
  const SharedIds ids = parsed.shared_ids(text.readers());
  const auto is_count = [&](std::string_view cell) {
    const Offset edges = parse_unsigned(cell).value_or(0);
    return edges >= fewest_beyond_chance && edges + 1 == parsed.listed;
  };
  const bool is_square = first.fields.size() == 3 && first[0] == first[1] && is_count(first[2]);
  if (!ids.own.are_integers() || ids.size() < 2 || !(is_square || is_count(first[1]))) return false;
  // The count of edges may itself be the largest id.
  const Index last = ids.size() - (ids.text(ids.size() - 1) == first[1] ? 2 : 1);
  return !is_smaller_integer(first[0], ids.text(last));
}

}  // namespace

ColumnNames take_edge_header(const Text& text, TableHead& head, const ReadGraphOptions& options,
                             std::vector<std::string>& warnings) {
  if (head.rows().empty()) return {};
  const char* const top = head.rows().front().start;
  const bool is_named = options.header != false && drop_to_named_row(text, head, options);
  if (!is_named) head.drop_titles();
  if (head.rows().front().start != top) {
    warnings.push_back(
        text.note(top, "the text above the table is taken for a title, and skipped"));
  } else if (!is_named && options.header != false && !head.starts_with_text_above_numbers()) {
    ColumnNames names = take_header_comment(head, options);
    if (!names.empty()) return names;
  }
  if (!is_named && !(options.header ? *options.header : starts_with_header(text, head))) return {};
  ColumnNames names = head.take_header().fields;
  // A row of counts, such as `VERTICES EDGES`, says nothing of the columns, nor does a data frame's
  // 0,1.
  if (std::ranges::all_of(names, is_plain_integer)) return {};
  drop_units(head);
  return names;
}

void refuse_possible_header(const Text& text, const TableHead& head, ColumnPair ends,
                            const ParsedEntries& parsed) {
  if (head.rows().empty()) return;
  const HeadRow& first = head.rows().front();
  if (counts_the_rest(text, first, parsed)) {
    refuse_header_or_edge(text, first.start, "its numbers are the counts of vertices and edges");
  }
  if (parsed.ids.are_integers()) return;
  const bool is_data_frames = first[0] == "0" && first[1] == "1";
  if ((!first.has_number() || is_data_frames) && !head.dialect().dictionaries &&
      !is_like_ids_below(head.rows(), ends) &&
      stand_apart(text, first[ends.first], first[ends.second], parsed)) {
    refuse_header_or_edge(text, first.start, "no other edge has either of its ids");
  }
  // Sorting a file moves its header down among the edges.
  const auto capitalised = [](std::string_view name) {
    return static_cast<char>(name.front() - 'a' + 'A') + std::string(name.substr(1));
  };
  for (const auto& [source, target] : sure_end_names) {
    for (const auto& [one, other] : {std::pair<std::string, std::string>(source, target),
                                     {capitalised(source), capitalised(target)}}) {
      if (!stand_apart(text, one, other, parsed)) continue;
      const std::string_view all = text.all();
      text.fail(all.data() + std::min(all.find(one), all.size()),
                fmt::format("{} and {} look like a header among the edges; move it to the top, or "
                            "give --header no if it is an edge",
                            shown(one), shown(other)));
    }
  }
}

}  // namespace yoke::io::detail
