#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/io/page/numbers.hpp>

namespace yoke::io::detail::page {
namespace {

/// The place of the first digit. The nudge keeps a power of ten that was rounded down in its place.
int first_place(double value) {
  return value == 0 ? 0 : static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-13));
}

std::string without_end_zeros(std::string digits) {
  if (digits.find('.') == std::string::npos) return digits;
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.back() == '.') digits.pop_back();
  return digits;
}

std::string with_exponent(double size, int decimals) {
  const std::string text = fmt::format("{:.{}e}", size, std::max(decimals, 0));
  const std::size_t mark = text.find('e');
  const int exponent = std::stoi(text.substr(mark + 1));
  return fmt::format("{}e{}{}", without_end_zeros(text.substr(0, mark)), exponent < 0 ? "−" : "",
                     std::abs(exponent));
}

std::string with_commas(double size, int decimals) {
  std::string text = fmt::format("{:.{}f}", size, std::max(decimals, 0));
  std::size_t whole = std::min(text.find('.'), text.size());
  while (whole > 3) text.insert(whole -= 3, 1, ',');
  return text;
}

}  // namespace

std::string to_place(double value, int last_place) {
  if (!std::isfinite(value)) return "n/a";
  if (value == 0) return "0";
  const int first = first_place(value);
  const double size = std::abs(value);
  return (value < 0 ? "−" : "") + (first < -5 || first > 8 ? with_exponent(size, first - last_place)
                                                           : with_commas(size, -last_place));
}

std::string to_digits(double value, int digits) {
  const std::string text =
      to_place(value, std::isfinite(value) ? first_place(value) - digits + 1 : 0);
  return text.find('e') == std::string::npos ? without_end_zeros(text) : text;
}

}  // namespace yoke::io::detail::page
