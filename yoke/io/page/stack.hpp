#pragma once

#include <span>
#include <vector>

#include <yoke/io/page/axis.hpp>
#include <yoke/io/page/colour.hpp>
#include <yoke/io/page/markup.hpp>

namespace yoke::io::detail::page {

/// An amount in each of some bins of equal width. One series alone draws a histogram.
struct Series {
  Colour colour;
  std::vector<double> amounts;
};

/// A place in a drawing, in points from its top left.
struct Box {
  double left;
  double top;
  double width;
  double height;
};

/// The series as areas, each on top of those before it, in a box whose height stands for `scale`.
/// What rises out of the box is cut off. An amount that is negative, missing or not finite is 0.
/// A bin takes a few bytes, and none if it is as high as the last.
Markup stacked(std::span<const Series> series, Interval scale, Box box);

}  // namespace yoke::io::detail::page
