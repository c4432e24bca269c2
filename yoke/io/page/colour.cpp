#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include <yoke/io/page/colour.hpp>

namespace yoke::io::detail::page {
namespace {

// Evenly spaced stops. Magma is reversed, and lacks its palest part, which the ground would hide.
constexpr std::uint32_t viridis[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                     0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr std::uint32_t magma[] = {0xfec287, 0xfb8761, 0xe55064, 0xb5367a,
                                   0x812581, 0x4f127b, 0x1c1044};
constexpr std::uint32_t diverging[] = {0x173f8a, 0x4f8fd0, 0xd2d0cc, 0xe07a52, 0x99141f};

}  // namespace

std::string hex_of(Colour colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
}

Colour colour_of(Shade shade, Palette palette) {
  using Stops = std::span<const std::uint32_t>;
  const Stops palettes[] = {viridis, magma, diverging};
  const Stops stops = palettes[static_cast<std::size_t>(palette)];
  const double share = std::max(shade - 1, 0) / (last_shade - 1.0);
  const double position = share * static_cast<double>(stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const auto channel = [&](int shift) {
    const double mixed = std::lerp(stops[below] >> shift & 0xFF, stops[below + 1] >> shift & 0xFF,
                                   position - static_cast<double>(below));
    return static_cast<std::uint8_t>(std::lround(mixed));
  };
  return {channel(16), channel(8), channel(0)};
}

Shade ColourScale::shade_of(double value) const {
  if (std::isnan(value)) return 0;
  const double share = std::clamp(axis.span.share(value), 0.0, 1.0);
  return static_cast<Shade>(1 + std::lround(share * (last_shade - 1)));
}

}  // namespace yoke::io::detail::page
