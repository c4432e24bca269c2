#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include <yoke/core/detail/hash.hpp>
#include <yoke/geo/scoring/coordinates.hpp>

namespace yoke::geo::detail::fitting {
namespace {

// As shares of a variable's spread.
constexpr double least_variance = 1e-9;
constexpr double most_variance = 1e10;
/// Below this, a single nugget's coordinate is linear.
constexpr double nugget_unit = 1e-3;
constexpr double starting_noise = 0.15;

constexpr double most_partial_correlation = 0.999;
constexpr double most_elongation = 7;  ///< The logarithm of the ratio.

Bounds logarithms_of(Bounds bounds) { return {std::log(bounds.least), std::log(bounds.most)}; }

}  // namespace

SearchCoordinates::SearchCoordinates(const ParameterLayout& layout, const SomeParameters& fixed,
                                     DataScales scales)
    : layout_(layout), scales_(std::move(scales)), is_safe_(scales_.has_repeats) {
  for (const ParameterInfo& info : layout.infos()) fixed_.push_back(fixed.find(info.name));
  for (std::size_t i = 0; i < layout.structures.size(); ++i) add_structure(i);

  constexpr double open = std::numeric_limits<double>::infinity();
  const Bounds elongation{-most_elongation, most_elongation};
  add(layout.azimuth, has_lone_azimuth() ? Bounds{-open, open} : elongation,
      {has_lone_azimuth() ? Kind::angle : Kind::plain});
  add(layout.ratio, elongation, {is_free(layout.azimuth) ? Kind::plain : Kind::ratio});
  const double vertical = std::clamp(std::log(scales_.vertical_ratio), -18.0, 18.0);
  add(layout.vertical_ratio, {vertical - most_elongation, vertical + most_elongation},
      {Kind::ratio});

  // The covariance of two nuggets has the root of each, so these cannot go down to 0.
  add(layout.nuggets, Kind::nugget,
      layout.domain.variables == 1 ? Bounds{0, std::asinh(most_variance / nugget_unit)}
                                   : logarithms_of({least_variance, most_variance}),
      0);
  for (const std::size_t position : layout.lambdas) {
    add(position, {layout.infos()[position].least, layout.infos()[position].most}, {Kind::plain});
  }
}

void SearchCoordinates::add(std::optional<std::size_t> position, Bounds bounds, const Role& role) {
  if (!is_free(position)) return;
  positions_.push_back(*position);
  roles_.push_back(role);
  box_.lower.push_back(bounds.least);
  box_.upper.push_back(bounds.most);
}

void SearchCoordinates::add(const CoregionalisationLayout& matrix, Kind kind, Bounds bounds,
                            std::size_t structure) {
  for (std::size_t i = 0; i < matrix.variances.size(); ++i)
    add(matrix.variances[i], bounds, {kind, structure, i});
  for (const std::size_t position : matrix.correlations) {
    add(position, {-most_partial_correlation, most_partial_correlation}, {Kind::correlation});
  }
}

void SearchCoordinates::add_structure(std::size_t number) {
  const StructureLayout& structure = layout_.structures[number];
  add(structure.sills, Kind::variance, logarithms_of({least_variance, most_variance}), number);
  for (std::size_t i = 0; i < structure.ranges.size(); ++i) {
    add(structure.ranges[i], logarithms_of(scales_.space[i].range),
        {Kind::range, number, 0, scales_.space[i]});
  }
  if (structure.time_range) {
    add(structure.time_range, logarithms_of(scales_.time.range),
        {Kind::range, number, 0, scales_.time, true});
  }
  const CovarianceFamily& family = *structure.family;
  for (std::size_t i = 0; i < structure.shape.size(); ++i) {
    const std::size_t own = i % family.info().shape.size();
    const Bounds bounds = family.info().shape[own].fitted;
    add(structure.shape[i],
        {family.to_coordinate(own, bounds.least), family.to_coordinate(own, bounds.most)},
        {Kind::shape, number, own});
  }
}

/// Builds the correlations' Cholesky factor row by row. One that is held may leave no valid row.
void SearchCoordinates::complete_correlations(const CoregionalisationLayout& matrix,
                                              std::vector<double>& values) const {
  Triangular factor(matrix.variances.size());
  auto position = matrix.correlations.begin();
  for (std::size_t i = 0; i < factor.size(); ++i) {
    double rest = 1;
    for (std::size_t j = 0; j < i; ++j, ++position) {
      double known = 0;
      for (std::size_t k = 0; k < j; ++k) known += factor(i, k) * factor(j, k);
      double& value = values[*position];
      if (is_free(*position)) {
        factor(i, j) = value * std::sqrt(rest);
        value = known + factor(i, j) * factor(j, j);
      } else if (factor(j, j) > 0) {
        factor(i, j) = (value - known) / factor(j, j);
      }
      rest = std::max(rest - factor(i, j) * factor(i, j), 0.0);
    }
    factor(i, i) = std::sqrt(rest);
  }
}

/// A range's coordinate is that of the geometric mean of the ellipse's two axes.
void SearchCoordinates::complete_ellipse(std::vector<double>& values) const {
  double& azimuth = values[*layout_.azimuth];
  double& ratio = values[*layout_.ratio];
  if (is_free(layout_.azimuth) && is_free(layout_.ratio)) {
    const double elongation = std::hypot(azimuth, ratio);
    azimuth = std::atan2(ratio, azimuth) / 2;
    ratio = std::exp(-elongation);
  }
  if (is_free(layout_.azimuth)) {
    azimuth = 180 * (azimuth / std::numbers::pi - std::floor(azimuth / std::numbers::pi));
  }
  for (const StructureLayout& structure : layout_.structures) {
    if (is_free(structure.ranges.front())) values[structure.ranges.front()] /= std::sqrt(ratio);
  }
  if (is_free(layout_.vertical_ratio)) values[*layout_.vertical_ratio] *= std::sqrt(ratio);
}

std::vector<double> SearchCoordinates::values_at(const Vector& point) const {
  std::vector<double> values(layout_.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = fixed_[i].value_or(0);
  for (std::size_t i = 0; i < size(); ++i) values[positions_[i]] = point[i];
  // A power changes the values' scale, and the variances follow it.
  std::vector<double> spreads = scales_.spreads;
  for (std::size_t i = 0; i < layout_.lambdas.size(); ++i) {
    spreads[i] *= std::exp(2 * values[layout_.lambdas[i]] * scales_.mean_logs[i]);
  }
  for (std::size_t i = 0; i < size(); ++i) {
    const Role& role = roles_[i];
    double& value = values[positions_[i]];
    if (role.kind == Kind::range || role.kind == Kind::ratio) value = std::exp(value);
    if (role.kind == Kind::variance) value = spreads[role.index] * std::exp(value);
    if (role.kind == Kind::shape) {
      const CovarianceFamily& family = *layout_.structures[role.structure].family;
      const Bounds bounds = family.info().shape[role.index].fitted;
      value = value == box_.lower[i]   ? bounds.least
              : value == box_.upper[i] ? bounds.most
                                       : family.from_coordinate(role.index, value);
    }
    if (role.kind != Kind::nugget) continue;
    value = spreads[role.index] *
            (spreads.size() == 1 ? nugget_unit * std::sinh(value) : std::exp(value));
    for (const StructureLayout& structure : layout_.structures) {
      if (is_safe_) value += scales_.safe_ratio * values[structure.sills.variances[role.index]];
    }
  }
  for (const StructureLayout& structure : layout_.structures) {
    complete_correlations(structure.sills, values);
  }
  for (std::size_t i = 0; i < size(); ++i) {
    const StructureLayout& structure = layout_.structures[roles_[i].structure];
    const bool has_own_shape =
        roles_[i].is_time && structure.family->info().kind == FamilyKind::gneiting;
    if (!is_range(i) || has_own_shape) continue;
    values[positions_[i]] /=
        structure.family->length_factor(detail::values_at(structure.shape, values));
  }
  complete_correlations(layout_.nuggets, values);
  if (layout_.azimuth) complete_ellipse(values);
  return values;
}

Vector SearchCoordinates::point_for(const Guess& guess) const {
  const auto structures = static_cast<double>(layout_.structures.size());
  Vector point(size());
  for (std::size_t i = 0; i < size(); ++i) {
    const Role& role = roles_[i];
    const StructureLayout& structure = layout_.structures[role.structure];
    const CovarianceFamily& family = *structure.family;
    if (role.kind == Kind::variance) point[i] = std::log((1 - starting_noise) / structures);
    if (role.kind == Kind::nugget) {
      point[i] = layout_.domain.variables == 1 ? std::asinh(starting_noise / nugget_unit)
                                               : std::log(starting_noise);
    }
    if (role.kind == Kind::shape) {
      point[i] = family.to_coordinate(role.index, family.info().shape[role.index].starts.front());
    }
    if (role.kind == Kind::angle) point[i] = guess.azimuth;
    if (positions_[i] == layout_.vertical_ratio) point[i] = std::log(scales_.vertical_ratio);
    if (std::ranges::count(layout_.lambdas, positions_[i]) > 0) point[i] = 0.5;
    if (role.kind == Kind::range) {
      const double share =
          std::pow(role.axis->fineness, 1 - (role.is_time ? guess.duration : guess.length));
      const double nested =
          std::pow(guess.nesting, static_cast<double>(role.structure) - (structures - 1) / 2);
      point[i] = std::log(role.axis->extent / 2 * share * nested);
    }
    point[i] = std::clamp(point[i], box_.lower[i], box_.upper[i]);
  }
  for (const StructureLayout& structure : layout_.structures)
    suit_held_correlations(structure.sills, point);
  suit_held_correlations(layout_.nuggets, point);
  return point;
}

/// Two variables that are both close to a third cannot be uncorrelated, as a guess has them. So
/// this tries other partial correlations, in a fixed sequence that moves away from 0.
void SearchCoordinates::suit_held_correlations(const CoregionalisationLayout& matrix,
                                               Vector& point) const {
  constexpr std::size_t attempts = 4000;
  for (std::size_t attempt = 1; !matrix.is_valid(values_at(point)); ++attempt) {
    if (attempt > attempts) {
      throw InputError(
          "the correlations that are held contradict each other: their matrix must be positive "
          "semi-definite");
    }
    for (std::size_t i = 0; i < size(); ++i) {
      if (std::ranges::count(matrix.correlations, positions_[i]) == 0) continue;
      const double uniform = static_cast<double>(yoke::detail::mix(attempt, i) >> 11) * 0x1p-52 - 1;
      point[i] = uniform * std::min(static_cast<double>(attempt) / 100, most_partial_correlation);
    }
  }
}

Vector SearchCoordinates::further_from_singular(Vector point) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (roles_[i].kind == Kind::range) point[i] -= 1;
    if (roles_[i].kind == Kind::nugget) point[i] += 1;
    if (roles_[i].kind == Kind::correlation) point[i] /= 2;
    point[i] = std::clamp(point[i], box_.lower[i], box_.upper[i]);
  }
  return point;
}

