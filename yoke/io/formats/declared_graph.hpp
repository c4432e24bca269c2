#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/formats/edge_list.hpp>

/// GraphML and GML, which declare each vertex, and give each edge named attributes.
namespace yoke::io::detail {

/// What such a file says. The views must outlive it, and each `place` is in the file's text.
struct DeclaredGraph {
  struct Node {
    const char* place;
    std::string_view id;     ///< As the edges name it.
    std::string_view label;  ///< Results name it so, if every node has a label of its own.
  };

  struct Edge {
    const char* place;
    std::string_view source;
    std::string_view target;
    std::optional<bool> is_directed;
  };

  struct Value {
    const char* place;
    std::size_t edge;
    std::string_view text;
  };

  struct Attribute {
    std::optional<Value> fallback;  ///< For the edges that lack it.
    std::vector<Value> values;      ///< In the order of the edges.
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::map<std::string_view, Attribute> attributes;
  /// For the edges that do not say.
  std::optional<bool> is_directed;
};

/// Numbers the nodes and chooses the weight. The first part of a reader group gets all the entries.
ParsedEntries entries_of(const Text& text, const DeclaredGraph& graph,
                         const ReadGraphOptions& options, EdgeListNotes& notes);

ParsedEntries read_graphml(const Text& text, const ReadGraphOptions& options, EdgeListNotes& notes);
ParsedEntries read_gml(const Text& text, const ReadGraphOptions& options, EdgeListNotes& notes);

}  // namespace yoke::io::detail
