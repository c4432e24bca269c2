// The picture in a report: the vertices of a small graph, or the communities of a large one.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/graph/communities.hpp>
#include <yoke/graph/layout.hpp>
#include <yoke/graph/report/overview.hpp>
#include <yoke/graph/transform.hpp>

namespace yoke::graph::detail {
namespace {

using Link = page::Network::Link;

constexpr std::size_t most_lines = 20'000;
constexpr Vertex most_drawn_communities = 300;
constexpr std::size_t most_labels = 40;

/// The edges among the first vertices, without loops. A pair is listed once, and the strength of
/// its link is the sum of its weights.
std::vector<Link> links_among(const Graph& graph, Vertex count) {
  Buffer<Vertex> first(graph.device().host(), count);
  std::iota(first.span().begin(), first.span().end(), 0);
  const Coo edges = edge_list(count < graph.vertices() ? subgraph(graph, first).graph : graph);
  const std::vector<Vertex> sources = edges.row_of.to_vector();
  const std::vector<Vertex> targets = edges.column_of.to_vector();
  const std::vector<double> weights = edges.values.to_vector();
  std::vector<Link> links;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto [low, high] = std::minmax(sources[i], targets[i]);
    if (low != high) links.push_back({low, high, weights.empty() ? 1 : weights[i]});
  }
  std::ranges::sort(links, {}, [](const Link& link) { return std::pair(link.from, link.to); });
  std::vector<Link> merged;
  for (const Link& link : links) {
    if (!merged.empty() && merged.back().from == link.from && merged.back().to == link.to) {
      merged.back().strength += link.strength;
    } else {
      merged.push_back(link);
    }
  }
  return merged;
}

/// Brings the few nodes that lie far out, such as isolated vertices, near the rest.
void rein_in_outliers(std::vector<page::Network::Node>& nodes) {
  std::vector<std::pair<double, double>> distances;
  double total = 0;
  for (const page::Network::Node& node : nodes) {
    distances.emplace_back(std::hypot(node.at.x, node.at.y), node.weight);
    total += node.weight;
  }
  std::ranges::sort(distances, std::greater());
  auto inner = distances.begin();
  for (double outside = inner->second; outside < 0.01 * total;) outside += (++inner)->second;
  for (page::Network::Node& node : nodes) {
    const double ratio = inner->first / std::hypot(node.at.x, node.at.y);
    if (ratio >= 1 || inner->first == 0) continue;
    const double factor = ratio * (1 + 0.3 * (1 - ratio));
    node.at = {factor * node.at.x, factor * node.at.y};
  }
}

/// Lays the nodes out with the links' strengths as weights. Strong gravity keeps small components
/// near, where they would otherwise leave the rest a speck in the middle.
void place_nodes(page::Network& network, const Overview& overview, double gravity) {
  const Device& device = overview.graph.device();
  const auto size = static_cast<Vertex>(network.nodes.size());
  const std::size_t count = network.links.size();
  const Device host = device.host();
  Coo edges{size, size, {host, count}, {host, count}, {host, count}};
  for (std::size_t i = 0; i < count; ++i) {
    edges.row_of.data()[i] = static_cast<Vertex>(network.links[i].from);
    edges.column_of.data()[i] = static_cast<Vertex>(network.links[i].to);
    edges.values.data()[i] = network.links[i].strength;
  }
  const Graph drawn(compress(std::move(edges), host, {.mirror = true}), device,
                    {.directed = false});
  const LayoutResult places = layout(
      drawn,
      {.weighted = true, .gravity = gravity, .strong_gravity = true, .run = overview.options.run});
  const std::vector<double> x = places.x.to_vector();
  const std::vector<double> y = places.y.to_vector();
  for (Vertex v = 0; v < size; ++v) network.nodes[v].at = {x[v], y[v]};
  rein_in_outliers(network.nodes);
}

/// Puts each community's hub first, and then the rest by degree, and labels the first few.
void label_hubs(page::Network& network, const Overview& overview) {
  const auto degrees = overview.degrees.span();
  const auto priority = [&](Vertex v) {
    const Vertex community = overview.community_of.span()[v];
    const bool is_hub = community < page::distinct_colours &&
                        overview.communities.span()[community].size > 1 &&
                        overview.communities.span()[community].hub == v;
    return std::pair(is_hub, degrees[v]);
  };
  std::vector<Vertex> order(degrees.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), priority);

