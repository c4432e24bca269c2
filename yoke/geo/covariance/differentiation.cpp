#include <algorithm>
#include <array>
#include <cmath>

#include <yoke/geo/covariance/covariance_table.hpp>

// A lookup's numbers are smooth and well conditioned functions of the parameters, so differences of
// second order give their derivatives to about ten digits.
namespace yoke::geo::detail {
namespace {

/// The derivative of a number from its values here and at two other steps. It is exactly 0 for a
/// number that does not change.
struct Stencil {
  std::array<double, 2> steps;
  std::array<double, 2> weights;

  double operator()(double here, double first, double second) const {
    return weights[0] * (first - here) + weights[1] * (second - here);
  }
};

Stencil stencil_for(const CovarianceTable::Direction& direction) {
  const double step = direction.step;
  if (direction.is_one_sided) return {{step, 2 * step}, {2 / step, -0.5 / step}};
  return {{step, -step}, {0.5 / step, -0.5 / step}};
}

table::StructureTangent tangent_of(const table::Structure& here, const table::Structure& first,
                                   const table::Structure& second, const Stencil& stencil,
                                   double proportion) {
  table::StructureTangent tangent{};
  for (const auto entry : table::metric_entries) {
    tangent.metric.*entry = stencil(here.metric.*entry, first.metric.*entry, second.metric.*entry);
  }
  tangent.moves = tangent.metric != table::Metric{};
  for (int pair = 0; pair < table::pairs; ++pair) {
    const double whole = stencil(here.weights[pair], first.weights[pair], second.weights[pair]);
    const double rest = whole - proportion * here.weights[pair];
    if (std::abs(rest) <= 1e-14 * std::abs(whole)) continue;
    tangent.weights[pair] = rest;
    tangent.reweighs = true;
  }
  return tangent;
}

}  // namespace

table::Tangent CovarianceTable::tangent_along(const Direction& direction,
                                              std::vector<double>& coefficients) const {
  const Stencil stencil = stencil_for(direction);
  const std::array others{unchecked_at(direction.values_at(stencil.steps[0])),
                          unchecked_at(direction.values_at(stencil.steps[1]))};
  const table::Lookup& first = others[0].lookup_;
  const table::Lookup& second = others[1].lookup_;

  table::Tangent tangent{.offset = coefficients.size(), .is_diagonal = true};
  if (lookup_.structure_count == 1 && lookup_.variables == 1) {
    const double weight = lookup_.structures[0].weights[0];
    tangent.proportion =
        stencil(weight, first.structures[0].weights[0], second.structures[0].weights[0]) / weight;
  }
  const auto rest_of = [&](double here, double at_first, double at_second) {
    return stencil(here, at_first, at_second) - tangent.proportion * here;
  };
  for (int i = 0; i < table::pairs; ++i) {
    tangent.nuggets[i] = rest_of(lookup_.nuggets[i], first.nuggets[i], second.nuggets[i]);
    if (i % (table::max_variables + 1) != 0 && tangent.nuggets[i] != 0) tangent.is_diagonal = false;
  }
  for (int i = 0; i < lookup_.structure_count; ++i) {
    table::StructureTangent& along = tangent.structures[i];
    along = tangent_of(lookup_.structures[i], first.structures[i], second.structures[i], stencil,
                       tangent.proportion);
    along.reshapes = std::ranges::any_of(layout_.structures[i].shape, [&](std::size_t position) {
      return others[0].values_[position] != values_[position];
    });
    if (along.moves || along.reweighs || along.reshapes) tangent.is_diagonal = false;
  }
  // From its parts, as the change of a tiny nugget would be lost in their sum.
  for (int i = 0; i < lookup_.variables; ++i) {
    const int pair = i * (table::max_variables + 1);
    tangent.diagonal[i] = tangent.nuggets[pair];
    for (const table::StructureTangent& along : tangent.structures) {
      tangent.diagonal[i] += along.weights[pair];
    }
  }

  if (std::ranges::none_of(tangent.structures, &table::StructureTangent::reshapes)) return tangent;
  for (std::size_t curve = 0; curve < pieces_.size(); ++curve) {
    const auto term = [curve](const CovarianceTable& from, std::size_t i) {
      const std::vector<double>& terms = from.pieces_[curve]->coefficients;
      return i < terms.size() ? terms[i] : 0;
    };
    for (std::size_t i = 0; i < pieces_[curve]->coefficients.size(); ++i) {
      const bool is_last_piece = i + table::terms >= pieces_[curve]->coefficients.size();
      coefficients.push_back(
          is_last_piece ? 0 : stencil(term(*this, i), term(others[0], i), term(others[1], i)));
    }
  }
  return tangent;
}

CovarianceTable::Derivatives CovarianceTable::along(std::span<const Direction> directions) const {
  Derivatives derivatives{.coefficients = *coefficients_};
  for (const Direction& direction : directions) {
    derivatives.tangents.push_back(tangent_along(direction, derivatives.coefficients));
  }
  return derivatives;
}

}  // namespace yoke::geo::detail
