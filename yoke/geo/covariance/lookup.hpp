#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <yoke/core/portable.hpp>

/// A covariance model as the kernels read it, on any processor.
///
/// Each correlation function is a piecewise polynomial in s, the square of distance over range.
/// Each doubling of s has 16 pieces, so the leading bits of s are the number of its piece and the
/// rest are the polynomial's argument: no root, logarithm or search is needed. Pieces that narrow
/// towards 0, where the function is not smooth, reach the rounding error with 8 terms.
namespace yoke::geo::detail::table {

inline constexpr int terms = 8;
inline constexpr int piece_bits = 4;
inline constexpr int argument_bits = 52 - piece_bits;
/// Below 2^this, the first terms of the series at 0 are as good.
inline constexpr int least_exponent = -60;
/// From 2^this on, which is 10^15 ranges, even a heavy tail counts as 0.
inline constexpr int end_exponent = 100;
inline constexpr std::int64_t first_piece = std::int64_t{1023 + least_exponent} << piece_bits;
/// No correlation with a light tail has more pieces.
inline constexpr std::size_t usual_pieces = std::size_t{20 - least_exponent} << piece_bits;

inline constexpr std::size_t max_structures = 3;
inline constexpr int max_variables = 4;
inline constexpr int pairs = max_variables * max_variables;

/// One correlation function, among the pieces of all.
struct Curve {
  std::int64_t offset;      ///< Of its first piece.
  std::int64_t last_piece;  ///< Its terms are 0, and it stands for all s from there on.
  // Near 0 it is 1 - cusp * t + bend * t², for t = s^exponent.
  double exponent;
  double cusp;
  double bend;
};

/// The symmetric matrix that turns a gap into ranges. Only the first two axes are coupled.
struct Metric {
  double xx;
  double xy;
  double yy;
  double z;
  double t;

  bool operator==(const Metric&) const = default;
};

inline constexpr std::array metric_entries{&Metric::xx, &Metric::xy, &Metric::yy, &Metric::z,
                                           &Metric::t};

/// One term of the sum. Its arrays are by pair of variables.
struct Structure {
  Metric metric;
  double weights[pairs];
  Curve curves[pairs];
  /// In Gneiting's family, the time lag is no part of s. Two curves of its square give a factor of
  /// the correlation and a factor of s.
  bool is_gneiting;
  Curve damping;
  Curve stretch;
};

/// What a kernel needs beside the coefficients. Covariances are in multiples of a common unit.
struct Lookup {
  int structure_count;
  int variables;
  double inverse_unit;
  double diagonal[max_variables];  ///< The field's variance and the nugget.
  double nuggets[pairs];
  Structure structures[max_structures];

  [[nodiscard]] bool is_plain() const {
    return structure_count == 1 && variables == 1 && !structures[0].is_gneiting;
  }
};

/// One variable at one place and time.
struct alignas(16) Site {
  double x = 0;
  double y = 0;
  double z = 0;
  double t = 0;
  double error_variance = 0;
  std::int32_t variable = 0;
  /// The variables that were measured on one sample have the same number, and their nuggets are
  /// correlated. It is negative for a site that has no partner.
  std::int32_t sample = -1;
};

/// The difference between two sites.
struct Gap {
  double x;
  double y;
  double z;
  double t;
  int pair;
  bool is_one_sample;
};

YOKE_FN inline Gap gap_between(const Site& a, const Site& b) {
  return {a.x - b.x,
          a.y - b.y,
          a.z - b.z,
          a.t - b.t,
          a.variable * max_variables + b.variable,
          a.sample >= 0 && a.sample == b.sample};
}

/// The bits of 1.0. With those that follow a piece's number, they make a number from 1 to 2.
inline constexpr std::uint64_t bits_of_one = std::uint64_t{1023} << 52;

/// The terms of one piece, the highest power first.
struct Piece {
  double term[terms];
};

/// Where a square falls among the pieces.
struct Position {
  YOKE_FN explicit Position(double s)
      : bits(std::bit_cast<std::uint64_t>(s)),
        piece(static_cast<std::int64_t>(bits >> argument_bits) - first_piece),
        argument(std::bit_cast<double>(bits_of_one | (bits << (64 - argument_bits) >> 12)) - 1.5) {}

  /// A warp's lanes read different pieces, so each load is dear, and a GPU takes the widest.
  [[nodiscard]] YOKE_FN Piece piece_in(const double* coefficients, const Curve& curve) const {
    const double* const first = coefficients + (curve.offset + piece) * terms;
    Piece loaded{};
    for (int i = 0; i < terms; i += 2) {
#ifdef __CUDA_ARCH__
      const auto [high, low] = __ldg(reinterpret_cast<const double2*>(first + i));
#else
      const double high = first[i];
      const double low = first[i + 1];
#endif
      loaded.term[i] = high;
      loaded.term[i + 1] = low;
    }
    return loaded;
  }

  [[nodiscard]] YOKE_FN double polynomial(const double* coefficients, const Curve& curve) const {
    const Piece loaded = piece_in(coefficients, curve);
    double sum = loaded.term[0];
    for (int i = 1; i < terms; ++i) sum = sum * argument + loaded.term[i];
    return sum;
  }

  std::uint64_t bits;
  std::int64_t piece;
  double argument;
};

YOKE_FN inline double evaluate(double s, const double* coefficients, const Curve& curve) {
  const Position at(s);
  if (at.piece < 0) {
    if (s == 0) return 1;
    const double t = std::pow(s, curve.exponent);
    return 1 - t * (curve.cusp - curve.bend * t);
  }
  return at.piece < curve.last_piece ? at.polynomial(coefficients, curve) : 0;
}

/// A gap in ranges. Its numbers are doubles or vectors of them.
template <class Number>
struct ScaledGap {
  Number x;
  Number y;
  Number z;
  Number t;
};

YOKE_FN inline ScaledGap<double> scaled(const Gap& gap, const Metric& metric) {
  return {metric.xx * gap.x + metric.xy * gap.y, metric.xy * gap.x + metric.yy * gap.y,
          metric.z * gap.z, metric.t * gap.t};
}

/// The covariance of two different sites. `plain` promises that the lookup is.
template <bool plain = false>
YOKE_FN double covariance(const Gap& gap, const double* coefficients, const Lookup& lookup) {
  const int pair = plain ? 0 : gap.pair;
  double sum = !plain && gap.is_one_sample ? lookup.nuggets[pair] : 0;
  for (int i = 0; i < (plain ? 1 : lookup.structure_count); ++i) {
    const Structure& structure = lookup.structures[i];
    const ScaledGap<double> lag = scaled(gap, structure.metric);
    double weight = structure.weights[pair];
    double s = lag.x * lag.x + lag.y * lag.y + lag.z * lag.z;
    if (!plain && structure.is_gneiting) {
      weight *= evaluate(lag.t * lag.t, coefficients, structure.damping);
      s *= evaluate(lag.t * lag.t, coefficients, structure.stretch);
    } else {
      s += lag.t * lag.t;
    }
    sum += weight * evaluate(s, coefficients, structure.curves[pair]);
  }
  return sum;
}

/// A site's own variance, with its nugget and its error.
YOKE_FN inline double variance_of(const Site& site, const Lookup& lookup) {
  return lookup.diagonal[site.variable] + site.error_variance * lookup.inverse_unit;
}

}  // namespace yoke::geo::detail::table
