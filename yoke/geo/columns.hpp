#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/io/sheet.hpp>

/// What the names of columns say.
namespace yoke::geo {

/// Which of a table's columns play which part. What is empty has not been chosen.
struct ColumnRoles {
  std::vector<std::string> coordinates;
  std::vector<std::string> covariates;
  std::string value;
  std::vector<std::string> secondary;  ///< Further variables.
  std::string time;
  std::vector<std::string> error_variances;  ///< None, or one for each variable.
  /// Covariates that are factors whatever they hold. They need not be listed among those too.
  std::vector<std::string> factors;

  /// All but `factors`.
  [[nodiscard]] std::vector<std::string> all() const;
  /// Takes the first for `value`, and the rest for `secondary`.
  void set_variables(const std::vector<std::string>& names);
  [[nodiscard]] std::vector<std::string> variables() const;
};

/// Adds the coordinates and the value if they are not chosen. Throws InputError, which lists the
/// columns, unless the header leaves no doubt about them.
ColumnRoles with_defaults(ColumnRoles chosen, const io::Sheet& sheet);

/// The model's columns, but for those that are `renamed`. Throws InputError unless there are as
/// many of each kind.
ColumnRoles columns_for(const Model& model, const ColumnRoles& renamed);

/// The position of a variable among those of `data`, by its name in any letter case; 0 if the name
/// is empty. Throws InputError, which lists them, if there is none.
std::size_t variable_named(const Observations& data, const std::string& name);

/// For a matrix whose columns are all coordinates or covariates: the positions of the coordinates.
/// They are the first `count`, or by default the first three. On the sphere they are the two that
/// are named as a longitude and a latitude, in that order, or else the first two. Throws
/// InputError if the default could put degrees beside another unit, or leave out x or y.
std::vector<std::size_t> coordinates_among(const std::vector<std::string>& names,
                                           std::optional<std::size_t> count,
                                           std::optional<Distance> chosen);

/// Throws InputError if the coordinates seem to be degrees and no distance is chosen, or if they do
/// not suit the one that is.
Distance distance_for(const std::vector<std::string>& coordinates, std::optional<Distance> chosen);

}  // namespace yoke::geo