  std::vector<page::Network::Node> nodes;
  std::vector<std::size_t> place_of(order.size());
  for (const Vertex v : order) {
    place_of[v] = nodes.size();
    nodes.push_back(std::move(network.nodes[v]));
    if (order.size() <= 3 * most_labels || nodes.size() <= most_labels / 2)
      nodes.back().label = overview.name(v);
  }
  network.nodes = std::move(nodes);
  for (Link& link : network.links) link = {place_of[link.from], place_of[link.to]};
}

void draw_vertices(const Overview& overview, page::Page& report) {
  const Graph& graph = overview.graph;
  const auto community_of = overview.community_of.span();
  page::Network network{.links = links_among(graph, graph.vertices())};
  for (Vertex v = 0; v < graph.vertices(); ++v) {
    const std::uint64_t degree = overview.degrees.span()[v];
    network.nodes.push_back({.weight = static_cast<double>(degree) + 1,
                             .colour = overview.colour(community_of[v]),
                             .tip = fmt::format("{}: degree {}", overview.name(v), degree)});
    if (!overview.options.x.empty())
      network.nodes.back().at = {overview.options.x[v], overview.options.y[v]};
  }
  std::string caption =
      "A disc is a vertex, with the colour of its community and an area that "
      "grows with its degree. Rest the pointer on one for its id.";
  if (overview.options.x.empty()) {
    for (Link& link : network.links)
      link.strength = community_of[link.from] == community_of[link.to] ? 1 : 0.35;
    const double density = static_cast<double>(network.links.size()) / graph.vertices();
    place_nodes(network, overview, density < 2 ? 0.002 : 0.1);
    caption += " The layout is ForceAtlas2, with weaker edges between communities.";
  }
  if (network.links.size() > most_lines) {
    std::ranges::sort(network.links, {},
                      [](const Link& link) { return yoke::detail::mix(link.from, link.to); });
    network.links.resize(most_lines);
    caption += " A sample of " + in_words(most_lines, "edge", "edges") + " is drawn.";
  }
  label_hubs(network, overview);
  report.network(network, "The graph, coloured by community", caption);
}

/// Keeps each node's strongest links, and makes their strengths fractions of the greatest.
void keep_strongest(page::Network& network) {
  constexpr int links_of_each = 4;
  std::ranges::stable_sort(network.links, std::greater(), &Link::strength);
  const double greatest = network.links.empty() ? 1 : network.links.front().strength;
  std::vector<int> seen(network.nodes.size());
  std::vector<Link> kept;
  for (const Link& link : network.links) {
    const int rank = std::min(seen[link.from]++, seen[link.to]++);
    if (rank < links_of_each)
      kept.push_back({link.from, link.to, std::sqrt(link.strength / greatest)});
  }
  network.links = std::move(kept);
}

void draw_communities(const Overview& overview, page::Page& report) {
  const auto all = overview.communities.span();
  // Specks would hold almost none of the vertices, and take most of the room.
  const auto is_worth_drawing = [&](const CommunitySummary& each) {
    return Offset{each.size} * 500 >= all.front().size;
  };
  const Vertex count = std::min(most_drawn_communities,
                                static_cast<Vertex>(std::ranges::count_if(all, is_worth_drawing)));
  const Contracted coarse = contract(overview.graph, overview.community_of,
                                     {.loops = false, .run = overview.options.run});
  page::Network network{.links = links_among(coarse.graph, count), .cover = 0.2};
  Offset covered = 0;
  for (Vertex c = 0; c < count; ++c) {
    const std::string hub = overview.name(all[c].hub);
    network.nodes.push_back(
        {.weight = static_cast<double>(all[c].size),
         .colour = overview.colour(c),
         .tip = fmt::format("{} around {}", in_words(all[c].size, "vertex", "vertices"), hub),
         .label = c < most_labels ? hub : ""});
    covered += all[c].size;
  }
  keep_strongest(network);
  place_nodes(network, overview, 0.05);
  std::string caption =
      "The graph is too large to draw, so a disc is a community, with an area in proportion to its "
      "vertices, and named after its vertex of the highest degree. Lines join it to the "
      "communities with which it shares the most edges.";
  if (count < all.size()) {
    caption += fmt::format(" The {} largest are drawn, which hold {} of the vertices.", count,
                           percent(covered, overview.graph.vertices()));
  }
  report.network(network, "The graph's communities", caption);
}

}  // namespace

void add_drawing(const Overview& overview, page::Page& report) {
  const bool is_small =
      overview.graph.vertices() <= most_drawn_vertices && overview.edges <= most_drawn_edges;
  (is_small ? draw_vertices : draw_communities)(overview, report);
}

}  // namespace yoke::graph::detail
