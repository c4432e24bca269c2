#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include <yoke/graph/communities.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/degree.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/report/overview.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::graph {
namespace detail {
namespace {

constexpr std::size_t listed_vertices = 10;
constexpr std::size_t longest_shown_id = 60;

/// How many vertices have each degree.
using DegreeCounts = std::map<std::uint64_t, Offset>;

std::string whole(Offset count) { return page::to_place(static_cast<double>(count), 0); }

void check_report(const Graph& graph, const ReportOptions& options) {
  if (graph.parts() > 1)
    throw InputError("a report needs the whole graph, and cannot be made of one split into parts");
  const auto check_size = [&](const std::string& what, std::size_t size) {
    if (size == graph.vertices()) return;
    throw InputError(fmt::format("{} has {} values for {} vertices", what, size, graph.vertices()));
  };
  for (const Score& score : options.scores) check_size(score.name, score.values.size());
  if (!options.communities.empty()) check_size("communities", options.communities.size());
  if (std::ranges::any_of(options.communities, [&](Vertex c) { return c >= graph.vertices(); }))
    throw InputError("a community's number must be below the number of vertices");
  if (options.x.empty() && options.y.empty()) return;
  for (const auto& coordinates : {options.x, options.y}) {
    check_size("the layout", coordinates.size());
    if (!std::ranges::all_of(coordinates, [](double each) { return std::abs(each) < 1e100; }))
      throw InputError("the layout has a coordinate that is not finite, or is beyond 1e100");
  }
}

page::Fact components_fact(const std::string& name, ComponentsResult found, const Device& host) {
  const Buffer<Vertex> labels = std::move(found.components).move_to(host);
  Buffer<Vertex> sizes(host, labels.size(), 0);
  for (const Vertex label : labels.span()) ++sizes.data()[label];
  return {name, whole(sizes.size() - std::ranges::count(sizes.span(), 0)),
          "the largest has " + percent(std::ranges::max(sizes.span()), labels.size())};
}

page::Fact core_fact(const Overview& overview, const Device& host) {
  const auto cores = kcore(overview.graph, {.run = overview.options.run}).cores.move_to(host);
  const auto deepest = std::ranges::max(cores.span());
  return {"Deepest k-core", whole(deepest),
          "has " + in_words(std::ranges::count(cores.span(), deepest), "vertex", "vertices")};
}

std::vector<page::Fact> statistics(const Overview& overview, const DegreeCounts& counts) {
  const Graph& graph = overview.graph;
  const RunOptions& run = overview.options.run;
  const Device host = graph.device().host();
  const Offset loops = graph.storage().summary.loops;
  const double vertices = graph.vertices();
  const double pairs = vertices * (vertices - 1) / (graph.directed() ? 1 : 2);
  auto median = counts.begin();
  for (Offset below = median->second; 2 * below < graph.vertices();) below += (++median)->second;
  return {
      {"Vertices", whole(graph.vertices()),
       (counts.contains(0) ? whole(counts.at(0)) : "none") + " isolated"},
      {"Edges", whole(overview.edges),
       (graph.directed() ? "directed" : "undirected") +
           (loops > 0 ? ", with " + in_words(loops, "loop", "loops") : "")},
      {"Mean degree", page::to_digits(2 * static_cast<double>(overview.edges) / vertices, 3),
       fmt::format("median {}, highest {}", whole(median->first), whole(counts.rbegin()->first))},
      {"Density", page::to_digits(static_cast<double>(overview.edges - loops) / pairs, 3),
       "edges over possible edges"},
      components_fact("Components", connected_components(graph, {.run = run}), host),
      graph.directed()
          ? components_fact("Strong components", strong_components(graph, {.run = run}), host)
          : core_fact(overview, host),
      {"Communities", whole(overview.communities.size()),
       "the largest has " + percent(overview.communities.span()[0].size, graph.vertices())},
      {"Modularity", page::to_place(overview.modularity, -3),
       overview.options.communities.empty() ? "by Leiden, without weights"
                                            : "of these communities"}};
}

/// Counts, which are all 1 or more, on logarithmic axes.
page::Chart logarithmic_chart(const std::string& x_title, const std::string& y_title,
                              std::vector<page::Position> counts) {
  page::Position most{0.5, 0.5};
  for (page::Position& at : counts) {
    at = {std::log10(at.x), std::log10(at.y)};
    most = {std::max(most.x, at.x), std::max(most.y, at.y)};
  }
  page::Chart chart({x_title, page::Interval{0, most.x}.padded(0.08), page::Notation::logarithmic},
                    {y_title, page::Interval{0, most.y}.padded(0.1), page::Notation::logarithmic});
  chart.cloud(counts);
  return chart;
}

page::Figure degree_figure(const Overview& overview, const DegreeCounts& counts) {
  const std::string title = "Degree distribution";
  std::string caption = "How many vertices have each degree";
  if (overview.graph.directed()) caption += ", counting edges both in and out";
  if (const std::uint64_t highest = counts.rbegin()->first; highest <= 50) {
    page::Series bars{page::category_colour(0),
                      std::vector<double>(std::max<std::uint64_t>(highest, 6) + 2)};
    for (const auto& [degree, count] : counts) bars.amounts[degree] = static_cast<double>(count);
    const page::Interval across{-0.5, static_cast<double>(bars.amounts.size()) - 0.5};
    const page::Interval up{0, std::max(std::ranges::max(bars.amounts), 6.0)};
    page::Chart chart({"degree", across}, {"vertices", up.from_zero()});
    chart.stack({&bars, 1}, across);
    return {title, caption + ".", chart};
  }
  std::vector<page::Position> dots;
  for (const auto& [degree, count] : counts) {
    if (degree > 0) dots.push_back({static_cast<double>(degree), static_cast<double>(count)});
  }
  caption += counts.contains(0) ? ". The axes are logarithmic, so degree 0 is left out."
                                : ". The axes are logarithmic.";
  return {title, caption, logarithmic_chart("degree", "vertices", std::move(dots))};
}

page::Figure sizes_figure(const Overview& overview) {
  std::vector<page::Position> dots;
  const auto all = overview.communities.span();
  for (std::size_t rank = 0; rank < all.size(); rank += 1 + rank / 200)
    dots.push_back({static_cast<double>(rank + 1), static_cast<double>(all[rank].size)});
  return {"Community sizes",
          "The communities in the order of their sizes. The axes are logarithmic.",
          logarithmic_chart("rank", "vertices", std::move(dots))};
}

/// A tie goes to the earlier vertex, and NaN comes last.
template <class T>
page::List top_vertices(const Overview& overview, const std::string& name,
                        std::span<const T> values) {
  const auto key = [&](Vertex v) {
    const auto value = static_cast<double>(values[v]);
    return std::pair(std::isnan(value) ? HUGE_VAL : -value, v);
  };
  std::vector<Vertex> top(std::min(listed_vertices, values.size()));
  std::ranges::partial_sort_copy(std::views::iota(Vertex{0}, overview.graph.vertices()), top, {},
                                 key, key);
  page::List list{{"vertex", name}, {}};
  for (const Vertex v : top) {
    list.rows.push_back({overview.colour(overview.community_of.span()[v]),
                         {overview.name(v), page::to_digits(static_cast<double>(values[v]), 4)}});
  }
  return list;
}

std::vector<page::List> rankings(const Overview& overview) {
  std::vector<page::List> lists{top_vertices(overview, "degree", overview.degrees.span())};
  for (const Score& score : overview.options.scores) {
    // The degree without weights is listed already.
    if (score.name == "degree" &&
        std::ranges::equal(score.values, overview.degrees.span(), {}, {},
                           [](std::uint64_t d) { return static_cast<double>(d); }))
      continue;
    lists.push_back(top_vertices(overview, score.name, score.values));
  }
  if (lists.size() > 1) return lists;
  const Buffer<double> ranks = pagerank(overview.graph, {.run = overview.options.run})
                                   .ranks.move_to(overview.graph.device().host());
  lists.push_back(top_vertices(overview, "PageRank", ranks.span()));
  return lists;
}

/// In two lists, which stand side by side.
std::vector<page::List> largest_communities(const Overview& overview) {
  const auto count =
      static_cast<Vertex>(std::min(page::distinct_colours, overview.communities.size()));
  std::vector<page::List> lists(count > 3 ? 2 : 1, {{"community around", "vertices", "share"}, {}});
  for (Vertex c = 0; c < count; ++c) {
    const CommunitySummary& each = overview.communities.span()[c];
    lists[c * lists.size() / count].rows.push_back(
        {overview.colour(c),
         {overview.name(each.hub), whole(each.size),
          percent(each.size, overview.graph.vertices())}});
  }
  return lists;
}

}  // namespace

std::string in_words(Offset count, const std::string& one, const std::string& many) {
  return whole(count) + " " + (count == 1 ? one : many);
}

std::string percent(Offset part, Offset all) {
  if (part == all) return "100%";
  const double share = std::min(100.0 * static_cast<double>(part) / static_cast<double>(all), 99.9);
  return (share < 0.1 ? page::to_digits(share, 1) : page::to_place(share, -1)) + "%";
}

Overview::Overview(const Graph& whole_graph, const ReportOptions& chosen)
    : graph(whole_graph), options(chosen) {
  const Device host = graph.device().host();
  edges = graph.directed() ? graph.arcs() : (graph.arcs() + graph.storage().summary.loops) / 2;
  degrees = degree(graph, {.run = options.run}).degrees.move_to(host);
  if (options.communities.empty()) {
    CommunityResult found = leiden(graph, {.run = options.run});
    community_of = std::move(found.communities).move_to(host);
    modularity = found.modularity;
  } else {
    community_of = Buffer<Vertex>(host, options.communities);
    modularity = options.modularity ? *options.modularity
                                    : graph::modularity(graph, community_of, {.run = options.run});
  }

  communities = Buffer<CommunitySummary>(host, graph.vertices(), CommunitySummary{});
  for (Vertex v = 0; v < graph.vertices(); ++v) {
    CommunitySummary& own = communities.data()[community_of.data()[v]];
    own.label = community_of.data()[v];
    if (own.size++ == 0 || degrees.data()[v] > degrees.data()[own.hub]) own.hub = v;
  }
  communities.resize(graph.vertices() -
                     std::ranges::remove(communities.span(), 0, &CommunitySummary::size).size());
  std::ranges::sort(communities.span(), {}, [](const CommunitySummary& each) {
    return std::pair(no_vertex - each.size, each.hub);
  });
  Buffer<Vertex> rank_of(host, graph.vertices());
  for (Vertex c = 0; c < communities.size(); ++c) rank_of.data()[communities.data()[c].label] = c;
  for (Vertex& community : community_of.span()) community = rank_of.data()[community];
}

std::string Overview::name(Vertex v) const {
  return page::shortened(options.name_of ? options.name_of(v) : std::to_string(v),
                         longest_shown_id);
}

page::Colour Overview::colour(Vertex community) const {
  const Vertex least = community < page::distinct_colours ? 2 : 5;
  return communities.span()[community].size < least ? page::neutral_colour
                                                    : page::category_colour(community);
}

}  // namespace detail

