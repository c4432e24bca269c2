// Highway includes this once for each instruction set, so it has Highway's kind of guard.
#if defined(YOKE_GEO_COVARIANCE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef YOKE_GEO_COVARIANCE_VECTORS
#undef YOKE_GEO_COVARIANCE_VECTORS
#else
#define YOKE_GEO_COVARIANCE_VECTORS
#endif

#include <hwy/highway.h>

#include <yoke/geo/covariance/tangent.hpp>

/// The functions of lookup.hpp and tangent.hpp, a vector at a time.
HWY_BEFORE_NAMESPACE();
namespace yoke::geo::detail::vectors::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, table::terms>;
inline constexpr Doubles doubles;
inline constexpr hn::Rebind<std::int64_t, Doubles> integers;
inline constexpr hn::Rebind<std::uint64_t, Doubles> words;
using DoubleVector = hn::Vec<Doubles>;
using IntegerVector = hn::Vec<decltype(integers)>;

struct SiteVector {
  DoubleVector x, y, z, t, variable, sample;
};
struct LagVector {
  DoubleVector x, y, z, t;
};
struct DualVector {
  DoubleVector value, change;
};

HWY_INLINE DoubleVector all(double value) { return hn::Set(doubles, value); }

/// Which pair of variables each lane has.
template <bool plain>
struct PairVector {
  HWY_INLINE PairVector(const SiteVector& a, const SiteVector& b, const table::Lookup& lookup)
      : is_first(plain || (lookup.variables == 1 && lookup.structure_count > 0)),
        pair(is_first ? hn::Zero(integers)
                      : hn::ConvertTo(integers, hn::MulAdd(a.variable, all(table::max_variables),
                                                           b.variable))) {}

  [[nodiscard]] HWY_INLINE DoubleVector of(const double* by_pair) const {
    return plain || is_first ? all(by_pair[0]) : hn::GatherIndex(doubles, by_pair, pair);
  }
  /// `first` is a member of the first of a structure's curves.
  [[nodiscard]] HWY_INLINE IntegerVector of_curves(const std::int64_t& first) const {
    if (plain || is_first) return hn::Set(integers, first);
    static_assert(sizeof(table::Curve) == 5 * sizeof(std::int64_t));
    return hn::GatherIndex(integers, &first, hn::Add(hn::ShiftLeft<2>(pair), pair));
  }
  [[nodiscard]] HWY_INLINE DoubleVector nugget(const SiteVector& a, const SiteVector& b,
                                               const double* by_pair) const {
    if (plain || is_first) return hn::Zero(doubles);
    const auto is_one_sample = hn::And(hn::Eq(a.sample, b.sample), hn::Gt(a.sample, all(-1)));
    return hn::IfThenElseZero(is_one_sample, of(by_pair));
  }

  bool is_first;
  IntegerVector pair;
};

inline constexpr std::size_t lanes = hn::MaxLanes(doubles);
static_assert(table::terms % lanes == 0);

/// Of a square of `lanes` vectors, by exchanging ever wider parts of rows that are `distance`
/// apart.
template <std::size_t distance = 1>
HWY_INLINE void transpose([[maybe_unused]] DoubleVector* rows) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (std::size_t pair = 0; pair < lanes / 2; ++pair) {
    const std::size_t i = pair + pair / distance * distance;
    const DoubleVector a = rows[i];
    const DoubleVector b = rows[i + distance];
    if constexpr (2 * distance == lanes) {
      rows[i] = hn::ConcatLowerLower(doubles, b, a);
      rows[i + distance] = hn::ConcatUpperUpper(doubles, b, a);
    } else if constexpr (distance == 1) {
      rows[i] = hn::InterleaveLower(doubles, a, b);
      rows[i + distance] = hn::InterleaveUpper(doubles, a, b);
    } else {
      rows[i] = hn::OddEvenBlocks(hn::SwapAdjacentBlocks(b), a);
      rows[i + distance] = hn::OddEvenBlocks(b, hn::SwapAdjacentBlocks(a));
    }
  }
  if constexpr (2 * distance < lanes) transpose<2 * distance>(rows);
#endif
}

