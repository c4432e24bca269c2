#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <yoke/geo/covariance/lookup.hpp>
#include <yoke/geo/covariance/parameter_layout.hpp>
#include <yoke/geo/covariance/tangent.hpp>

namespace yoke::geo::detail {

/// The metric in which to find neighbours. That of a nested model is the sum of its structures',
/// each weighted by its variance, as the slopes of their variograms add up.
table::Metric main_metric_of(const ParameterLayout& layout, std::span<const double> values);

/// A covariance model at some values of its parameters, as a lookup and its coefficients. Its unit
/// is the first variable's variance with its nugget.
class CovarianceTable {
 public:
  /// Throws InputError for parameters that make no covariance.
  CovarianceTable(const ParameterLayout& layout, const Parameters& parameters) : layout_(layout) {
    change(parameters);
  }
  /// As making a new one, but quicker if the shape parameters are the same.
  void change(const Parameters& parameters);

  /// In the same unit, at values that may be a little outside their limits.
  [[nodiscard]] CovarianceTable unchecked_at(std::vector<double> values) const {
    CovarianceTable other = *this;
    other.fill(std::move(values), unit_);
    return other;
  }

  [[nodiscard]] const ParameterLayout& layout() const { return layout_; }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] const table::Lookup& lookup() const { return lookup_; }
  [[nodiscard]] const std::vector<double>& coefficients() const { return *coefficients_; }

  // These are in the table's unit.

  /// Of two different observations.
  [[nodiscard]] double between(const table::Site& a, const table::Site& b) const {
    return table::covariance(table::gap_between(a, b), coefficients_->data(), lookup_);
  }
  [[nodiscard]] double variance_of(const table::Site& site) const {
    return table::variance_of(site, lookup_);
  }
  [[nodiscard]] double nugget_of(std::size_t variable) const {
    return lookup_.nuggets[variable * (table::max_variables + 1)];
  }
  [[nodiscard]] double field_variance_of(std::size_t variable) const;

  [[nodiscard]] table::Metric main_metric() const { return main_metric_of(layout_, values_); }

  /// The values of the parameters at some step along a curve through this table's.
  struct Direction {
    std::function<std::vector<double>(double step)> values_at;
    double step = 0;
    bool is_one_sided = false;  ///< Whether to take two steps ahead, and none back.
  };
  /// The tangents, and the coefficients with all their derivatives after them.
  struct Derivatives {
    std::vector<table::Tangent> tangents;
    std::vector<double> coefficients;
  };
  [[nodiscard]] Derivatives along(std::span<const Direction> directions) const;

 private:
  /// The pieces of one correlation function.
  struct Pieces {
    std::vector<double> shape;
    std::vector<double> coefficients;
  };
  using PiecesList = std::vector<std::shared_ptr<const Pieces>>;

  void fill(std::vector<double> values, double unit);
  void fill(const StructureLayout& from, table::Structure& to, const PiecesList& earlier);
  table::Curve curve_of(const CovarianceFamily& family, std::vector<double> shape,
                        const PiecesList& earlier);
  table::Tangent tangent_along(const Direction& direction, std::vector<double>& coefficients) const;

  ParameterLayout layout_;
  std::vector<double> values_;
  double unit_ = 1;
  table::Lookup lookup_{};
  // Copies of a table share these.
  PiecesList pieces_;
  std::shared_ptr<const std::vector<double>> coefficients_;
};

}  // namespace yoke::geo::detail
