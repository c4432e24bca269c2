#include <yoke/geo/cpu/vectors.hpp>

// Highway compiles this file once for each instruction set, by including it.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "yoke/geo/cpu/vectors.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// This one must follow it.
#include <hwy/highway.h>

#include <yoke/geo/cpu/covariance_vectors.hpp>

HWY_BEFORE_NAMESPACE();
namespace yoke::geo::detail::vectors::HWY_NAMESPACE {

constexpr hn::Rebind<float, Doubles> floats;
constexpr hn::Rebind<hwy::float16_t, Doubles> halves;

/// The arrays of a packed tile.
struct Arrays {
  explicit Arrays(const TileView& matrix)
      : first_half(static_cast<hwy::float16_t*>(matrix.bytes)),
        second_half(first_half + matrix.size()),
        first_float(static_cast<float*>(matrix.bytes)),
        last_float(first_float + matrix.size()) {}

  hwy::float16_t* first_half;
  hwy::float16_t* second_half;
  float* first_float;
  float* last_float;
};

HWY_INLINE DoubleVector load_floats(const float* from) {
  return hn::PromoteTo(doubles, hn::LoadU(floats, from));
}

HWY_INLINE auto load_halves(const hwy::float16_t* from) {
  return hn::PromoteTo(floats, hn::LoadU(halves, from));
}

/// Stores what a float can hold of `value`, and returns the rest.
HWY_INLINE DoubleVector store_floats(DoubleVector value, float* to) {
  const auto rounded = hn::DemoteTo(floats, value);
  hn::StoreU(rounded, floats, to);
  return hn::Sub(value, hn::PromoteTo(doubles, rounded));
}

HWY_INLINE DoubleVector store_halves(DoubleVector value, hwy::float16_t* to) {
  const auto rounded = hn::DemoteTo(halves, hn::DemoteTo(floats, value));
  hn::StoreU(rounded, halves, to);
  return hn::Sub(value, hn::PromoteTo(doubles, hn::PromoteTo(floats, rounded)));
}

/// A vector of rows from a tile of points, or one row in every lane.
template <class Load>
HWY_INLINE SiteVector sites_from(Load load) {
  namespace column = point_column;
  return {load(column::x), load(column::y),        load(column::z),
          load(column::t), load(column::variable), load(column::sample)};
}

template <bool plain>
void generate_from(const CorrelationBlock& source, TileView to) {
  const Arrays arrays(to);
  const std::size_t rows = to.rows;
  const std::size_t points = source.row_points.rows;
  const double* const row_points = source.row_points.doubles();
  const double share = static_cast<double>(rows) / static_cast<double>(points);
  for (int column = 0; column < to.columns; ++column) {
    const double* const other_point = source.column_points.doubles() + column;
    const SiteVector other =
        sites_from([&](int j) HWY_ATTR { return hn::Set(doubles, other_point[j * to.columns]); });
    const DoubleVector scale =
        hn::Set(doubles, share * other_point[point_column::scale * to.columns]);
    for (std::size_t row = 0; row < rows; row += hn::Lanes(doubles)) {
      DoubleVector value = hn::Zero(doubles);
      for (std::size_t part = row; part < points; part += rows) {
        const auto load = [&](int j) HWY_ATTR {
          return hn::LoadU(doubles, row_points + j * points + part);
        };
        value = hn::MulAdd(
            load(point_column::scale),
            covariance<plain>(sites_from(load), other, source.coefficients, source.lookup), value);
      }
      value = hn::Mul(value, scale);
      const std::size_t i = column * rows + row;
      if (to.format == Format::doubles) {
        hn::StoreU(value, doubles, to.doubles() + i);
      } else {
        store_floats(store_floats(value, arrays.first_float + i), arrays.last_float + i);
      }
    }
  }
}

void generate(const CorrelationBlock& source, TileView to) {
  return source.lookup.is_plain() ? generate_from<true>(source, to)
                                  : generate_from<false>(source, to);
}

void unpack(TileView from, double* to) {
  const Arrays arrays(from);
  for (std::size_t i = 0; i < from.size(); i += hn::Lanes(doubles)) {
    DoubleVector value = load_floats(arrays.last_float + i);
    if (from.format == Format::floats) {
      value = hn::Add(value, load_floats(arrays.first_float + i));
    } else {
      value = hn::Add(value, hn::PromoteTo(doubles, load_halves(arrays.second_half + i)));
      value = hn::Add(value, hn::PromoteTo(doubles, load_halves(arrays.first_half + i)));
      value = hn::Mul(value, hn::Set(doubles, 1 / halves_scale));
    }
    hn::StoreU(value, doubles, to + i);
  }
}

void pack_floats(const double* from, TileView to) {
  const Arrays arrays(to);
  for (std::size_t i = 0; i < to.size(); i += hn::Lanes(doubles)) {
    store_floats(store_floats(hn::LoadU(doubles, from + i), arrays.first_float + i),
                 arrays.last_float + i);
  }
}

TileStats pack_halves(const double* from, TileView inverse, TileView to) {
  const Arrays arrays(to);
  TileStats stats{};
  for (std::size_t column = 0, i = 0; i < to.size(); ++column) {
    DoubleVector squares = hn::Zero(doubles);
    for (; i < (column + 1) * to.rows; i += hn::Lanes(doubles)) {
      const DoubleVector value = hn::LoadU(doubles, from + i);
      squares = hn::MulAdd(value, value, squares);
      const DoubleVector rest =
          store_halves(hn::Mul(value, hn::Set(doubles, halves_scale)), arrays.first_half + i);
      store_floats(store_halves(rest, arrays.second_half + i), arrays.last_float + i);
    }
    const double sum = hn::GetLane(hn::SumOfLanes(doubles, squares));
    const double pivot = 1 / inverse.doubles()[column * (inverse.rows + 1)];
    stats.squared_norm += sum;
    stats.pivoted_norm += sum * pivot * pivot;
  }
  return stats;
}

void widen(LeadingHalves from, float* to) {
  const Arrays arrays(from.matrix);
  for (std::size_t i = 0; i < from.matrix.size(); i += hn::Lanes(floats)) {
    auto value = load_halves(arrays.first_half + i);
    if (from.halves == 2) value = hn::Add(value, load_halves(arrays.second_half + i));
    hn::StoreU(value, floats, to + i);
  }
}

}  // namespace yoke::geo::detail::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::geo::detail::vectors {

HWY_EXPORT(generate);
HWY_EXPORT(unpack);
HWY_EXPORT(pack_floats);
HWY_EXPORT(pack_halves);
HWY_EXPORT(widen);

void generate(const CorrelationBlock& source, TileView to) {
  HWY_DYNAMIC_DISPATCH(generate)(source, to);
}
void unpack(TileView from, double* to) { HWY_DYNAMIC_DISPATCH(unpack)(from, to); }
void pack_floats(const double* from, TileView to) { HWY_DYNAMIC_DISPATCH(pack_floats)(from, to); }
TileStats pack_halves(const double* from, TileView inverse, TileView to) {
  return HWY_DYNAMIC_DISPATCH(pack_halves)(from, inverse, to);
}
void widen(LeadingHalves from, float* to) { HWY_DYNAMIC_DISPATCH(widen)(from, to); }

}  // namespace yoke::geo::detail::vectors
#endif
