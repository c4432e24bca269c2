#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include <yoke/geo/covariance/covariance_table.hpp>

namespace yoke::geo::detail {
namespace table {
namespace {

using Terms = std::array<double, terms>;

double start_of(std::size_t piece) {
  return std::bit_cast<double>((first_piece + static_cast<std::int64_t>(piece)) << argument_bits);
}

/// Chebyshev's nodes, on few enough bits that each is exactly some s in every piece.
Terms nodes() {
  Terms arguments;
  for (int i = 0; i < terms; ++i) {
    arguments[i] = std::round(512 * std::cos(std::numbers::pi * (i + 0.5) / terms)) / 1024;
  }
  return arguments;
}

/// The polynomials through the values at `arguments`, lowest power first (Björck and Pereyra). Each
/// vector has an entry for each polynomial, so the compiler can take several at once.
void interpolate(const Terms& arguments, std::array<std::vector<double>, terms>& values) {
  const std::size_t count = values.front().size();
  for (int order = 1; order < terms; ++order) {
    for (int i = terms - 1; i >= order; --i) {
      const double rate = 1 / (arguments[i] - arguments[i - order]);
      for (std::size_t k = 0; k < count; ++k)
        values[i][k] = (values[i][k] - values[i - 1][k]) * rate;
    }
  }
  for (int order = terms - 2; order >= 0; --order) {
    for (int i = order; i < terms - 1; ++i) {
      const double argument = arguments[order];
      for (std::size_t k = 0; k < count; ++k) values[i][k] -= argument * values[i + 1][k];
    }
  }
}

/// `terms` coefficients for each piece, the highest power first.
std::vector<double> fit_pieces(const CovarianceFamily& family, ShapeValues shape) {
  const CovarianceFamily::Sampler sample = family.sampler(shape, start_of(0));
  constexpr std::size_t octave = std::size_t{1} << piece_bits;
  const std::vector<double> at_starts = sample(start_of(0), end_exponent - least_exponent);
  const auto octaves = std::ranges::count_if(at_starts, [](double value) { return value > 1e-18; });

  const Terms arguments = nodes();
  std::vector<double> coefficients((octaves * octave + 1) * terms);
  for (std::size_t piece = 0; piece < octave; ++piece) {
    const double width = start_of(piece + 1) - start_of(piece);
    std::array<std::vector<double>, terms> by_node;
    for (int i = 0; i < terms; ++i) {
      by_node[i] = sample(start_of(piece) + width * (arguments[i] + 0.5), octaves);
    }
    interpolate(arguments, by_node);
    for (std::ptrdiff_t k = 0; k < octaves; ++k) {
      for (int i = 0; i < terms; ++i)
        coefficients[(k * octave + piece + 1) * terms - 1 - i] = by_node[i][k];
    }
  }
  return coefficients;
}

}  // namespace
}  // namespace table

namespace {

/// The symmetric form changes smoothly with the ellipse, also where that is a circle.
table::Metric metric_of(const ParameterLayout& layout, const StructureLayout& structure,
                        std::span<const double> values) {
  const auto inverse_range = [&](std::size_t axis) {
    return 1 / values[structure.ranges[axis < structure.ranges.size() ? axis : 0]];
  };
  table::Metric metric{inverse_range(0), 0, inverse_range(1), inverse_range(2),
                       structure.time_range ? 1 / values[*structure.time_range] : 0};
  if (!layout.azimuth) return metric;
  const double angle = values[*layout.azimuth] * std::numbers::pi / 180;
  const double east = std::sin(angle);
  const double north = std::cos(angle);
  const double along = inverse_range(0);
  const double across = along / values[*layout.ratio];
  metric.xx = along * east * east + across * north * north;
  metric.xy = (along - across) * east * north;
  metric.yy = along * north * north + across * east * east;
  if (layout.vertical_ratio) metric.z /= values[*layout.vertical_ratio];
  return metric;
}

/// The most correlation that Matérn fields of two smoothnesses can have in the parsimonious model
/// (Gneiting, Kleiber and Schlather, "Matérn cross-covariance functions for multivariate random
/// fields", JASA 105, 2010).
double largest_correlation(double a, double b, std::size_t dimension) {
  const auto log_ratio = [half = static_cast<double>(dimension) / 2](double smoothness) {
    return std::lgamma(smoothness + half) - std::lgamma(smoothness);
  };
  return std::exp((log_ratio(a) + log_ratio(b)) / 2 - log_ratio((a + b) / 2));
}

}  // namespace

void CovarianceTable::change(const Parameters& parameters) {
  layout_.check(parameters);
  std::vector<double> values = layout_.values_of(parameters);
  double unit = layout_.nuggets.at(values, 0, 0);
  for (const StructureLayout& each : layout_.structures) unit += each.sills.at(values, 0, 0);
  fill(std::move(values), unit);
}

void CovarianceTable::fill(std::vector<double> values, double unit) {
  values_ = std::move(values);
  unit_ = unit;
  const std::size_t variables = layout_.domain.variables;
  lookup_ = {.structure_count = static_cast<int>(layout_.structures.size()),
             .variables = static_cast<int>(variables),
             .inverse_unit = 1 / unit};
  const PiecesList earlier = std::exchange(pieces_, {});
  for (int i = 0; i < lookup_.structure_count; ++i) {
    fill(layout_.structures[i], lookup_.structures[i], earlier);
  }
  for (std::size_t i = 0; i < variables; ++i) {
    for (std::size_t j = 0; j < variables; ++j) {
      lookup_.nuggets[i * table::max_variables + j] = layout_.nuggets.at(values_, i, j) / unit;
    }
    double whole = layout_.nuggets.at(values_, i, i);
    for (const StructureLayout& each : layout_.structures) whole += each.sills.at(values_, i, i);
    lookup_.diagonal[i] = whole / unit;
  }
  if (pieces_ == earlier) return;
  std::vector<double> all;
  for (const auto& each : pieces_)
    all.insert(all.end(), each->coefficients.begin(), each->coefficients.end());
  coefficients_ = std::make_shared<const std::vector<double>>(std::move(all));
}

void CovarianceTable::fill(const StructureLayout& from, table::Structure& to,
                           const PiecesList& earlier) {
  const CovarianceFamily& family = *from.family;
  const FamilyKind kind = family.info().kind;
  std::vector<double> shape = values_at(from.shape, values_);
  to.metric = metric_of(layout_, from, values_);
  to.is_gneiting = kind == FamilyKind::gneiting;
  if (to.is_gneiting) {
    // The Cauchy correlation is 1 + u^power, to the power of -decay / power.
    const double power = shape[1];
    const double half_dimension = static_cast<double>(layout_.space_dimension) / 2;
    to.damping = curve_of(cauchy_family(), {power, power * half_dimension}, earlier);
    to.stretch = curve_of(cauchy_family(), {power, power * shape[2]}, earlier);
    shape.resize(1);
  }
  const std::size_t dimension = layout_.space_dimension + (layout_.domain.has_time ? 1 : 0);
  for (std::size_t i = 0; i < layout_.domain.variables; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double weight = from.sills.at(values_, i, j) / unit_;
      table::Curve curve = to.curves[0];
      if (kind == FamilyKind::parsimonious) {
        curve = curve_of(family, {(shape[i] + shape[j]) / 2}, earlier);
        if (i != j) weight *= largest_correlation(shape[i], shape[j], dimension);
      } else if (i == 0) {
        curve = curve_of(family, shape, earlier);
      }
      for (const std::size_t pair : {i * table::max_variables + j, j * table::max_variables + i}) {
        to.weights[pair] = weight;
        to.curves[pair] = curve;
      }
    }
  }
}

