#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include <yoke/io/page/markup.hpp>

namespace yoke::io::detail::page {
namespace {

/// The bytes in the first character, or 0 if it is ill-formed or has no place in HTML.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7F) || lead == '\n' || lead == '\t' ? 1 : 0;

  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  unsigned code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  constexpr unsigned least[] = {0xA0, 0x800, 0x10000};  // Lower is a control, or an overlong form.
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least[length - 2] && code <= 0x10FFFF && !surrogate ? length : 0;
}

std::string_view spelling_of(std::string_view character) {
  if (character.empty()) return "\uFFFD";
  if (character == "&") return "&amp;";
  if (character == "<") return "&lt;";
  if (character == ">") return "&gt;";
  if (character == "\"") return "&quot;";
  if (character == "'") return "&#39;";
  return character;
}

}  // namespace

Markup::Markup(double length) {
  constexpr double far = 1e6;
  const double bounded = std::isnan(length) ? -far : std::clamp(length, -far, far);
  html_ = fmt::format("{}", std::round(bounded * 100) / 100 + 0.0);  // -0 becomes 0.
}

std::string Markup::escape(std::string_view text) {
  std::string html;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    html += spelling_of(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return html;
}

void Markup::fill(std::string_view pattern, std::initializer_list<Markup> parts) {
  for (const Markup& part : parts) {
    const std::size_t hole = pattern.find("{}");
    html_.append(pattern.substr(0, hole)).append(part.html_);
    pattern.remove_prefix(hole + 2);
  }
  html_ += pattern;
}

}  // namespace yoke::io::detail::page
