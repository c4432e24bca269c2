// The Graph Modelling Language: pairs of a key and a value, which is a number, a quoted string, or
// more pairs in brackets.

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <utility>

#include <fmt/format.h>
#include <utf8proc.h>

#include <yoke/io/formats/declared_graph.hpp>

namespace yoke::io::detail {
namespace {

/// What stands between `&` and `;`, as UTF-8. It is empty if that is no entity of XML's.
std::string entity_text(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> named[] = {
      {"amp", "&"}, {"apos", "'"}, {"gt", ">"}, {"lt", "<"}, {"quot", "\""}};
  for (const auto& [known, text] : named) {
    if (name == known) return std::string(text);
  }
  if (!name.starts_with('#')) return "";
  const bool is_hex = name.starts_with("#x");
  const std::string_view digits = name.substr(is_hex ? 2 : 1);
  utf8proc_int32_t code = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 10);
  if (error != std::errc() || end != digits.data() + digits.size()) return "";
  if (!utf8proc_codepoint_valid(code)) return "";
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

class GmlParser {
 public:
  explicit GmlParser(const Text& text) : text_(text), rest_(text.all()) {
    // What is noted of the nodes and edges is not charged to the budget.
    text.host().memory().require(4 * text.all().size());
  }

  /// Its views last as long as the parser.
  const DeclaredGraph& parse() {
    bool has_graph = false;
    for_each_pair(nullptr, [&](std::string_view key, std::string_view value) {
      if (is_one_of(key, {"node", "edge"})) text_.fail(key.data(), "this is outside any graph");
      if (lower_case(key) != "graph") return skip(value);
      if (std::exchange(has_graph, true)) {
        text_.fail(key.data(), "this is a second graph; put each graph in a file of its own");
      }
      read_graph_list(list(key, value));
    });
    if (!has_graph) throw InputError(text_.name(), "the file has no `graph [ … ]`");
    graph_.is_directed = graph_.is_directed.value_or(false);
    return graph_;
  }

 private:
  /// A bracket, a string with its quotes, or a word. It is empty at the end of the text.
  std::string_view next_token() {
    constexpr std::string_view spaces = " \t\r\n\f";
    const auto drop = [&](std::size_t count) {
      rest_.remove_prefix(std::min(count, rest_.size()));
    };
    for (drop(rest_.find_first_not_of(spaces)); rest_.starts_with('#');) {
      drop(rest_.find('\n'));
      drop(rest_.find_first_not_of(spaces));
    }
    std::size_t size = std::max<std::size_t>(rest_.find_first_of(" \t\r\n\f[]\""), 1);
    if (rest_.starts_with('"')) {
      size = rest_.find('"', 1) + 1;
      if (size == 0) text_.fail(rest_.data(), "this string is never closed");
    }
    const std::string_view token = rest_.substr(0, size);
    drop(size);
    return token;
  }

  /// Reads up to the end of the list that starts at `opening`, or if that is null, of the text.
  /// `take(key, value)` must read or skip a value that is a list.
  template <class Take>
  void for_each_pair(const char* opening, Take take) {
    for (;;) {
      const std::string_view key = next_token();
      if (opening == nullptr ? key.empty() : key == "]") return;
      if (key.empty()) refuse_open_list(opening);
      if (is_digit(key.front()) || contains("[]\"+-.", key.front())) {
        text_.fail(key.data(), fmt::format("{} stands where a key should be", shown(key)));
      }
      const std::string_view value = next_token();
      if (value.empty() || value == "]") {
        text_.fail(key.data(), fmt::format("the key {} has no value", shown(key)));
      }
      take(key, value);
    }
  }

  [[noreturn]] void refuse_open_list(const char* opening) const {
    text_.fail(opening, "this list is never closed; the file seems to be cut off");
  }

  void skip(std::string_view value) {
    for (std::size_t depth = value == "[" ? 1 : 0; depth > 0;) {
      const std::string_view token = next_token();
      if (token.empty()) refuse_open_list(value.data());
      depth += (token == "[" ? 1 : 0) - (token == "]" ? 1 : 0);
    }
  }

  [[nodiscard]] const char* list(std::string_view key, std::string_view value) const {
    if (value != "[")
      text_.fail(key.data(), fmt::format("{} needs a list in brackets", shown(key)));
    return value.data();
  }

  std::string_view plain(std::string_view value) {
    if (!value.starts_with('"')) return value;
    value = value.substr(1, value.size() - 2);
    if (!contains(value, '&')) return value;
    std::string& decoded = decoded_.emplace_back();
    while (!value.empty()) {
      const std::size_t end = value.starts_with('&') ? value.substr(0, 12).find(';') : value.npos;
      const std::string entity = end == value.npos ? "" : entity_text(value.substr(1, end - 1));
      decoded += entity.empty() ? value.substr(0, 1) : entity;
      value.remove_prefix(entity.empty() ? 1 : end + 1);
    }
    return decoded;
  }

  void set_once(std::string_view& field, std::string_view key, std::string_view value) {
    if (value == "[" || !field.empty()) {
      text_.fail(key.data(), fmt::format("{} must be one number or string", shown(key)));
    }
    field = plain(value);
  }

  void set_direction(std::optional<bool>& is_directed, std::string_view value) {
    if (is_directed || !is_one_of(plain(value), {"0", "1"})) {
      text_.fail(value.data(), "`directed` must be given once, as 0 or 1");
    }
    is_directed = plain(value) == "1";
  }

  void read_graph_list(const char* opening) {
    for_each_pair(opening, [&](std::string_view key, std::string_view value) {
      const std::string name = lower_case(key);
      if (name == "node") return read_node(list(key, value));
      if (name == "edge") return read_edge(list(key, value));
      if (name == "directed") return set_direction(graph_.is_directed, value);
      skip(value);
    });
  }

  void read_node(const char* opening) {
    DeclaredGraph::Node node{opening, {}, {}};
    std::string_view name;  // As igraph writes it.
    for_each_pair(opening, [&](std::string_view key, std::string_view value) {
      refuse_nested(key, value);
      if (key == "id") return set_once(node.id, key, value);
      if (key == "label" && value != "[") return set_once(node.label, key, value);
      if (key == "name" && value != "[") name = plain(value);
      skip(value);
    });
    if (node.label.empty()) node.label = name;
    graph_.nodes.push_back(node);
  }

  void read_edge(const char* opening) {
    DeclaredGraph::Edge edge{opening, {}, {}, {}};
    for_each_pair(opening, [&](std::string_view key, std::string_view value) {
      refuse_nested(key, value);
      if (key == "source") return set_once(edge.source, key, value);
      if (key == "target") return set_once(edge.target, key, value);
      if (key == "directed") return set_direction(edge.is_directed, value);
      const std::string_view cell = trim(plain(value));
      if (!cell.empty())
        graph_.attributes[key].values.push_back({key.data(), graph_.edges.size(), cell});
      skip(value);
    });
    graph_.edges.push_back(edge);
  }

  void refuse_nested(std::string_view key, std::string_view value) const {
    if (value != "[" || !is_one_of(key, {"node", "edge"})) return;
    text_.fail(key.data(), "this is inside another node or edge; a bracket above it is missing");
  }

  const Text& text_;
  std::string_view rest_;
  std::deque<std::string> decoded_;
  DeclaredGraph graph_;
};

}  // namespace

ParsedEntries read_gml(const Text& text, const ReadGraphOptions& options, EdgeListNotes& notes) {
  return entries_of(text, GmlParser(text).parse(), options, notes);
}

}  // namespace yoke::io::detail
