#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/geo/covariance/lookup.hpp>

/// The derivative of a covariance along one direction in the space of its parameters. The host
/// differentiates the numbers of the lookup, and a kernel applies the chain rule to those. So a
/// family needs no derivative of its own.
namespace yoke::geo::detail::table {

struct StructureTangent {
  Metric metric;
  double weights[pairs];
  // Which of the metric, the weights and the coefficients change at all.
  bool moves;
  bool reweighs;
  bool reshapes;
};

/// The derivative of the covariance matrix is `proportion` times that matrix, plus what the rest
/// describes. For the variance of a single structure, the rest is only a diagonal.
struct Tangent {
  double proportion;
  double diagonal[max_variables];
  double nuggets[pairs];
  StructureTangent structures[max_structures];
  /// Of the coefficients' derivatives, which are laid out as the coefficients are.
  std::size_t offset;
  bool is_diagonal;
};

/// A number with its derivative.
template <class Number>
struct Dual {
  Number value;
  Number change;
};

/// Subtracted from this, the exponent's bits of s give those of 16 over its power of two, which is
/// the derivative of the argument by s.
inline constexpr std::uint64_t argument_rate_bits = std::uint64_t{2046 + piece_bits} << 52;
inline constexpr std::uint64_t exponent_mask = std::uint64_t{2047} << 52;

/// `changes` is null if the coefficients stay as they are. The change below the first piece, where
/// distances are under 10⁻⁹ ranges, counts as 0.
YOKE_FN inline Dual<double> evaluate(Dual<double> s, const double* coefficients,
                                     const double* changes, const Curve& curve) {
  const Position at(s.value);
  if (at.piece < 0 || at.piece >= curve.last_piece) return {at.piece < 0 ? 1.0 : 0.0, 0};
  const Piece loaded = at.piece_in(coefficients, curve);
  Dual<double> sum{loaded.term[0], 0};
  for (int i = 1; i < terms; ++i) {
    sum = {sum.value * at.argument + loaded.term[i], sum.change * at.argument + sum.value};
  }
  sum.change *= s.change * std::bit_cast<double>(argument_rate_bits - (at.bits & exponent_mask));
  if (changes != nullptr) sum.change += at.polynomial(changes, curve);
  return sum;
}

/// The derivative of `covariance`, less the tangent's proportion of it.
template <bool plain = false>
YOKE_FN double change_of(const Gap& gap, const double* coefficients, const Lookup& lookup,
                         const Tangent& tangent) {
  const int pair = plain ? 0 : gap.pair;
  double sum = !plain && gap.is_one_sample ? tangent.nuggets[pair] : 0;
  for (int i = 0; i < (plain ? 1 : lookup.structure_count); ++i) {
    const Structure& structure = lookup.structures[i];
    const StructureTangent& along = tangent.structures[i];
    if (!along.moves && !along.reweighs && !along.reshapes) continue;
    const double* const changes = along.reshapes ? coefficients + tangent.offset : nullptr;
    const ScaledGap<double> lag = scaled(gap, structure.metric);
    const ScaledGap<double> move = scaled(gap, along.metric);
    Dual<double> weight{structure.weights[pair], along.weights[pair]};
    Dual<double> s{lag.x * lag.x + lag.y * lag.y + lag.z * lag.z,
                   2 * (lag.x * move.x + lag.y * move.y + lag.z * move.z)};
    const Dual<double> time{lag.t * lag.t, 2 * lag.t * move.t};
    const auto times = [](Dual<double> a, Dual<double> b) {
      return Dual<double>{a.value * b.value, a.value * b.change + a.change * b.value};
    };
    if (!plain && structure.is_gneiting) {
      weight = times(weight, evaluate(time, coefficients, changes, structure.damping));
      s = times(s, evaluate(time, coefficients, changes, structure.stretch));
    } else if (!along.moves && !along.reweighs) {
      const Position at(s.value + time.value);
      const Curve& curve = structure.curves[pair];
      if (at.piece < 0 || at.piece >= curve.last_piece) continue;
      sum += weight.value * at.polynomial(changes, curve);
      continue;
    } else {
      s = {s.value + time.value, s.change + time.change};
    }
    sum += times(weight, evaluate(s, coefficients, changes, structure.curves[pair])).change;
  }
  return sum;
}

/// The same for a site's own variance.
YOKE_FN inline double change_of(const Site& site, const Lookup& lookup, const Tangent& tangent) {
  return tangent.diagonal[site.variable] -
         tangent.proportion * site.error_variance * lookup.inverse_unit;
}

}  // namespace yoke::geo::detail::table
