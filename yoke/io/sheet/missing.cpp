#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>

#include <fmt/format.h>

#include <yoke/io/sheet/missing.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::io {
namespace {

/// A mark is one or two values. Many are the tail of data that span orders of magnitude.
constexpr std::size_t max_markers = 4;
/// Fewer distinct values than this say too little of how far the data may spread.
constexpr std::size_t least_bulk = 5;
/// The fill values of netCDF, GSLIB and raster formats are larger.
constexpr double huge_size = 1e19;

/// Such as 99, 999.9999 and 8888, and with a minus 9.99.
bool repeats_one_digit(std::string digits, bool is_negative) {
  const std::size_t whole = std::min(digits.find('.'), digits.size());
  std::erase(digits, '.');
  if (digits.find_first_not_of(digits[0]) != std::string::npos) return false;
  return digits[0] == '9' ? whole >= 2 || (is_negative && digits.size() >= 3) : whole >= 4;
}

/// Also the well logs' -999.25 and the ends of 16 and 32 bits, in double or in single precision.
bool looks_like_marker(double value) {
  const double size = std::abs(value);
  if (size >= huge_size) return false;
  constexpr double sizes[] = {999.25, 9998, 32766, 32767, 32768, 65535, 2147483647, 2147483648};
  return std::ranges::count(sizes, size) > 0 ||
         repeats_one_digit(fmt::format("{}", size), value < 0) ||
         repeats_one_digit(fmt::format("{}", static_cast<float>(size)), value < 0);
}

/// Keeps in `first` the few distinct values that come first in an order.
template <class Order>
void keep_if_first(double value, std::vector<double>& first, Order before) {
  constexpr std::size_t kept = max_markers + least_bulk;
  if (first.size() == kept && !before(value, first.back())) return;
  const auto place = std::ranges::lower_bound(first, value, before);
  if (place != first.end() && *place == value) return;
  first.insert(place, value);
  if (first.size() > kept) first.pop_back();
}

/// The lowest and the highest few of the distinct values, in ascending order.
std::vector<double> ends_of(std::span<const double> values) {
  std::vector<double> low;
  std::vector<double> high;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    keep_if_first(value, low, std::less());
    keep_if_first(value, high, std::greater());
  }
  std::vector<double> ends;
  std::set_union(low.begin(), low.end(), high.rbegin(), high.rend(), std::back_inserter(ends));
  return ends;
}

bool is_far_from(double value, const std::vector<double>& bulk, bool any_digits) {
  const auto [least, most] = std::ranges::minmax(bulk);
  const double gap = std::max(least - value, value - most);
  if (std::abs(value) >= std::max(huge_size, 1000 * std::max(-least, most))) return true;
  if (looks_like_marker(value)) return gap > most - least || (value < 0 && least >= 0);
  // Measurements often have a long tail upwards, and seldom one downwards.
  return any_digits && bulk.size() >= least_bulk && gap > (value < 0 ? 100 : 1000) * (most - least);
}

}  // namespace

detail::MissingMarkers::MissingMarkers(const std::vector<std::string>& added)
    : words_{"", "na", "n/a", "#n/a", "<na>", "null", "none"} {
  for (const std::string& marker : added) {
    if (const auto number = parse_any_double(trim(marker))) {
      numbers_.push_back(*number);
    } else {
      words_.push_back(lower_case(trim(marker)));
    }
  }
}

bool detail::MissingMarkers::match(std::string_view cell) const {
  const auto number = parse_any_double(cell);
  if (!number) {
    return std::ranges::any_of(words_, [&](const std::string& word) {
      return word.size() == cell.size() && word == lower_case(cell);
    });
  }
  return std::isnan(*number) || std::ranges::count(numbers_, *number) > 0;
}

bool detail::MissingMarkers::match_among_text(std::string_view cell) const {
  return match(cell) && (lower_case(cell) != "none" || std::ranges::count(words_, "none") > 1);
}

std::vector<double> detail::likely_markers(std::span<const double> values,
                                           const MarkerSearch& search) {
  const std::vector<double> ends = ends_of(values);
  const std::vector<double> known = ends_of(search.known);
  for (std::size_t count = std::min(max_markers, ends.size()); count > 0; --count) {
    for (std::size_t below = 0; below <= count; ++below) {
      const auto first = ends.begin() + static_cast<std::ptrdiff_t>(below);
      const auto last = ends.end() - static_cast<std::ptrdiff_t>(count - below);
      std::vector<double> bulk(first, last);
      if (known.empty() && std::ranges::all_of(bulk, looks_like_marker)) continue;
      bulk.insert(bulk.end(), known.begin(), known.end());
      std::vector<double> markers(ends.begin(), first);
      markers.insert(markers.end(), last, ends.end());
      const auto is_marker = [&](double v) { return is_far_from(v, bulk, search.any_digits); };
      if (std::ranges::all_of(markers, is_marker)) return markers;
    }
  }
  return {};
}

}  // namespace yoke::io
