#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "task.hpp"

/// What the report says of each kind of result.
namespace yoke::cli {

inline constexpr std::size_t ranking_length = 10;

template <class T>
Fact as_fact(T value) {
  return std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>{value};
}

/// The vertices with the highest values, a tie going to the smaller id.
template <class T>
std::vector<graph::Vertex> top_vertices(std::span<const T> values) {
  const auto all = std::views::iota(graph::Vertex{0}, static_cast<graph::Vertex>(values.size()));
  std::vector<graph::Vertex> top(std::min(ranking_length, values.size()));
  std::ranges::partial_sort_copy(all, top, [&](graph::Vertex a, graph::Vertex b) {
    return values[a] != values[b] ? values[a] > values[b] : a < b;
  });
  return top;
}

/// Writes one score a vertex, and ranks the highest.
template <class T>
void deliver_scores(const Task& task, const std::string& column, std::span<const T> scores) {
  if (!task.has_results()) return;
  task.write({{column, scores}});
  Ranking ranking{{"vertex", column}, {}};
  for (const graph::Vertex vertex : top_vertices(scores)) {
    ranking.rows.push_back({task.ids.text(vertex), as_fact(scores[vertex])});
  }
  task.report.rank(std::move(ranking));
}

/// Writes the vertex that names each vertex's group, counts the groups, and ranks the largest.
inline void deliver_groups(const Task& task, const std::string& column,
                           std::span<const graph::Vertex> groups) {
  if (!task.has_results()) return;
  task.write({{column, io::Vertices{groups}}});
  Buffer<Index> counts(task.job.group().host(), groups.size(), 0);
  const std::span<Index> sizes = counts.span();
  for (const graph::Vertex group : groups) ++sizes[group];

  Ranking ranking{{column, "vertices"}, {}};
  for (const graph::Vertex group : top_vertices<Index>(sizes)) {
    if (sizes[group] > 0) ranking.rows.push_back({task.ids.text(group), as_fact(sizes[group])});
  }
  task.report.rank(std::move(ranking));
  const std::uint64_t total = sizes.size() - std::ranges::count(sizes, 0);
  task.report.record(column + "s", total);
  task.report.say("Found " + counted(total, column) + ".");
}

/// Writes a search's lengths and any parents, and says how far it came. `lengths` are the values
/// of `column`, and are `no_path` where the search did not reach.
template <class T>
void deliver_paths(const Task& task, graph::Vertex source, const io::Column& column,
                   std::span<const T> lengths, T no_path, std::span<const graph::Vertex> parents) {
  if (!task.has_results()) return;
  std::vector columns{column};
  if (task.flags.parents) columns.push_back({"parent", io::Vertices{parents}});
  task.write(columns);

  std::uint64_t reached = 0;
  graph::Vertex farthest = source;
  for (graph::Vertex vertex = 0; vertex < lengths.size(); ++vertex) {
    if (lengths[vertex] == no_path) continue;
    ++reached;
    if (lengths[vertex] > lengths[farthest]) farthest = vertex;
  }
  task.report.record("reached", reached);
  task.report.record("max_" + column.name, as_fact(lengths[farthest]));
  task.report.say(fmt::format("Reached {} from {}; the farthest is {}, at {} {}.",
                              counted(reached, "vertex", "vertices"), task.ids.text(source),
                              task.ids.text(farthest), column.name, lengths[farthest]));
}

}  // namespace yoke::cli
