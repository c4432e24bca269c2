#pragma once

#include <span>
#include <string>
#include <vector>

#include <yoke/graph/report.hpp>
#include <yoke/io/page/page.hpp>

namespace yoke::graph::detail {

namespace page = io::detail::page;

struct CommunitySummary {
  Vertex label = 0;
  Vertex size = 0;
  Vertex hub = no_vertex;  ///< Its first vertex of the highest degree.
};

/// What all the sections of a report draw on, in host memory.
struct Overview {
  Overview(const Graph& whole_graph, const ReportOptions& chosen);

  const Graph& graph;
  const ReportOptions& options;
  Offset edges = 0;
  Buffer<std::uint64_t> degrees;
  Buffer<CommunitySummary> communities;  ///< The largest first.
  Buffer<Vertex> community_of;           ///< For each vertex, a place in `communities`.
  double modularity = 0;

  [[nodiscard]] std::string name(Vertex v) const;
  [[nodiscard]] page::Colour colour(Vertex community) const;
};

/// A count for people to read, such as "1,200 vertices".
std::string in_words(Offset count, const std::string& one, const std::string& many);

/// Never 100% unless the part is all.
std::string percent(Offset part, Offset all);

void add_drawing(const Overview& overview, page::Page& report);

}  // namespace yoke::graph::detail