std::vector<Vector> SearchCoordinates::hops_from(const Vector& point) const {
  std::vector<Vector> points;
  for (std::size_t structure = 0; structure < layout_.structures.size(); ++structure) {
    if (!layout_.structures[structure].family->info().is_multimodal) continue;
    for (const double hop : {-0.6, -0.4, -0.2, 0.2, 0.4, 0.6}) {
      Vector next = point;
      for (std::size_t i = 0; i < size(); ++i) {
        const bool is_scale = is_range(i) || roles_[i].kind == Kind::variance;
        if (roles_[i].structure != structure || !is_scale) continue;
        next[i] = std::clamp(point[i] + hop, box_.lower[i], box_.upper[i]);
      }
      points.push_back(std::move(next));
    }
  }
  return points;
}

bool SearchCoordinates::make_safe() {
  return std::ranges::count(roles_, Kind::nugget, &Role::kind) > 0 &&
         !std::exchange(is_safe_, true);
}

std::optional<std::string> SearchCoordinates::warning_at_bound(const Vector& point,
                                                               std::size_t coordinate) const {
  const Role& role = roles_[coordinate];
  const std::size_t position = position_at_bound(coordinate);
  const double value = values_at(point)[position];
  const bool is_lower =
      position == layout_.ratio ? value < 1 : point[coordinate] <= box_.lower[coordinate];
  const bool is_nested = layout_.structures.size() > 1;
  std::string_view meaning = "the data do not determine it";
  if (role.kind == Kind::nugget && is_lower) {
    if (!is_safe_) return std::nullopt;
    meaning = least_nugget;
  } else if (role.kind == Kind::variance && is_lower) {
    meaning = is_nested ? "the data do not need this structure" : no_correlation;
  } else if (role.kind == Kind::range && role.is_time) {
    meaning =
        is_lower ? "the values show no correlation in time" : "the field hardly changes in time";
  } else if (role.kind == Kind::range) {
    meaning = !is_lower ? drifting : is_nested ? "this structure acts as a nugget" : no_correlation;
  } else if (role.kind == Kind::shape) {
    const ShapeParameter& shape =
        layout_.structures[role.structure].family->info().shape[role.index];
    meaning = is_lower ? shape.at_lower_bound : shape.at_upper_bound;
  } else if (role.kind == Kind::correlation) {
    meaning = "in this part of the model, one variable follows from the others";
  } else if (position == layout_.ratio) {
    meaning = "if the coordinates are in different units, give --anisotropy axes";
  } else if (std::ranges::count(layout_.lambdas, position) > 0) {
    if (is_lower) return std::nullopt;
    meaning = "the values are skewed far to the left";
  }
  return bound_warning(layout_.infos()[position].name, is_lower, value, meaning);
}

}  // namespace yoke::geo::detail::fitting
