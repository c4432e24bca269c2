#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include <yoke/geo/fit/frame.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// A factor of 2 in a parameter. No quadratic is to be trusted further.
constexpr double longest_step = 0.7;

/// How much lower the likelihood is at a point than at the origin.
using Drop = std::function<double(const Vector&)>;

/// The parabola through the origin and two more points of one coordinate.
struct Section {
  std::size_t coordinate = 0;
  double step = 0;                    ///< Signed: towards the bound that is further away.
  double drop = 0;                    ///< At the step.
  std::optional<double> drop_behind;  ///< At the opposite step, if the bounds allow it.
  double curvature = 0;
  bool is_pinned = false;
};

Section section_along(std::size_t i, const Drop& drop_at, const Box& box, double guess) {
  const auto drop = [&](double step) { return drop_at(along(i, step, box.lower.size())); };
  const bool upwards = box.upper[i] > -box.lower[i];
  const double room_behind = upwards ? -box.lower[i] : box.upper[i];

  // A drop of about 1 is far above any noise, and within reach of the quadratic.
  Section section{.coordinate = i};
  const double longest = std::min(longest_step, (upwards ? box.upper[i] : -box.lower[i]) / 2);
  double length = std::min(guess, longest);
  for (int attempt = 0; attempt < 5; ++attempt) {
    section.step = upwards ? length : -length;
    section.drop = drop(section.step);
    const double size = std::abs(section.drop);
    if (size < 4 && (size > 0.15 || length == longest)) break;
    length = std::min(length * std::clamp(std::sqrt(0.7 / size), 0.03, 8.0), longest);
  }

  const double square = section.step * section.step;
  if (room_behind >= std::abs(section.step)) {
    section.drop_behind = drop(-section.step);
    section.curvature = std::max(section.drop + *section.drop_behind, 0.0) / square;
    return section;
  }
  const double bend = drop(2 * section.step) - 2 * section.drop;
  const double slope = section.drop - bend / 2;
  // Pinned, if the parabola's top is two standard errors beyond the bound or it has none.
  section.is_pinned = room_behind == 0 && slope > 0.1 && slope * slope > 4 * bend;
  section.curvature = std::max(bend, slope * slope / 4) / square;
  return section;
}

double cross_term(const Section& a, const Section& b, const Drop& drop, std::size_t size) {
  if (a.is_pinned || b.is_pinned) return 0;
  const auto excess = [&](double sign, double separately) {
    Vector corner = along(a.coordinate, sign * a.step, size);
    corner[b.coordinate] = sign * b.step;
    return (drop(corner) - separately) / (a.step * b.step);
  };
  const double ahead = excess(1, a.drop + b.drop);
  if (!a.drop_behind || !b.drop_behind) return ahead;
  // The opposite corner cancels the third derivatives, which could hide a narrow ridge.
  return (ahead + excess(-1, *a.drop_behind + *b.drop_behind)) / 2;
}

Matrix axes_of(Matrix information) {
  const std::size_t size = information.size();
  for (std::size_t i = 0; i < size; ++i) information[i][i] += 1 / (longest_step * longest_step);
  // Away from a maximum, or on a plateau, the cross terms can claim more than the diagonal allows.
  for (double trust = 0.99;; trust *= trust) {
    if (const std::optional<Matrix> axes = unit_axes(information)) return *axes;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) information[i][j] *= i == j ? 1 : trust;
    }
  }
}

/// BOBYQA's bounds are a box, so a coordinate that may reach its own must not follow the others.
void detach_near_bounds(Frame& frame) {
  const Box& box = frame.chart.box();
  for (std::size_t i = 0; i < frame.axes.size(); ++i) {
    double variance = 0;
    for (const Vector& axis : frame.axes) variance += axis[i] * axis[i];
    if (std::min(-box.lower[i], box.upper[i]) > 2 * std::sqrt(variance)) continue;
    for (std::size_t j = 0; j < i; ++j) frame.axes[j][i] = 0;
  }
}

}  // namespace

bool Frame::is_independent(std::size_t coordinate) const {
  return std::all_of(axes.begin(), axes.begin() + static_cast<std::ptrdiff_t>(coordinate),
                     [=](const Vector& axis) { return axis[coordinate] == 0; });
}

Frame plain_frame(const Objective& objective, const Domain& domain, const Shape& shape) {
  Frame frame{.chart = objective.chart_around(shape, domain), .points = objective.points()};
  const std::size_t size = frame.chart.size();
  for (std::size_t i = 0; i < size; ++i) frame.axes.push_back(along(i, longest_step, size));
  frame.pinned.resize(size);
  return frame;
}

Frame measured_frame(Objective& objective, const Domain& domain, const Shape& shape) {
  Frame frame = plain_frame(objective, domain, shape);
  const std::size_t size = frame.chart.size();
  const double top = objective.insist(shape).loglik;
  const Drop drop = [&](const Vector& point) {
    constexpr double cliff = 20;
    const std::optional<Trial> trial = objective(frame.chart.shape_at(point));
    return trial ? top - trial->loglik : cliff;
  };

  // Standard errors shrink as the root of the number of points, but for the range's, as long as
  // the variance can make up for it.
  const double usual = std::min(4 / std::sqrt(static_cast<double>(frame.points)), longest_step);
  const bool has_loose_range = !domain.fixed.range && !domain.fixed.variance;
  std::vector<Section> sections;
  Matrix information(size, Vector(size));
  for (std::size_t i = 0; i < size; ++i) {
    const double guess = has_loose_range && i == size - 1 ? std::max(usual, 0.25) : usual;
    const Section section = section_along(i, drop, frame.chart.box(), guess);
    information[i][i] = section.curvature;
    frame.pinned[i] = section.is_pinned;
    for (std::size_t j = 0; j < i; ++j) {
      information[i][j] = information[j][i] = cross_term(section, sections[j], drop, size);
    }
    sections.push_back(section);
  }
  frame.axes = axes_of(information);
  detach_near_bounds(frame);
  return frame;
}

}  // namespace yoke::geo::detail::fitting
