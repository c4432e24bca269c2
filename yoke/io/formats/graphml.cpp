// GraphML. The nodes and edges of a graph within a node, which is how yEd writes a group, belong to
// the whole.

#include <algorithm>
#include <new>
#include <unordered_map>

#include <fmt/format.h>
#include <pugixml.hpp>

#include <yoke/io/formats/declared_graph.hpp>

namespace yoke::io::detail {
namespace {

/// Without the prefix of its namespace.
std::string_view tag_of(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

class GraphmlParser {
 public:
  explicit GraphmlParser(const Text& text) : text_(text) {
    // The tree takes a few times the file's size, and is not charged to the budget.
    text.host().memory().require(6 * text.all().size());
    const pugi::xml_parse_result result = document_.load_buffer(
        text.all().data(), text.all().size(), pugi::parse_default | pugi::parse_trim_pcdata);
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    if (result) return;
    text.fail(place_at(result.offset), fmt::format("the XML is damaged or cut off here: {}",
                                                   lower_case(result.description())));
  }

  /// Its views last as long as the parser.
  const DeclaredGraph& parse() {
    const pugi::xml_node root = document_.document_element();
    if (tag_of(root) != "graphml") fail(root, "this is XML, but its root is not <graphml>");
    if (root.next_sibling()) fail(root.next_sibling(), "more follows the end of <graphml>");
    for (const pugi::xml_node child : root) {
      if (tag_of(child) == "key") read_key(child);
      if (tag_of(child) == "graph" && !pending_.empty()) {
        fail(child, "this is a second graph; put each graph in a file of its own");
      }
      if (tag_of(child) == "graph") pending_.push_back(child);
      if (is_one_of(tag_of(child), {"node", "edge"})) fail(child, "this is outside any <graph>");
    }
    if (pending_.empty()) fail(root, "the file has no <graph>");
    graph_.is_directed = edge_default(pending_.front());
    for (std::size_t i = 0; i < pending_.size(); ++i) read_graph_element(pending_[i]);
    // igraph numbers its nodes n0, n1 and so on, and keeps their names in an attribute. Any other
    // ids are names themselves.
    bool are_numbered = true;
    for (std::size_t i = 0; i < graph_.nodes.size() && are_numbered; ++i) {
      are_numbered = graph_.nodes[i].id == fmt::format("n{}", i);
    }
    for (DeclaredGraph::Node& node : graph_.nodes) node.label = are_numbered ? node.label : "";
    return graph_;
  }

 private:
  [[nodiscard]] const char* place_at(std::ptrdiff_t offset) const {
    return text_.all().data() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_.all()));
  }
  [[nodiscard]] const char* place_of(pugi::xml_node node) const {
    return place_at(node.offset_debug());
  }
  [[noreturn]] void fail(pugi::xml_node node, const std::string& cause) const {
    text_.fail(place_of(node), cause);
  }

  /// Nothing if the element lacks the attribute.
  std::optional<bool> says(pugi::xml_node element, const char* name,
                           std::initializer_list<std::string_view> yes,
                           std::initializer_list<std::string_view> no) const {
    const pugi::xml_attribute attribute = element.attribute(name);
    if (!attribute) return std::nullopt;
    const std::string word = lower_case(trim(attribute.value()));
    if (is_one_of(word, yes) || is_one_of(word, no)) return is_one_of(word, yes);
    fail(element, fmt::format("{} is {}, but must be {} or {}", name, shown(attribute.value()),
                              *yes.begin(), *no.begin()));
  }

  [[nodiscard]] std::optional<bool> edge_default(pugi::xml_node graph) const {
    return says(graph, "edgedefault", {"directed"}, {"undirected"});
  }

  void read_key(pugi::xml_node key) {
    const std::string_view id = key.attribute("id").value();
    const std::string_view domain = key.attribute("for").as_string("all");
    if (domain == "node" && std::string_view(key.attribute("attr.name").value()) == "name") {
      name_key_ = id;
    }
    if (domain != "edge" && domain != "all") return;
    // NetworkX declares one name twice if its values have two types.
    const std::string_view name = key.attribute("attr.name").as_string(id.data());
    DeclaredGraph::Attribute& attribute = graph_.attributes[name];
    if (!attribute_of_key_.emplace(id, &attribute).second) {
      fail(key, fmt::format("an earlier key has the id {} too", shown(id)));
    }
    for (const pugi::xml_node child : key) {
      if (tag_of(child) != "default" || *child.text().get() == '\0') continue;
      attribute.fallback = {place_of(child), 0, value_of(child)};
    }
  }

  /// Text that markup interrupts is no number, and must not pass for its first piece.
  static std::string_view value_of(pugi::xml_node element) {
    return element.first_child() == element.last_child() ? element.text().get() : "<markup>";
  }

  void read_graph_element(pugi::xml_node graph) {
    const std::optional<bool> is_directed = edge_default(graph);
    for (const pugi::xml_node child : graph) {
      const std::string_view tag = tag_of(child);
      if (tag == "node") {
        graph_.nodes.push_back({place_of(child), child.attribute("id").value(), {}});
      } else if (tag == "edge") {
        const auto own = says(child, "directed", {"true", "1"}, {"false", "0"});
        graph_.edges.push_back({place_of(child), child.attribute("source").value(),
                                child.attribute("target").value(), own ? own : is_directed});
      } else if (tag == "hyperedge" || tag == "locator") {
        fail(child, fmt::format("a <{}> cannot be read; list the nodes and edges themselves", tag));
      } else if (tag == "graph") {
        fail(child, "a <graph> within another must be inside a <node>");
      } else {
        continue;
      }
      read_contents(child, tag == "edge");
    }
  }

  void read_contents(pugi::xml_node element, bool is_edge) {
    for (const pugi::xml_node child : element) {
      const std::string_view tag = tag_of(child);
      if (tag == "graph") pending_.push_back(child);
      if (tag == "node" || tag == "edge") fail(child, "this is not directly inside a <graph>");
      if (tag != "data") continue;
      const std::string_view key = child.attribute("key").value();
      if (!is_edge) {
        if (key == name_key_) graph_.nodes.back().label = child.text().get();
        continue;
      }
      const auto found = attribute_of_key_.find(key);
      if (found == attribute_of_key_.end()) {
        fail(child, fmt::format("no <key> for edges has the id {}", shown(key)));
      }
      if (const std::string_view value = value_of(child); !value.empty()) {
        found->second->values.push_back({place_of(child), graph_.edges.size() - 1, value});
      }
    }
  }

  const Text& text_;
  pugi::xml_document document_;
  std::vector<pugi::xml_node> pending_;  ///< Graphs, in the order in which they were met.
  std::unordered_map<std::string_view, DeclaredGraph::Attribute*> attribute_of_key_;
  std::optional<std::string_view> name_key_;
  DeclaredGraph graph_;
};

}  // namespace

ParsedEntries read_graphml(const Text& text, const ReadGraphOptions& options,
                           EdgeListNotes& notes) {
  return entries_of(text, GraphmlParser(text).parse(), options, notes);
}

}  // namespace yoke::io::detail
