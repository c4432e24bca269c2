#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/page/stack.hpp>

namespace yoke::io::detail::page {

/// Panels of strips, from top to bottom, over one axis of time. It is as wide as the page, and on a
/// phone it scrolls. Sizes are in points, as in a Chart.
class Timeline {
 public:
  static constexpr double width = 690;  ///< Of a strip.

  struct Strip {
    double height;
    std::string name;  ///< At the far left. A long one is cut short.
    std::string part;  ///< Between the name and the strip.
    std::string note;  ///< On the right.
  };

  struct Bar {
    Interval time;
    Interval rows;  ///< Counted down from the top.
  };

  struct Key {
    Colour colour;
    std::string meaning;
  };

  explicit Timeline(Axis time);

  /// Starts a panel. `notes` heads the notes of its strips.
  void panel(std::string_view title, const std::vector<Key>& keys = {},
             std::string_view notes = {});
  /// Starts a strip, in which the marks that follow are drawn. One with no name goes with the last.
  void strip(const Strip& strip);

  /// Numbers the strip's rows, of which there must be some, from 0 at the top.
  void rows(double count);
  /// After rows(). No bar is too small to be seen.
  void bars(std::span<const Bar> bars, Colour colour);
  /// The bins divide `time`, and the strip's height stands for `most`.
  void stack(std::span<const Series> series, Interval time, double most);

  /// A line down all the panels.
  void moment(double time, std::string_view label);

  /// `description` is for those who cannot see it.
  [[nodiscard]] Markup draw(std::string_view description) const;

 private:
  [[nodiscard]] double across(double time) const { return time_.span.share(time) * width; }
  [[nodiscard]] double down(double row) const { return top_ + row / rows_ * (bottom_ - top_); }

  Axis time_;
  std::vector<Tick> ticks_;
  double top_ = 0;  ///< Of the last strip, like the bottom.
  double bottom_ = 0;
  double rows_ = 1;
  std::vector<Interval> panels_;  ///< How far down their strips reach.
  std::vector<Tick> moments_;
  Markup marks_;
};

}  // namespace yoke::io::detail::page
