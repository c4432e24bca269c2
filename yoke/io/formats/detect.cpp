#include <algorithm>
#include <map>
#include <set>

#include <yoke/io/formats/detect.hpp>
#include <yoke/io/formats/parsed_entries.hpp>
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

/// Removes all up to the first line that is neither empty nor a comment, and returns that.
std::string_view take_first_words(std::string_view& rest) {
  std::string_view line;
  while ((line.empty() || is_comment(line, {})) && !rest.empty()) line = take_line(rest);
  return line;
}

std::optional<GraphFormat> markup_language(const Text& text, std::string_view extension) {
  std::string_view rest = text.all();
  const std::string_view line = take_first_words(rest);
  if (line.starts_with('<')) {
    const std::string_view head = text.all().substr(0, 1 << 14);
    const bool has_root = head.find("<graphml") != head.npos || head.find(":graphml") != head.npos;
    return has_root || extension == ".graphml" ? std::optional(GraphFormat::graphml) : std::nullopt;
  }
  if (extension == ".graphml") return GraphFormat::graphml;
  const bool opens_graph =
      lower_case(line.substr(0, 5)) == "graph" &&
      (line.size() > 5 ? trim(line.substr(5)) : take_first_words(rest)).starts_with('[');
  if (opens_graph || lower_case(line.substr(0, 9)) == "creator \"" || extension == ".gml") {
    return GraphFormat::gml;
  }
  return std::nullopt;
}

/// Graph languages whose lines would otherwise pass for edges between odd ids.
void refuse_other_languages(const Text& text, std::string_view extension) {
  std::string_view rest = text.all();
  const std::string_view line = take_first_words(rest);
  const std::string start = lower_case(line.substr(0, 16));
  const auto starts_with = [&](std::initializer_list<std::string_view> marks) {
    return std::any_of(marks.begin(), marks.end(),
                       [&](auto mark) { return start.starts_with(mark); });
  };
  const char* language = nullptr;
  if (starts_with({"<?xml", "<gexf", "<!doctype", "<html"})) language = "XML or HTML";
  if (starts_with({"{\"", "[{", "[["}) || is_one_of(start, {"{", "["})) language = "JSON";
  if (starts_with({"digraph ", "strict ", "graph "}) && contains(line, '{')) language = "DOT";
  if (starts_with({"*vertices", "*network"})) language = "Pajek";
  if (starts_with({"nodedef>"})) language = "GDF";
  if (starts_with({"leda.graph"})) language = "LEDA";
  if (starts_with({"*node data"})) language = "VNA";
  if (starts_with({"dl n=", "dl n ", "dl nr"}) || start == "dl") language = "UCINET DL";
  if (extension == ".lgl") language = "LGL";
  if (extension == ".tgf") language = "TGF";
  if (starts_with({"version https://"})) language = "a Git LFS pointer";
  if (language == nullptr) return;
  text.fail(line.data(), std::string("this is ") + language +
                             ", not a graph in a format that can be read; give an edge list, or "
                             "--format edges if it is one");
}

/// The Trivial Graph Format lists ids with their labels, then a line of `#`, and then the edges.
void refuse_tgf(const Text& text, const TableHead& head) {
  const auto rows = head.rows();
  if (rows.empty() || is_number(rows.front()[1])) return;
  const std::string_view body = text.from(rows.front().start);
  const auto starts_a_row_above = [&](std::string_view id, std::size_t end) {
    const std::string key = std::string(id) + ' ';
    return body.starts_with(key) || body.substr(0, end).find('\n' + key) != std::string_view::npos;
  };
  // A file that fills the sample with distinct ids is the only kind that is searched to its end.
  const std::size_t reach = start_differently(rows) ? body.size() : rows.back().start - body.data();
  const std::size_t mark =
      std::min(body.substr(0, reach).find("\n#\n"), body.substr(0, reach).find("\n#\r\n"));
  if (mark == std::string_view::npos) return;
  std::string_view below = body.substr(mark + 1);
  take_line(below);
  const auto edge = split_words(take_line(below));
  if (edge.size() < 2 || !starts_a_row_above(edge[0], mark) || !starts_a_row_above(edge[1], mark) ||
      starts_a_row_above(rows.front()[1], mark)) {
    return;
  }
  text.fail(body.data() + mark + 1,
            "this looks like TGF, with vertices above this line and edges below it; keep only the "
            "edges, or give --format edges if all the rows are edges");
}

}  // namespace

GraphFormat detect_format(const Text& text, std::string_view extension,
                          const ReadGraphOptions& options, std::vector<std::string>& warnings) {
  if (has_matrix_market_banner(text)) return GraphFormat::matrix_market;
  if (has_dimacs_problem_line(text)) return GraphFormat::dimacs;
  if (const auto markup = markup_language(text, extension)) return *markup;
  refuse_other_languages(text, extension);
  if (is_one_of(extension, {".mtx", ".mm"})) return GraphFormat::matrix_market;
  if (is_one_of(extension, {".gr", ".dimacs"})) return GraphFormat::dimacs;
  if (is_one_of(extension, {".graph", ".metis"})) return GraphFormat::metis;
  if (is_one_of(extension, {".adj", ".adjlist", ".adjacency"})) return GraphFormat::adjacency;
  if (extension == ".sif") return GraphFormat::sif;
  if (!options.columns.empty() || options.bipartite ||
      is_one_of(extension, {".e", ".el", ".wel", ".edges", ".edgelist"})) {
    return GraphFormat::edge_list;
  }

  const TableHead head(text, Dialect::blanks, {}, options.quotes);
  if (head.dialect().separator == Dialect::blanks) refuse_tgf(text, head);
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