/// A lane below the first piece reads that piece, and its result is replaced.
struct PositionVector {
  HWY_INLINE PositionVector(DoubleVector s, IntegerVector offset, IntegerVector last_piece) {
    const auto bits = hn::BitCast(words, s);
    const auto piece = hn::Sub(hn::BitCast(integers, hn::ShiftRight<table::argument_bits>(bits)),
                               hn::Set(integers, table::first_piece));
    static_assert(table::terms == 1 << 3);
    const auto within = hn::Max(hn::Min(piece, last_piece), hn::Zero(integers));
    hn::StoreU(hn::ShiftLeft<3>(hn::Add(offset, within)), integers, starts);
    const auto rest = hn::ShiftRight<12>(hn::ShiftLeft<64 - table::argument_bits>(bits));
    argument =
        hn::Sub(hn::BitCast(doubles, hn::Or(rest, hn::Set(words, table::bits_of_one))), all(1.5));
  }

  /// A piece's terms lie side by side, so whole loads and a transpose beat a gather for each term.
  HWY_INLINE void load(const double* coefficients, DoubleVector (&terms)[table::terms]) const {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < table::terms; ++i) {
      terms[i] = hn::LoadU(doubles, coefficients + starts[i % lanes] + i / lanes * lanes);
      if (i % lanes == lanes - 1) transpose(terms + i + 1 - lanes);
    }
  }

  [[nodiscard]] HWY_INLINE DoubleVector polynomial(const double* coefficients) const {
    DoubleVector terms[table::terms];
    load(coefficients, terms);
    DoubleVector sum = terms[0];
#pragma GCC unroll 8
    for (int i = 1; i < table::terms; ++i) sum = hn::MulAdd(sum, argument, terms[i]);
    return sum;
  }

  std::int64_t starts[lanes];
  DoubleVector argument;
};

HWY_INLINE auto is_below_table(DoubleVector s) {
  return hn::Lt(s, all(std::bit_cast<double>(table::first_piece << table::argument_bits)));
}

HWY_NOINLINE inline DoubleVector evaluate_lanes(DoubleVector s, IntegerVector pair,
                                                const double* coefficients,
                                                const table::Curve* curves) {
  double values[lanes];
  std::int64_t pairs[lanes];
  hn::StoreU(s, doubles, values);
  hn::StoreU(pair, integers, pairs);
  for (std::size_t i = 0; i < lanes; ++i) {
    values[i] = table::evaluate(values[i], coefficients, curves[pairs[i]]);
  }
  return hn::LoadU(doubles, values);
}

template <bool plain>
HWY_INLINE DoubleVector evaluate(DoubleVector s, const double* coefficients,
                                 const table::Curve* curves, const PairVector<plain>& pair) {
  const auto is_low = is_below_table(s);
  if (!hn::AllFalse(doubles, hn::And(is_low, hn::Gt(s, all(0))))) {
    return evaluate_lanes(s, pair.pair, coefficients, curves);
  }
  const PositionVector at(s, pair.of_curves(curves->offset), pair.of_curves(curves->last_piece));
  return hn::IfThenElse(is_low, all(1), at.polynomial(coefficients));
}

HWY_INLINE LagVector scaled(const SiteVector& a, const SiteVector& b, const table::Metric& metric) {
  const DoubleVector x = hn::Sub(a.x, b.x);
  const DoubleVector y = hn::Sub(a.y, b.y);
  return {hn::MulAdd(all(metric.xx), x, hn::Mul(all(metric.xy), y)),
          hn::MulAdd(all(metric.xy), x, hn::Mul(all(metric.yy), y)),
          hn::Mul(all(metric.z), hn::Sub(a.z, b.z)), hn::Mul(all(metric.t), hn::Sub(a.t, b.t))};
}

HWY_INLINE DoubleVector dot_in_space(const LagVector& a, const LagVector& b) {
  return hn::MulAdd(a.x, b.x, hn::MulAdd(a.y, b.y, hn::Mul(a.z, b.z)));
}

template <bool plain>
HWY_INLINE DoubleVector covariance(const SiteVector& a, const SiteVector& b,
                                   const double* coefficients, const table::Lookup& lookup) {
  const PairVector<plain> pair(a, b, lookup);
  DoubleVector sum = pair.nugget(a, b, lookup.nuggets);
  for (int i = 0; i < (plain ? 1 : lookup.structure_count); ++i) {
    const table::Structure& structure = lookup.structures[i];
    const LagVector lag = scaled(a, b, structure.metric);
    DoubleVector weight = pair.of(structure.weights);
    DoubleVector s = dot_in_space(lag, lag);
    const DoubleVector time = hn::Mul(lag.t, lag.t);
    if (!plain && structure.is_gneiting) {
      const PairVector<true> only(a, b, lookup);
      weight = hn::Mul(weight, evaluate(time, coefficients, &structure.damping, only));
      s = hn::Mul(s, evaluate(time, coefficients, &structure.stretch, only));
    } else {
      s = hn::Add(s, time);
    }
    sum = hn::MulAdd(weight, evaluate(s, coefficients, structure.curves, pair), sum);
  }
  return sum;
}

