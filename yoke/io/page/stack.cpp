#include <algorithm>
#include <cmath>

#include <yoke/io/page/stack.hpp>

namespace yoke::io::detail::page {
namespace {

/// In whole bins and whole levels, upwards from the origin.
Markup outline_of(const std::vector<double>& levels) {
  Markup path;
  double last = 0;
  double run = 0;
  for (const double level : levels) {
    if (level != last) {
      path.add("h{}V{}", run, level);
      last = level;
      run = 0;
    }
    ++run;
  }
  return path.add("h{}V0z", run);
}

}  // namespace

Markup stacked(std::span<const Series> series, Interval scale, Box box) {
  const double top_level = std::ceil(2 * box.height);  // Half a point is as fine as screens show.
  std::size_t bins = 0;
  for (const Series& one : series) bins = std::max(bins, one.amounts.size());

  // Every area reaches down to the floor, behind those before it, so that no seam can open.
  Markup areas;
  std::vector<double> sums(bins);
  std::vector<double> levels(bins);
  for (const auto& [colour, amounts] : series) {
    const std::vector<double> below = levels;
    for (std::size_t bin = 0; bin < amounts.size(); ++bin) {
      if (!std::isfinite(amounts[bin]) || amounts[bin] <= 0) continue;
      sums[bin] += amounts[bin];
      levels[bin] = std::round(std::clamp(scale.share(sums[bin]), 0.0, 1.0) * top_level);
    }
    if (levels == below) continue;
    areas = Markup().add(R"(<path style="fill:{}" d="M0 0{}"/>{})", hex_of(colour),
                         outline_of(levels), areas);
  }
  if (areas.html().empty()) return areas;
  return Markup().add(
      R"svg(<svg class="areas" x="{}" y="{}" width="{}" height="{}" viewBox="0 {} {} {}" )svg"
      R"svg(preserveAspectRatio="none"><g transform="scale(1 -1)">{}</g></svg>)svg",
      box.left, box.top, box.width, box.height, -top_level, static_cast<double>(bins), top_level,
      areas);
}

}  // namespace yoke::io::detail::page
