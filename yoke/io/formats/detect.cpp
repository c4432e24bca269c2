#include <algorithm>
#include <map>
#include <set>

#include <yoke/io/formats/detect.hpp>
#include <yoke/io/formats/listing.hpp>
#include <yoke/io/text/table_head.hpp>

namespace yoke::io::detail {
namespace {

/// Whether the rows are integers, of so many widths that no slip in an edge list explains it.
bool are_ragged_integers(std::span<const HeadRow> rows) {
  std::map<std::size_t, std::size_t> rows_of_width;
  for (const HeadRow& row : rows) {
    if (!std::all_of(row.fields.begin() + 1, row.fields.end(), is_plain_integer)) return false;
    ++rows_of_width[row.fields.size()];
  }
  const auto is_the_rule = [&](const auto& entry) {
    return (entry.first == 2 || entry.first == 3) && 10 * entry.second >= 9 * rows.size();
  };
  return rows_of_width.size() >= 3 && std::ranges::none_of(rows_of_width, is_the_rule);
}

bool start_differently(std::span<const HeadRow> rows) {
  std::set<std::string_view> firsts;
  return std::all_of(rows.begin(), rows.end(),
                     [&](const HeadRow& row) { return firsts.insert(row[0]).second; });
}

/// Graph languages whose lines would otherwise pass for edges between odd ids.
void refuse_other_languages(const Text& text) {
  std::string_view rest = text.all();
  std::string_view line;
  while (line.empty() && !rest.empty()) line = take_line(rest);
  const std::string start = lower_case(line.substr(0, 16));
  const auto starts_with = [&](std::initializer_list<std::string_view> marks) {
    return std::any_of(marks.begin(), marks.end(),
                       [&](auto mark) { return start.starts_with(mark); });
  };
  const char* language = nullptr;
  if (starts_with({"<?xml", "<graphml", "<gexf", "<!doctype", "<html"})) language = "XML or HTML";
  if (starts_with({"{\"", "[{", "[["}) || is_one_of(start, {"{", "["})) language = "JSON";
  if (starts_with({"digraph ", "strict ", "graph "}) && contains(line, '{')) language = "DOT";
  if (starts_with({"graph [", "creator \""})) language = "GML";
  if (starts_with({"*vertices", "*network"})) language = "Pajek";
  if (starts_with({"version https://"})) language = "a Git LFS pointer";
  if (language == nullptr) return;
  text.fail(line.data(), std::string("this is ") + language +
                             ", not a graph in a format that can be read; give an edge list");
}

}  // namespace

GraphFormat detect_format(const Text& text, std::string_view extension,
                          const ReadGraphOptions& options, std::vector<std::string>& warnings) {
  if (has_matrix_market_banner(text)) return GraphFormat::matrix_market;
  if (has_dimacs_problem_line(text)) return GraphFormat::dimacs;
  refuse_other_languages(text);
  if (is_one_of(extension, {".mtx", ".mm"})) return GraphFormat::matrix_market;
  if (is_one_of(extension, {".gr", ".dimacs"})) return GraphFormat::dimacs;
  if (is_one_of(extension, {".graph", ".metis"})) return GraphFormat::metis;
  if (is_one_of(extension, {".adj", ".adjlist", ".adjacency"})) return GraphFormat::adjacency;
  if (!options.columns.empty() ||
      is_one_of(extension, {".e", ".el", ".wel", ".edges", ".edgelist"})) {
    return GraphFormat::edge_list;
  }

  const TableHead head(text);
  if (!are_ragged_integers(head.rows())) return GraphFormat::edge_list;
  const auto guess = [&](GraphFormat format, const std::string& name) {
    warnings.push_back(text.name() + ": the rows differ in length, so they are read as " + name +
                       "; --format settles it");
    return format;
  };
  if (has_metis_shape(text)) return guess(GraphFormat::metis, "a METIS graph");
  if (start_differently(head.rows())) return guess(GraphFormat::adjacency, "lists of neighbours");
  return GraphFormat::edge_list;
}

}  // namespace yoke::io::detail