/// Every table of one layout asks for its curves in the same order.
table::Curve CovarianceTable::curve_of(const CovarianceFamily& family, std::vector<double> shape,
                                       const PiecesList& earlier) {
  std::int64_t offset = 0;
  for (const auto& before : pieces_) offset += std::ssize(before->coefficients) / table::terms;
  const std::size_t number = pieces_.size();
  if (number < earlier.size() && earlier[number]->shape == shape) {
    pieces_.push_back(earlier[number]);
  } else {
    std::vector<double> coefficients = table::fit_pieces(family, shape);
    pieces_.push_back(std::make_shared<Pieces>(Pieces{std::move(shape), std::move(coefficients)}));
  }
  const Pieces& pieces = *pieces_.back();
  const SeriesAtZero series = family.series_at_zero(pieces.shape);
  return {.offset = offset,
          .last_piece = std::ssize(pieces.coefficients) / table::terms - 1,
          .exponent = series.exponent,
          .cusp = series.coefficient,
          .bend = series.second_coefficient};
}

double CovarianceTable::field_variance_of(std::size_t variable) const {
  double sum = 0;
  for (const StructureLayout& each : layout_.structures) {
    sum += each.sills.at(values_, variable, variable);
  }
  return sum / unit_;
}

table::Metric main_metric_of(const ParameterLayout& layout, std::span<const double> values) {
  if (layout.structures.size() == 1) return metric_of(layout, layout.structures.front(), values);
  table::Metric sum{};
  for (const StructureLayout& structure : layout.structures) {
    const table::Metric own = metric_of(layout, structure, values);
    const double weight = structure.sills.at(values, 0, 0) /
                          values[layout.structures.front().sills.variances.front()];
    for (const auto entry : table::metric_entries) sum.*entry += weight * own.*entry;
  }
  return sum;
}

}  // namespace yoke::geo::detail
