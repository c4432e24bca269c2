#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/page/colour.hpp>

namespace yoke::io::detail::page {

struct Image {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<Shade> shades;  ///< Row after row, from the top. Shade 0 is transparent.
  Palette palette = Palette::viridis;
};

/// The bytes of a PNG file, at one byte a pixel before compression.
std::string png_of(const Image& image);

std::string base64_of(std::string_view bytes);

}  // namespace yoke::io::detail::page
