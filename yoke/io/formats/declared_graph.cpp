#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/formats/canonical_ids.hpp>
#include <yoke/io/formats/declared_graph.hpp>
#include <yoke/io/formats/edge_layout.hpp>
#include <yoke/io/formats/id_keys.hpp>

namespace yoke::io::detail {
namespace {

bool can_name_a_vertex(std::string_view name) {
  return !name.empty() && name.size() <= 0xFFFF &&
         std::ranges::none_of(name, [](unsigned char c) { return c < ' ' && c != '\t'; });
}

bool has_own_labels(const Text& text, const DeclaredGraph& graph, ParsedEntries& parsed) {
  if (std::ranges::all_of(graph.nodes, [](const auto& node) { return node.label.empty(); })) {
    return false;
  }
  std::unordered_set<std::string> seen;
  for (const DeclaredGraph::Node& node : graph.nodes) {
    if (can_name_a_vertex(node.label) && seen.insert(composed(node.label)).second) continue;
    parsed.warnings.push_back(text.note(
        node.place, "this node has no label of its own, so all vertices are named by their ids"));
    return false;
  }
  return true;
}

/// Gives `parsed` its ids, and returns the vertex of each id that edges can name.
std::unordered_map<std::string_view, Index> number_nodes(const Text& text,
                                                         const DeclaredGraph& graph,
                                                         ParsedEntries& parsed) {
  const bool uses_labels = has_own_labels(text, graph, parsed);
  const auto name_of = [&](const DeclaredGraph::Node& node) {
    return uses_labels ? node.label : node.id;
  };
  std::string names;
  for (const DeclaredGraph::Node& node : graph.nodes) {
    if (!can_name_a_vertex(node.id)) {
      text.fail(node.place, node.id.empty() ? "this node has no id"
                                            : "this node's id is too long, or holds a line break "
                                              "or a control character");
    }
    names += name_of(node);
  }
  const IdKeys keys(names, "");
  Buffer<Key> listed(text.host(), graph.nodes.size());
  for (std::size_t i = 0, at = 0; i < listed.size(); ++i) {
    const std::size_t size = name_of(graph.nodes[i]).size();
    listed.data()[i] =
        keys.key({std::string_view(names).substr(std::exchange(at, at + size), size)});
  }
  Numbering numbering = number_ids(keys, {listed.span()}, text.host());
  parsed.ids = std::move(numbering.ids);

  std::unordered_map<std::string_view, Index> vertex_of(graph.nodes.size());
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const DeclaredGraph::Node& node = graph.nodes[i];
    if (vertex_of.emplace(node.id, numbering.vertices[0].data()[i]).second) continue;
    text.fail(node.place, fmt::format("an earlier node has the id {} too", shown(node.id)));
  }
  return vertex_of;
}

/// Each attribute counts as a column with a name. Null if none is the weight.
const DeclaredGraph::Attribute* weight_attribute(const Text& text, const DeclaredGraph& graph,
                                                 const ColumnNames& chosen, EdgeListNotes& notes) {
  EdgeTable table{text.name(), {"source", "target"}, {}};
  table.rows.resize(EdgeTable::sampled_rows, ColumnNames(2));
  std::vector<const DeclaredGraph::Attribute*> attributes(2);
  for (const auto& [name, attribute] : graph.attributes) {
    // NetworkX tells a multigraph's parallel edges apart by a `key`.
    const bool is_name = is_one_of(name, {"id", "key"}) && std::ranges::count(chosen, name) == 0;
    if (is_name || (attribute.values.empty() && !attribute.fallback)) continue;
    table.columns.emplace_back(name);
    attributes.push_back(&attribute);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const bool is_listed = row < attribute.values.size();
      table.rows[row].emplace_back(is_listed            ? attribute.values[row].text
                                   : attribute.fallback ? attribute.fallback->text
                                                        : "");
    }
  }
  const EdgeColumns columns = chosen.empty()
                                  ? choose_edge_columns(table, ColumnPair(0, 1))
                                  : columns_of(text, table, table.columns.size(), chosen);
  if (columns.source != 0 || columns.target != 1 || columns.weight.value_or(2) < 2) {
    throw InputError(text.name(), "in this format, give --columns source,target[,ATTRIBUTE]");
  }
  notes.weight_error = columns.weight_error;
  return columns.weight ? attributes[*columns.weight] : nullptr;
}

