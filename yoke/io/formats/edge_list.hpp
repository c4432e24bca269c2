#pragma once

#include <string>

#include <yoke/io/formats/parsed_entries.hpp>

namespace yoke::io::detail {

/// What an edge list says beside its entries.
struct EdgeListNotes {
  bool bipartite = false;
  std::string weight_error;
  bool is_matrix = false;  ///< The file was not a list after all.
};

ParsedEntries read_edge_list(const Text& text, const ReadGraphOptions& given, EdgeListNotes& notes);

/// Cytoscape's SIF: each row is a vertex, a relation, and the vertices that it points to.
ParsedEntries read_sif(const Text& text, const ReadGraphOptions& options);

}  // namespace yoke::io::detail
