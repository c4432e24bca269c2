#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include <yoke/io/page/network.hpp>

namespace yoke::io::detail::page {
namespace {

/// Two units show as about a pixel, so that whole numbers are fine enough for lines.
constexpr double canvas_width = 1900;
constexpr double canvas_height = 1400;
constexpr double canvas_margin = 40;
constexpr double label_size = 24;

struct Disc {
  double x;
  double y;
  double radius;
};

/// Turns the discs so that they spread most from left to right.
void turn_to_landscape(std::vector<Disc>& discs) {
  Position mean{0, 0};
  const auto count = static_cast<double>(discs.size());
  for (const Disc& disc : discs) mean = {mean.x + disc.x / count, mean.y + disc.y / count};
  double excess = 0;
  double product = 0;
  for (Disc& disc : discs) {
    disc = {disc.x - mean.x, disc.y - mean.y, disc.radius};
    excess += disc.x * disc.x - disc.y * disc.y;
    product += disc.x * disc.y;
  }
  const double angle = std::atan2(2 * product, excess) / 2;
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  for (Disc& disc : discs)
    disc = {disc.x * cos + disc.y * sin, disc.y * cos - disc.x * sin, disc.radius};
}

/// Scales the places, but not the radii, to fill a canvas of at most this height. Returns its
/// height.
double fit_to_canvas(std::vector<Disc>& discs, double most_height) {
  Interval across;
  Interval down;
  double margin = canvas_margin;
  for (const Disc& disc : discs) {
    across.include(disc.x);
    down.include(disc.y);
    margin = std::max(margin, canvas_margin / 2 + disc.radius);
  }
  const double scale = std::min((canvas_width / 2 - margin) / std::max(across.radius(), 1e-9),
                                (most_height / 2 - margin) / std::max(down.radius(), 1e-9));
  const double height = 2 * (scale * down.radius() + margin);
  for (Disc& disc : discs) {
    disc.x = canvas_width / 2 + scale * (disc.x - across.middle());
    disc.y = height / 2 + scale * (disc.y - down.middle());
  }
  return height;
}

/// Pushes each pair of discs that overlap apart, the smaller one further.
void separate_discs(std::vector<Disc>& discs) {
  std::vector<Disc*> by_left_edge;
  by_left_edge.reserve(discs.size());
  for (Disc& disc : discs) by_left_edge.push_back(&disc);
  std::ranges::stable_sort(by_left_edge, {}, [](Disc* disc) { return disc->x - disc->radius; });
  for (auto each = by_left_edge.begin(); each != by_left_edge.end(); ++each) {
    Disc& a = **each;
    for (auto other = each + 1; other != by_left_edge.end(); ++other) {
      Disc& b = **other;
      const double apart = 1.05 * (a.radius + b.radius);
      if (b.x - a.x > apart) break;
      if (std::abs(b.y - a.y) > apart) continue;
      const double distance = std::hypot(b.x - a.x, b.y - a.y);
      if (distance >= apart || distance == 0) continue;
      const Position push{(b.x - a.x) * (apart / distance - 1),
                          (b.y - a.y) * (apart / distance - 1)};
      const double share = b.radius / (a.radius + b.radius);
      a = {a.x - share * push.x, a.y - share * push.y, a.radius};
      b = {b.x + (1 - share) * push.x, b.y + (1 - share) * push.y, b.radius};
    }
  }
}

/// Lines within one path do not darken each other, so each path has only a few.
Markup lines_of(const Network& network, const std::vector<Disc>& discs) {
  const auto count = static_cast<double>(network.links.size());
  const double per_node = count / static_cast<double>(discs.size());
  const double opacity = std::clamp(std::max(14 / std::sqrt(count), 1 / per_node), 0.12, 0.55);
  const std::size_t per_path = 1 + network.links.size() / 600;
  std::map<std::pair<double, Colour>, std::vector<const Network::Link*>> alike;
  for (const Network::Link& link : network.links) {
    const Colour colour = network.nodes[link.from].colour;
    const double width = (count < 1000 ? 2.5 : 1.3) + std::round(14 * link.strength);
    alike[{width, colour == network.nodes[link.to].colour ? colour : neutral_colour}].push_back(
        &link);
  }
  Markup svg;
  for (const auto& [look, links] : alike) {
    svg.add(R"(<g stroke-width="{}" stroke="{}" stroke-opacity="{}">)", look.first,
            hex_of(look.second), std::min(opacity + 0.02 * (look.first - 1), 0.6));
    const std::size_t paths = (links.size() + per_path - 1) / per_path;
    for (std::size_t first = 0; first < paths; ++first) {
      Markup path;
      for (std::size_t i = first; i < links.size(); i += paths) {
        const Disc& from = discs[links[i]->from];
        const Disc& to = discs[links[i]->to];
        path.add("M{} {} {} {}", std::round(from.x), std::round(from.y), std::round(to.x),
                 std::round(to.y));
      }
      svg.add(R"(<path d="{}"/>)", path);
    }
    svg.add("</g>\n");
  }
  return svg;
}

bool begins_character(char byte) { return (byte & 0xC0) != 0x80; }

/// A label stands on a large disc, and above a small one.
Markup labels_of(const Network& network, const std::vector<Disc>& discs) {
  std::vector<Box> taken;
  Markup svg;
  for (std::size_t i = 0; i < discs.size(); ++i) {
    const std::string label = shortened(network.nodes[i].label, 24);
    if (label.empty()) continue;
    const auto characters = static_cast<double>(std::ranges::count_if(label, begins_character));
    const double width = (0.62 * characters + 0.5) * label_size;
    const double x = std::clamp(discs[i].x, width / 2, canvas_width - width / 2);
    const double lift = discs[i].radius > label_size ? -0.35 * label_size : discs[i].radius + 6;
    const double y = std::max(discs[i].y - lift, label_size);
    const Box box{x - width / 2, y - label_size, width, 1.25 * label_size};
    const auto is_in_the_way = [&](const Box& other) {
      return box.left < other.left + other.width && other.left < box.left + box.width &&
             std::abs(box.top - other.top) < box.height;
    };
    if (std::ranges::any_of(taken, is_in_the_way)) continue;
    taken.push_back(box);
    svg.add(R"(<text x="{}" y="{}">{}</text>)", std::round(x), std::round(y), label);
  }
  return svg;
}

}  // namespace

Markup Network::draw(std::string_view description) const {
  // A few nodes would look lost on a whole canvas.
  const double most_height =
      std::min(canvas_height, 500 + 70 * std::sqrt(static_cast<double>(nodes.size())));
  double total = 0;
  double heaviest = 0;
  for (const Node& node : nodes) {
    total += node.weight;
    heaviest = std::max(heaviest, node.weight);
  }
  const double unit = std::min(most_height * std::sqrt(cover / std::numbers::pi / total),
                               most_height * std::sqrt(cover / heaviest) / 6);
  std::vector<Disc> discs;
  discs.reserve(nodes.size());
  for (const Node& node : nodes)
    discs.push_back({node.at.x, node.at.y, std::max(unit * std::sqrt(node.weight), 3.0)});
  turn_to_landscape(discs);
  double height = fit_to_canvas(discs, most_height);
  for (int round = 0; round < 40; ++round) {
    separate_discs(discs);
    if (round % 4 == 3) height = fit_to_canvas(discs, most_height);
  }

  Markup svg;
  svg.add(R"(<svg class="chart network" role="img" aria-label="{}" viewBox="0 0 {} {}">)",
          description, canvas_width, height);
  svg.add("\n{}", lines_of(*this, discs));
  for (std::size_t i = nodes.size(); i-- > 0;) {
    svg.add(R"(<circle cx="{}" cy="{}" r="{}" fill="{}"><title>{}</title></circle>)",
            std::round(discs[i].x), std::round(discs[i].y), discs[i].radius,
            hex_of(nodes[i].colour), nodes[i].tip);
  }
  return svg.add("\n{}</svg>\n", labels_of(*this, discs));
}

Colour category_colour(std::size_t rank) {
  constexpr Colour colours[distinct_colours] = {
      {0x2f, 0x6d, 0xb5}, {0xee, 0x86, 0x1f}, {0x2e, 0x9b, 0x57}, {0xd1, 0x3b, 0x40},
      {0x85, 0x5c, 0xc0}, {0x1f, 0xb0, 0xc4}, {0xe2, 0x6d, 0xb4}, {0x8f, 0x5c, 0x3c},
      {0xdd, 0xbb, 0x1c}, {0x8f, 0xbf, 0x3a}, {0x1c, 0x63, 0x63}, {0x8a, 0x22, 0x62}};
  Colour colour = colours[rank % distinct_colours];
  if (rank < distinct_colours) return colour;
  const double white = rank / distinct_colours % 2 == 1 ? 0.4 : 0.58;
  for (std::uint8_t& part : colour) part = static_cast<std::uint8_t>(part + white * (255 - part));
  return colour;
}

std::string shortened(std::string_view text, std::size_t characters) {
  std::size_t seen = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // Bytes that are not UTF-8 may never begin a character.
    if ((begins_character(text[i]) && ++seen > characters) || i > 4 * characters)
      return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

}  // namespace yoke::io::detail::page
