#include <algorithm>
#include <new>

#include <zlib.h>

#include <yoke/io/page/png.hpp>

namespace yoke::io::detail::page {
namespace {

using namespace std::string_literals;

const Bytef* bytes_of(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string big_endian(std::size_t number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string chunk(const char* type, const std::string& content) {
  const std::string checked = type + content;
  return big_endian(content.size()) + checked +
         big_endian(crc32_z(0, bytes_of(checked), checked.size()));
}

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  // With room for the bound, only a lack of memory can make this fail.
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(bytes), bytes.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

/// Each pixel less the one to its left, which is small where a field is smooth.
std::string filtered_rows(const Image& image) {
  constexpr char filter_sub = 1;
  std::string rows;
  for (std::size_t row = 0; row < image.height; ++row) {
    rows += filter_sub;
    Shade left = 0;
    for (std::size_t column = 0; column < image.width; ++column) {
      const Shade shade = image.shades[row * image.width + column];
      rows += static_cast<char>(shade - left);
      left = shade;
    }
  }
  return rows;
}

}  // namespace

std::string png_of(const Image& image) {
  std::string palette;
  for (int shade = 0; shade <= last_shade; ++shade) {
    const Colour colour = colour_of(static_cast<Shade>(shade), image.palette);
    palette.append(colour.begin(), colour.end());
  }
  const std::string eight_bit_palette = "\x08\x03\0\0\0"s;
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR", big_endian(image.width) + big_endian(image.height) + eight_bit_palette) +
         chunk("PLTE", palette) + chunk("tRNS", "\0"s) +
         chunk("IDAT", deflated(filtered_rows(image))) + chunk("IEND", "");
}

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - start);
    unsigned group = 0;
    for (std::size_t i = 0; i < 3; ++i)
      group = group << 8 | (i < count ? bytes_of(bytes)[start + i] : 0);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace yoke::io::detail::page
