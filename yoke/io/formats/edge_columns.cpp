#include <algorithm>

#include <fmt/format.h>

#include <yoke/io/formats/edge_columns.hpp>

namespace yoke::io::detail {
namespace {

using Names = std::vector<std::string>;

struct EndNames {
  std::string_view source;
  std::string_view target;
};

/// These mark a header by themselves.
constexpr EndNames sure_names[] = {
    {"source", "target"},
    {"source", "destination"},
    {"source", "dest"},
    {"source", "sink"},
    {"src", "dst"},
    {"src", "dest"},
    {"src", "tgt"},
    {"src", "trg"},
    {"src", "target"},
    {"from", "to"},
    {"origin", "destination"},
    {"origin", "dest"},
    {"sender", "receiver"},
    {"sender", "recipient"},
    {"follower", "followed"},
    {"follower", "followee"},
    {"user", "item"},
    {"user1", "user2"},
    {"protein1", "protein2"},
    {"gene1", "gene2"},
    {"id1", "id2"},
    {"startid", "endid"},
    {"startnode", "endnode"},
};

/// These could as well be the ids of a first edge, so they only find the columns in a header.
constexpr EndNames likely_names[] = {
    {"u", "v"}, {"start", "end"}, {"node1", "node2"}, {"vertex1", "vertex2"}, {"tail", "head"},
};

/// Whether a column's name is `wanted`, but for case, punctuation and words like "node" and "id".
bool is_named(std::string_view name, std::string_view wanted) {
  std::string whole;
  std::string essence;
  for (const std::string& word : name_words(name)) {
    whole += word;
    if (!is_vertex_name(word)) essence += word;
  }
  return whole == wanted || essence == wanted ||
         (whole.starts_with(wanted) && is_vertex_name(whole.substr(wanted.size())));
}

template <class Matches>
std::optional<std::size_t> find_column(const Names& names, Matches matches) {
  const auto found = std::find_if(names.begin(), names.end(), matches);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::optional<std::pair<std::size_t, std::size_t>> find_ends(const Names& names,
                                                             std::span<const EndNames> known) {
  for (const EndNames& ends : known) {
    const auto source = find_column(names, [&](auto& name) { return is_named(name, ends.source); });
    const auto target = find_column(names, [&](auto& name) { return is_named(name, ends.target); });
    if (source && target) return std::pair(*source, *target);
  }
  return std::nullopt;
}

/// "Weight", "edge_cost" and "length (m)" have a weight's name.
std::optional<std::size_t> find_weight(const Names& names) {
  for (const std::string_view wanted :
       {"weight", "weights", "wt", "w", "cost", "distance", "dist", "length", "value"}) {
    const auto column = find_column(names, [&](const std::string& name) {
      auto words = name_words(name);
      std::erase(words, "edge");
      const bool may_have_unit = wanted.size() > 2 && wanted != "value";
      return !words.empty() && words[0] == wanted && words.size() <= (may_have_unit ? 2U : 1U);
    });
    if (column) return column;
  }
  return std::nullopt;
}

/// Whether the row has every column that the user asked for by name, there being one.
bool has_chosen_names(const Names& row, const Names& chosen) {
  const auto is_number = [](const std::string& name) { return parse_unsigned(name).has_value(); };
  return !std::all_of(chosen.begin(), chosen.end(), is_number) &&
         std::all_of(chosen.begin(), chosen.end(), [&](const std::string& name) {
           return is_number(name) || find_column(row, [&](auto& other) {
                    return lower_case(other) == lower_case(name);
                  });
         });
}

/// The names in the last comment, as in SNAP's "# FromNodeId ToNodeId", if they fit the rows.
Names names_in_comment(const Text& text, const TableHead& head) {
  if (head.comments().empty() || head.rows().empty()) return {};
  Dialect dialect = head.dialect();
  dialect.quotes = false;
  Rows comment(text, head.comments().back(), dialect);
  Names names;
  for (comment.next(); names.size() < comment.size();)
    names.push_back(comment[names.size()].text());
  return names.size() == head.rows().front().fields.size() && names_both_ends(names) ? names
                                                                                     : Names{};
}

/// Drops all that stands above the first edge, and returns the names of the columns if it has them.
Names take_header(const Text& text, TableHead& head, const ReadGraphOptions& options,
                  Names& warnings) {
  if (head.rows().empty()) return {};
  const char* const top = head.rows().front().start;
  const auto first = head.rows().first(std::min<std::size_t>(head.rows().size(), 10));
  // A row of numbers is data, and no header comes below data.
  const auto last = std::find_if(first.begin(), first.end(), [](const HeadRow& row) {
    return is_number(row[0]) && is_number(row[1]);
  });
  const auto named = std::find_if(first.begin(), last, [&](const HeadRow& row) {
    return names_both_ends(row.fields) || has_chosen_names(row.fields, options.columns);
  });
  const bool is_named = named != last && options.header != false;
  if (is_named) {
    head.drop(named - first.begin());
  } else {
    head.drop_titles();
  }
  if (head.rows().front().start != top) {
    warnings.push_back(
        text.note(top, "the text above the table is taken for a title, and skipped"));
  }
  if (!options.header.value_or(is_named || head.starts_with_text_above_numbers())) {
    return options.header.has_value() ? Names{} : names_in_comment(text, head);
  }
  Names names = head.take_header().fields;
  // A row of counts, such as `VERTICES EDGES`, says nothing of the columns. A data frame's 0,1
  // does.
  const bool has_counts = std::ranges::all_of(names, is_plain_integer) && names.front() != "0";
  return has_counts ? Names{} : names;
}

std::size_t chosen_column(const Text& text, const EdgeColumns& columns, const std::string& choice) {
  const Names& names = columns.names;
  auto found = find_column(names, [&](auto& name) { return name == choice; });
  if (!found)
    found = find_column(names, [&](auto& name) { return lower_case(name) == lower_case(choice); });
  if (found) return *found;
  const auto number = parse_unsigned(choice);
  if (number && *number >= 1 && *number <= columns.width) return *number - 1;
  if (names.empty()) {
    throw InputError(text.name(),
                     fmt::format("there is no column {}; the file has no header, so give "
                                 "numbers from 1 to {}, or --header yes",
                                 shown(choice), columns.width));
  }
  Names all(names.size());
  std::transform(names.begin(), names.end(), all.begin(), shown);
  throw InputError(text.name(), fmt::format("there is no column {}; the header has {}",
                                            shown(choice), fmt::join(all, ", ")));
}

void use_chosen(const Text& text, const Names& chosen, EdgeColumns& columns) {
  if (chosen.size() < 2 || chosen.size() > 3) {
    throw InputError("give two or three columns: FROM,TO or FROM,TO,WEIGHT");
  }
  columns.source = chosen_column(text, columns, chosen[0]);
  columns.target = chosen_column(text, columns, chosen[1]);
  if (chosen.size() == 3) columns.weight = chosen_column(text, columns, chosen[2]);
  if (columns.source == columns.target) {
    throw InputError(text.name(), "the source and the target must be different columns");
  }
}

void use_names(const Text& text, Weights weights, EdgeColumns& columns) {
  const Names& names = columns.names;
  columns.weight = find_weight(names);
  auto ends = find_ends(names, sure_names);
  if (!ends) ends = find_ends(names, likely_names);
  if (!ends) {
    // A column without a name is a data frame's row numbers.
    std::vector<std::size_t> left;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty() && (i != columns.weight || names.size() == 2)) left.push_back(i);
    }
    if (left.size() < 2) {
      throw InputError(text.name(),
                       "the header has no source and target; name them with --columns");
    }
    ends = {left[0], left[1]};
    columns.warnings.push_back(fmt::format(
        "{}: the first row is taken for a header, and edges run from {} to {}; --header and "
        "--columns change that",
        text.name(), shown(names[left[0]]), shown(names[left[1]])));
  }
  std::tie(columns.source, columns.target) = *ends;
  if (columns.weight == columns.source || columns.weight == columns.target) columns.weight.reset();
  if (!columns.weight && names.size() > 2 && weights != Weights::ignore) {
    columns.warnings.push_back(fmt::format(
        "{}: no column has a weight's name, so every edge weighs 1; choose one with --columns",
        text.name()));
  }
}

/// A spreadsheet's table need not start in its first column, and an arrow is no id.
void use_positions(const Text& text, const TableHead& head, EdgeColumns& columns) {
  const auto is_unused = [&](const HeadRow& row) { return row[columns.source].empty(); };
  while (columns.source + 2 < columns.width &&
         std::all_of(head.rows().begin(), head.rows().end(), is_unused)) {
    columns.target = ++columns.source + 1;
  }
  const auto has_arrow = [&](const HeadRow& row) {
    return is_one_of(row[columns.target], {"->", "-->", "=>", "\u2192"});
  };
  if (columns.target + 1 < columns.width && std::ranges::all_of(head.rows(), has_arrow)) {
    ++columns.target;
  }
  if (columns.target + 1 < columns.width) columns.weight = columns.target + 1;
  // KONECT has a fourth column, of times.
  if (columns.target + 3 < columns.width) {
    columns.warnings.push_back(fmt::format(
        "{}: of {} columns, the first three are read as source, target and weight; --columns "
        "chooses others, and --format adjacency reads lists of neighbours",
        text.name(), columns.width - columns.source));
  }
}

void refuse_one_column(const Text& text, const TableHead& head) {
  const auto is_single = [](const HeadRow& row) { return row.fields.size() == 1; };
  if (head.rows().size() < 2 || !std::ranges::all_of(head.rows(), is_single)) return;
  text.fail(
      head.rows().front().start,
      fmt::format("the rows have one field, such as {}; set source and target apart by blanks, "
                  "a tab, or one of , ; |",
                  shown(head.rows().front()[0])));
}

/// Semicolons come from the countries where a point groups thousands.
void doubt_points(const Text& text, const TableHead& head, std::size_t column, Names& warnings) {
  if (head.dialect().separator != ';' || head.dialect().decimal_mark == DecimalMark::comma) return;
  const HeadRow* doubtful = nullptr;
  for (const HeadRow& row : head.rows()) {
    if (!contains(row[column], '.')) continue;
    if (!may_group_thousands(row[column], '.')) return;
    if (doubtful == nullptr) doubtful = &row;
  }
  if (doubtful == nullptr) return;
  warnings.push_back(
      text.note(doubtful->start, fmt::format("the point in {} is taken to mark decimals, and not "
                                             "thousands",
                                             shown((*doubtful)[column]))));
}

}  // namespace

bool names_both_ends(const Names& names) { return find_ends(names, sure_names).has_value(); }

EdgeColumns find_edge_columns(const Text& text, TableHead& head, const ReadGraphOptions& options) {
  refuse_one_column(text, head);
  EdgeColumns columns;
  columns.names = take_header(text, head, options, columns.warnings);
  if (!columns.names.empty()) {
    columns.width = columns.names.size();
  } else if (!head.rows().empty()) {
    columns.width = std::max<std::size_t>(head.rows().front().fields.size(), 2);
  }
  if (!options.columns.empty()) {
    use_chosen(text, options.columns, columns);
  } else if (!columns.names.empty()) {
    use_names(text, options.weights, columns);
  } else {
    use_positions(text, head, columns);
  }
  if (columns.weight) head.learn_decimal_mark(*columns.weight);
  if (columns.weight && options.weights != Weights::ignore) {
    doubt_points(text, head, *columns.weight, columns.warnings);
  }
  if (!head.rows().empty()) head.learn_marked_rows(0, columns.width);
  return columns;
}

}  // namespace yoke::io::detail
