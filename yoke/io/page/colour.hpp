#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <yoke/io/page/axis.hpp>

namespace yoke::io::detail::page {

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;

/// As "#rrggbb".
std::string hex_of(Colour colour);

/// The first two are perceptually uniform and keep their order in grey. They follow the
/// public-domain maps of Smith and van der Walt.
enum class Palette : std::uint8_t {
  viridis,    ///< For values: dark violet, through green, to yellow.
  magma,      ///< For amounts of something: pale where there is little, through red, to dark.
  diverging,  ///< For errors: blue below, grey in the middle, and red above.
};

/// A palette has the shades from 1 to 255. Shade 0 is for where there is nothing to show.
using Shade = std::uint8_t;
inline constexpr Shade last_shade = 255;

Colour colour_of(Shade shade, Palette palette);

struct ColourScale {
  Axis axis;
  Palette palette = Palette::viridis;

  /// The shade of the nearer end for a value past the axis, and 0 for NaN.
  [[nodiscard]] Shade shade_of(double value) const;
};

}  // namespace yoke::io::detail::page
