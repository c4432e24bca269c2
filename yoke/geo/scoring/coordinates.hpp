#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/fit/bobyqa.hpp>
#include <yoke/geo/scoring/scales.hpp>

namespace yoke::geo::detail::fitting {

/// A coordinate for each parameter that is fitted, in which a step of 1 is a large one and any
/// point of a box is a valid model.
///
/// Variances have logarithms, and so have ranges, as lengths that mean the same for every shape. A
/// single nugget has an inverse hyperbolic sine, which goes down to exactly 0. Correlations have
/// the partial correlations of a vine. An azimuth and a ratio together have the point -log(ratio)
/// (cos 2A, sin 2A), which passes smoothly through isotropy.
class SearchCoordinates {
 public:
  SearchCoordinates(const ParameterLayout& layout, const SomeParameters& fixed, DataScales scales);

  [[nodiscard]] std::size_t size() const { return positions_.size(); }
  [[nodiscard]] const SearchBox& box() const { return box_; }
  [[nodiscard]] const ParameterLayout& layout() const { return layout_; }
  [[nodiscard]] const DataScales& scales() const { return scales_; }
  /// Of the parameter that a coordinate stands for, in the layout.
  [[nodiscard]] std::size_t position_of(std::size_t coordinate) const {
    return positions_[coordinate];
  }

  [[nodiscard]] bool is_range(std::size_t coordinate) const {
    return roles_[coordinate].kind == Kind::range;
  }
  [[nodiscard]] bool is_shape(std::size_t coordinate) const {
    return roles_[coordinate].kind == Kind::shape;
  }

  /// Of all the parameters. The point may be a little outside the box.
  [[nodiscard]] std::vector<double> values_at(const Vector& point) const;

  /// A rough model, in terms that do not depend on the units.
  struct Guess {
    /// 0 for the data's spacing, and 1 for their extent.
    double length = 0.5;
    double duration = 0.5;
    double nesting = 1;  ///< Each structure's ranges over those of the one before.
    double azimuth = 0;  ///< In radians, if it is fitted and the ratio is held.
  };
  [[nodiscard]] Vector point_for(const Guess& guess) const;
  /// With longer and shorter ranges for each structure whose likelihood has many maxima.
  [[nodiscard]] std::vector<Vector> hops_from(const Vector& point) const;
  /// With shorter ranges and more noise.
  [[nodiscard]] Vector further_from_singular(Vector point) const;
  [[nodiscard]] bool has_lone_azimuth() const {
    return is_free(layout_.azimuth) && !is_free(layout_.ratio);
  }

  /// Keeps a nugget that is fitted large enough for any matrix. False if it is so already.
  bool make_safe();
  [[nodiscard]] bool is_safe() const { return is_safe_; }

  [[nodiscard]] bool is_at_bound(const Vector& point, std::size_t coordinate) const {
    return point[coordinate] <= box_.lower[coordinate] ||
           point[coordinate] >= box_.upper[coordinate];
  }
  /// An azimuth has no bound. Where its coordinate has one, it is the ratio's.
  [[nodiscard]] std::size_t position_at_bound(std::size_t coordinate) const {
    return positions_[coordinate] == layout_.azimuth ? *layout_.ratio : positions_[coordinate];
  }
  /// For a coordinate that is at a bound. None if that is an estimate like any other.
  [[nodiscard]] std::optional<std::string> warning_at_bound(const Vector& point,
                                                            std::size_t coordinate) const;

 private:
  enum class Kind : std::uint8_t {
    variance,
    nugget,
    range,
    ratio,
    shape,
    correlation,
    angle,
    plain
  };

  struct Role {
    Kind kind = Kind::plain;
    std::size_t structure = 0;
    std::size_t index = 0;          ///< The variable, or the family's shape parameter.
    std::optional<AxisScale> axis;  ///< Of a range.
    bool is_time = false;
  };

  void add(std::optional<std::size_t> position, Bounds bounds, const Role& role);
  void add(const CoregionalisationLayout& matrix, Kind kind, Bounds bounds, std::size_t structure);
  void add_structure(std::size_t number);
  [[nodiscard]] bool is_free(std::optional<std::size_t> position) const {
    return position && !fixed_[*position];
  }
  void complete_correlations(const CoregionalisationLayout& matrix,
                             std::vector<double>& values) const;
  void suit_held_correlations(const CoregionalisationLayout& matrix, Vector& point) const;
  void complete_ellipse(std::vector<double>& values) const;

  ParameterLayout layout_;
  DataScales scales_;
  std::vector<std::optional<double>> fixed_;
  Positions positions_;
  std::vector<Role> roles_;
  SearchBox box_;
  bool is_safe_;
};

}  // namespace yoke::geo::detail::fitting