void write_report(const Graph& graph, io::OutputFile& file, const ReportOptions& options) {
  namespace page = detail::page;
  io::require_written_format(file.path(), io::OutputFormat::html);
  detail::check_report(graph, options);
  if (graph.vertices() == 0) return page::Page(options.title, "The graph is empty.").write(file);

  const detail::Overview overview(graph, options);
  detail::DegreeCounts counts;
  for (const std::uint64_t each : overview.degrees.span()) ++counts[each];
  page::Page report(
      options.title,
      fmt::format("{} graph of {} and {}, in {}.",
                  graph.directed() ? "A directed" : "An undirected",
                  detail::in_words(graph.vertices(), "vertex", "vertices"),
                  detail::in_words(overview.edges, "edge", "edges"),
                  detail::in_words(overview.communities.size(), "community", "communities")));
  report.facts(detail::statistics(overview, counts));
  report.heading("Communities");
  detail::add_drawing(overview, report);
  report.lists(detail::largest_communities(overview));
  report.heading("Distributions");
  report.figures({detail::degree_figure(overview, counts), detail::sizes_figure(overview)});
  report.heading("Top vertices");
  report.paragraph("A dot has the colour of the vertex's community.");
  report.lists(detail::rankings(overview));
  report.write(file);
}

}  // namespace yoke::graph
