#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/page/chart.hpp>

namespace yoke::io::detail::page {

/// A drawing of discs and the lines between them, as wide as the page.
struct Network {
  struct Node {
    Position at;    ///< On any scale.
    double weight;  ///< The disc's area is in proportion to it.
    Colour colour;
    std::string tip;    ///< Shows when the pointer rests on it.
    std::string label;  ///< Shows if it is not empty, and no earlier node's label is in the way.
  };

  struct Link {
    std::size_t from;
    std::size_t to;
    double strength = 0;  ///< From 0 for a hairline to 1.
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
  double cover = 0.05;  ///< About how much of the drawing the discs cover.

  /// Turns the drawing to lie along the page, and moves discs that would hide each other apart.
  /// `description` is for those who cannot see it.
  [[nodiscard]] Markup draw(std::string_view description) const;
};

/// A colour for each of some categories, the most important first. The first `distinct_colours` are
/// easy to tell apart, and the rest are paler versions of those.
Colour category_colour(std::size_t rank);
inline constexpr std::size_t distinct_colours = 12;
inline constexpr Colour neutral_colour = {0xa3, 0xab, 0xb5};

/// The start of a text, with an ellipsis if it has more characters than that.
std::string shortened(std::string_view text, std::size_t characters);

}  // namespace yoke::io::detail::page
