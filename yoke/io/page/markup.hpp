#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace yoke::io::detail::page {

/// HTML with `{}` in `Holes` places. Only a constant can become one, so no user's text ever does.
template <std::size_t Holes>
class Pattern {
 public:
  consteval Pattern(const char* html) : html_(html) {
    std::size_t holes = 0;
    for (std::size_t i = 1; i < html_.size(); ++i) holes += html_[i - 1] == '{' && html_[i] == '}';
    if (holes != Holes) throw std::logic_error("a pattern needs one part for each of its holes");
  }

  [[nodiscard]] std::string_view html() const { return html_; }

 private:
  std::string_view html_;
};

/// A piece of HTML or SVG that is safe in an element and in a quoted attribute. Any string that
/// becomes one is escaped on the way, and tags come only from a Pattern.
class Markup {
 public:
  Markup() = default;

  /// Shows as this text. Bytes that are not UTF-8, and control characters, show as U+FFFD.
  template <std::convertible_to<std::string_view> Text>
  Markup(const Text& text) : html_(escape(text)) {}

  /// A length or a position in a drawing, to a hundredth. It is always a finite number.
  Markup(double length);

  /// Fills the pattern's holes with the parts: text, lengths or other markup.
  template <class... Parts>
  Markup& add(Pattern<sizeof...(Parts)> pattern, const Parts&... parts) {
    fill(pattern.html(), {Markup(parts)...});
    return *this;
  }

  [[nodiscard]] const std::string& html() const { return html_; }

 private:
  static std::string escape(std::string_view text);
  void fill(std::string_view pattern, std::initializer_list<Markup> parts);

  std::string html_;
};

}  // namespace yoke::io::detail::page