Buffer<double> weights_of(const Text& text, const DeclaredGraph::Attribute& attribute,
                          std::size_t edges, Weights use) {
  const auto number = [&](const DeclaredGraph::Value& value) {
    const std::optional<double> weight = parse_double(value.text);
    if (!weight || !std::isfinite(*weight)) {
      text.fail(value.place, fmt::format("the weight {} is not a finite number; --columns "
                                         "source,target leaves the weights out",
                                         shown(value.text)));
    }
    if (*weight < least_weight(use)) {
      text.fail(value.place,
                fmt::format("the weight {} is negative, and this algorithm needs 0 or more",
                            shown(value.text)));
    }
    return *weight;
  };
  const bool some_lack_it = attribute.values.size() < edges;
  Buffer<double> weights(text.host(), edges,
                         attribute.fallback && some_lack_it ? number(*attribute.fallback) : 1.0);
  for (std::size_t i = 0; i < attribute.values.size(); ++i) {
    const DeclaredGraph::Value& value = attribute.values[i];
    if (i > 0 && attribute.values[i - 1].edge == value.edge) {
      text.fail(value.place, "this edge has a second weight");
    }
    weights.data()[value.edge] = number(value);
  }
  return weights;
}

/// The edges that hold both ways.
std::vector<std::size_t> undirected_edges(const Text& text, const DeclaredGraph& graph) {
  std::vector<std::size_t> undirected;
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    const DeclaredGraph::Edge& edge = graph.edges[i];
    const std::optional<bool> is_directed = edge.is_directed ? edge.is_directed : graph.is_directed;
    if (!is_directed) {
      text.fail(edge.place,
                "neither this edge nor its graph says whether it is directed; give --directed or "
                "--undirected");
    }
    if (!*is_directed) undirected.push_back(i);
  }
  return undirected;
}

/// A graph with edges of both kinds is directed, and has two arcs for each undirected one.
void apply_directions(const Text& text, const DeclaredGraph& graph, ParsedEntries& parsed) {
  std::vector<std::size_t> again = undirected_edges(text, graph);
  if (graph.edges.empty() ? graph.is_directed == false : again.size() == graph.edges.size()) {
    parsed.mirroring = Mirroring::one_way;
    return;
  }
  auto& [rows, cols, row_of, column_of, values] = parsed.entries;
  std::erase_if(again, [&entries = parsed.entries](std::size_t i) {
    return entries.row_of.data()[i] == entries.column_of.data()[i];
  });
  std::size_t next = row_of.size();
  row_of.resize(next + again.size());
  column_of.resize(row_of.size());
  if (!values.empty()) values.resize(row_of.size());
  for (const std::size_t i : again) {
    row_of.data()[next] = column_of.data()[i];
    column_of.data()[next] = row_of.data()[i];
    if (!values.empty()) values.data()[next] = values.data()[i];
    ++next;
  }
}

}  // namespace

ParsedEntries entries_of(const Text& text, const DeclaredGraph& graph,
                         const ReadGraphOptions& options, EdgeListNotes& notes) {
  const Device& host = text.host();
  const std::size_t edges = graph.edges.size();
  ParsedEntries parsed{.listed = edges};
  const auto vertex_of = number_nodes(text, graph, parsed);
  Coo& entries = parsed.entries;
  entries = {parsed.ids.size(), parsed.ids.size(), {host, edges}, {host, edges}, {}};
  for_each_index(host, edges, [&](std::size_t i) {
    const DeclaredGraph::Edge& edge = graph.edges[i];
    const auto vertex = [&](std::string_view id, std::string_view end) {
      if (id.empty()) text.fail(edge.place, fmt::format("this edge has no {}", end));
      if (const auto found = vertex_of.find(id); found != vertex_of.end()) return found->second;
      text.fail(edge.place,
                fmt::format("this edge's {} is {}, but no node has that id", end, shown(id)));
    };
    entries.row_of.data()[i] = vertex(edge.source, "source");
    entries.column_of.data()[i] = vertex(edge.target, "target");
  });
  if (const auto* const weight = weight_attribute(text, graph, options.columns, notes)) {
    entries.values = weights_of(text, *weight, edges, options.weights);
  }
  merge_unicode_forms(host, parsed);
  if (!options.directed && !options.undirected) apply_directions(text, graph, parsed);
  if (text.readers()->rank() != 0) entries = {entries.rows, entries.cols, {host, 0}, {host, 0}, {}};
  return parsed;
}

}  // namespace yoke::io::detail
