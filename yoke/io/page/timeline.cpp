#include <algorithm>
#include <cmath>
#include <utility>

#include <yoke/io/page/timeline.hpp>

namespace yoke::io::detail::page {
namespace {

constexpr double left_margin = 190;
constexpr double right_margin = 72;

/// With its middle left out if it is long, as the names of machines differ at either end.
std::string shortened(const std::string& name) {
  constexpr std::size_t most = 18;
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if ((name[i] & 0xC0) != 0x80) starts.push_back(i);
  }
  if (starts.size() <= most) return name;
  return name.substr(0, starts[most - 7]) + "…" + name.substr(starts[starts.size() - 6]);
}

/// In a row that ends at the strips' right edge.
Markup keys_at(double baseline, const std::vector<Timeline::Key>& keys) {
  Markup row;
  for (const auto& [colour, meaning] : keys) {
    row.add(R"(<tspan class="swatch" dx="14" fill="{}">■</tspan> {})", hex_of(colour), meaning);
  }
  return Markup().add(R"(<text class="end" x="{}" y="{}">{}</text>)", Timeline::width, baseline,
                      row);
}

}  // namespace

Timeline::Timeline(Axis time) : time_(std::move(time)), ticks_(ticks_of(time_, 11)) {}

void Timeline::panel(std::string_view title, const std::vector<Key>& keys, std::string_view notes) {
  const double baseline = bottom_ + (panels_.empty() ? 16 : 44);
  marks_.add(
      "\n"
      R"(<text class="panel start" x="{}" y="{}">{}</text>{})",
      -left_margin, baseline, title, keys_at(baseline, keys));
  marks_.add(R"(<text class="title end" x="{}" y="{}">{}</text>)", width + right_margin, baseline,
             notes);
  bottom_ = baseline + 8;
  panels_.emplace_back();
}

void Timeline::strip(const Strip& strip) {
  if (panels_.empty()) panel("");
  const bool is_first = !panels_.back().has_width();
  top_ = bottom_ + (is_first ? 0 : strip.name.empty() ? 2 : 7);
  bottom_ = top_ + strip.height;
  panels_.back().include(top_);
  panels_.back().include(bottom_);

  Markup grid;
  for (const Tick& tick : ticks_) grid.add("M{} {}V{}", across(tick.value), top_, bottom_);
  marks_.add(
      "\n"
      R"(<rect class="ground" y="{}" width="{}" height="{}"/><path class="grid" d="{}"/>)",
      top_, width, strip.height, grid);
  const auto label = [&](const char* look, double x, const std::string& text) {
    if (text.empty()) return;
    marks_.add(R"(<text class="{}" x="{}" y="{}">{}</text>)", look, x, (top_ + bottom_) / 2 + 4,
               text);
  };
  label("title start", -left_margin, shortened(strip.name));
  label("end", -7, strip.part);
  label("end", width + right_margin, strip.note);
}

void Timeline::rows(double count) {
  rows_ = count;
  const double steps = std::min(count, std::max((bottom_ - top_) / 24, 2.0));
  for (const Tick& tick : ticks_of({"", {0, count}}, steps)) {
    if (tick.value >= count) continue;
    const double y = down(tick.value + 0.5);
    marks_.add(R"(<path class="tick" d="M0 {}h-4"/><text class="end" x="-7" y="{}">{}</text>)", y,
               std::clamp(y + 4, top_ + 9, bottom_), tick.label);
  }
}

void Timeline::bars(std::span<const Bar> bars, Colour colour) {
  Markup path;
  for (const Bar& bar : bars) {
    const double length = std::max(across(bar.time.high) - across(bar.time.low), 1.5);
    const double room = down(bar.rows.high) - down(bar.rows.low);
    const double gap = room >= 4 ? 1 : 0;
    path.add("M{} {}h{}v{}h{}z", across(bar.time.low), down(bar.rows.low) + gap / 2, length,
             std::max(room - gap, 0.5), -length);
  }
  marks_.add(R"(<path style="fill:{}" d="{}"/>)", hex_of(colour), path);
}

void Timeline::stack(std::span<const Series> series, Interval time, double most) {
  const Box box{across(time.low), top_, across(time.high) - across(time.low), bottom_ - top_};
  marks_.add("{}", stacked(series, {0, most}, box));
}

void Timeline::moment(double time, std::string_view label) {
  moments_.push_back({time, std::string(label)});
}

Markup Timeline::draw(std::string_view description) const {
  Markup over;
  for (const Tick& tick : ticks_) {
    const double x = across(tick.value);
    for (const Interval& panel : panels_) {
      if (!panel.has_width()) continue;
      over.add(R"(<path class="tick" d="M{} {}v4"/><text x="{}" y="{}">{}</text>)", x, panel.high,
               x, panel.high + 17, tick.label);
    }
  }
  over.add(R"(<text class="title" x="{}" y="{}">{}</text>)", width / 2, bottom_ + 34, time_.title);
  for (const auto& [time, label] : moments_) {
    const double x = across(time);
    Markup line;
    for (const Interval& panel : panels_) {
      if (panel.has_width()) line.add("M{} {}V{}", x, panel.low - 3, panel.high + 3);
    }
    over.add(R"(<path class="halo" d="{}"/><path class="moment" d="M{} 8v13{}"/>)", line, x, line);
    const bool is_late = x > width / 2;
    over.add(R"(<text class="moment {}" x="{}" y="16">{}</text>)", is_late ? "end" : "start",
             is_late ? x - 6 : x + 6, label);
  }
  return Markup().add(
      R"(<div class="wide"><svg class="chart" role="img" aria-label="{}" viewBox="{} 0 {} {}">)"
      "{}\n{}</svg></div>\n",
      description, -left_margin, left_margin + width + right_margin, bottom_ + 40, marks_, over);
}

}  // namespace yoke::io::detail::page
