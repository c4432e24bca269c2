#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <yoke/io/sheet/missing.hpp>
#include <yoke/io/text/words.hpp>

namespace yoke::io {
namespace {

/// Rows of nines, the well logs' -999.25, the ends of 16 and 32 bits, and the huge fill values of
/// netCDF and of raster formats.
bool looks_like_marker(double value) {
  constexpr double sizes[] = {99,     99.9,  99.99,  999,   999.25, 999.9, 999.99,     9999,
                              9999.9, 99999, 999999, 32767, 32768,  65535, 2147483647, 2147483648};
  return std::abs(value) >= 1e19 || std::ranges::count(sizes, std::abs(value)) > 0;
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

std::vector<double> detail::likely_markers(std::span<const double> values) {
  std::set<double> suspects;
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (const double value : values) {
    if (looks_like_marker(value)) {
      suspects.insert(value);
    } else if (!std::isnan(value)) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (least > most) return {};
  std::erase_if(suspects, [&](double value) {
    const bool is_far = std::max(least - value, value - most) > most - least;
    const bool is_lone_negative = value < 0 && least >= 0;
    return !is_far && !is_lone_negative;
  });
  // A mark is one or two values. Many are the tail of data that span orders of magnitude.
  constexpr std::size_t max_markers = 4;
  if (suspects.size() > max_markers) return {};
  return {suspects.begin(), suspects.end()};
}

}  // namespace yoke::io
