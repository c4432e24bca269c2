#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::graph {

/// A number for each vertex, by which a report lists the top ten.
struct Score {
  std::string name;
  std::span<const double> values;
};

/// Each span is empty, or has a value for each vertex in host memory.
struct ReportOptions {
  std::string title = "Graph";
  /// A vertex's id. By default it is the vertex's number.
  std::function<std::string(Vertex)> name_of;
  /// A number below the count of vertices for each one's community. By default, Leiden finds them.
  std::span<const Vertex> communities;
  /// That of the given communities. By default it is measured without weights, at resolution 1.
  std::optional<double> modularity;
  /// They follow the degree. By default, there is PageRank.
  std::vector<Score> scores;
  /// Where to draw the vertices, if they are few enough. By default, the report makes a layout.
  std::span<const double> x;
  std::span<const double> y;
  RunOptions run;
};

/// A graph with more vertices, or more edges, is drawn as its communities.
inline constexpr Vertex most_drawn_vertices = 5000;
inline constexpr Offset most_drawn_edges = 250'000;

/// Writes one HTML page, and commits the file. It has the graph's statistics, a drawing coloured by
/// community, the distribution of degrees, and the top vertices. The page has no scripts and loads
/// nothing, and ids always show as text. It needs the graph in one part.
///
/// ```
/// io::OutputFile page("routes.html");
/// write_report(graph, page, {.title = "Routes", .name_of = [&](Vertex v) { return ids.text(v);
/// }});
/// ```
void write_report(const Graph& graph, io::OutputFile& file, const ReportOptions& options = {});

}  // namespace yoke::graph