template <bool plain>
HWY_INLINE DualVector evaluate(const DualVector& s, const double* coefficients,
                               const double* changes, const table::Curve* curves,
                               const PairVector<plain>& pair) {
  const PositionVector at(s.value, pair.of_curves(curves->offset),
                          pair.of_curves(curves->last_piece));
  DoubleVector terms[table::terms];
  at.load(coefficients, terms);
  DualVector sum{terms[0], hn::Zero(doubles)};
#pragma GCC unroll 8
  for (int i = 1; i < table::terms; ++i) {
    sum = {hn::MulAdd(sum.value, at.argument, terms[i]),
           hn::MulAdd(sum.change, at.argument, sum.value)};
  }
  const auto exponent = hn::And(hn::BitCast(words, s.value), hn::Set(words, table::exponent_mask));
  const auto rate = hn::Sub(hn::Set(words, table::argument_rate_bits), exponent);
  // Past the table's end, the slope is 0 and the change of s may be infinite.
  sum.change =
      hn::IfThenZeroElse(hn::Eq(sum.change, all(0)),
                         hn::Mul(sum.change, hn::Mul(s.change, hn::BitCast(doubles, rate))));
  if (changes != nullptr) sum.change = hn::Add(sum.change, at.polynomial(changes));
  const auto is_low = is_below_table(s.value);
  return {hn::IfThenElse(is_low, all(1), sum.value), hn::IfThenZeroElse(is_low, sum.change)};
}

HWY_INLINE DualVector times(const DualVector& a, const DualVector& b) {
  return {hn::Mul(a.value, b.value), hn::MulAdd(a.value, b.change, hn::Mul(a.change, b.value))};
}

template <bool plain>
HWY_INLINE DoubleVector change_of(const SiteVector& a, const SiteVector& b,
                                  const double* coefficients, const table::Lookup& lookup,
                                  const table::Tangent& tangent) {
  const PairVector<plain> pair(a, b, lookup);
  DoubleVector sum = pair.nugget(a, b, tangent.nuggets);
  for (int i = 0; i < (plain ? 1 : lookup.structure_count); ++i) {
    const table::Structure& structure = lookup.structures[i];
    const table::StructureTangent& along = tangent.structures[i];
    if (!along.moves && !along.reweighs && !along.reshapes) continue;
    const double* const changes = along.reshapes ? coefficients + tangent.offset : nullptr;
    const LagVector lag = scaled(a, b, structure.metric);
    const LagVector move = scaled(a, b, along.metric);
    DualVector weight{pair.of(structure.weights), pair.of(along.weights)};
    DualVector s{dot_in_space(lag, lag), hn::Mul(all(2), dot_in_space(lag, move))};
    const DualVector time{hn::Mul(lag.t, lag.t), hn::Mul(all(2), hn::Mul(lag.t, move.t))};
    if (!plain && structure.is_gneiting) {
      const PairVector<true> only(a, b, lookup);
      weight = times(weight, evaluate(time, coefficients, changes, &structure.damping, only));
      s = times(s, evaluate(time, coefficients, changes, &structure.stretch, only));
    } else if (!along.moves && !along.reweighs) {
      const DoubleVector square = hn::Add(s.value, time.value);
      const PositionVector at(square, pair.of_curves(structure.curves->offset),
                              pair.of_curves(structure.curves->last_piece));
      sum = hn::MulAdd(weight.value,
                       hn::IfThenZeroElse(is_below_table(square), at.polynomial(changes)), sum);
      continue;
    } else {
      s = {hn::Add(s.value, time.value), hn::Add(s.change, time.change)};
    }
    sum = hn::Add(sum,
                  times(weight, evaluate(s, coefficients, changes, structure.curves, pair)).change);
  }
  return sum;
}

}  // namespace yoke::geo::detail::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
