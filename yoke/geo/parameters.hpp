#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace yoke::geo {

using NamedValues = std::vector<std::pair<std::string, double>>;

/// One parameter of a model.
struct ParameterInfo {
  std::string name;  ///< As files, flags and Python's keywords have it.
  std::string_view description;
  double default_value = 0;
  /// The limits of a value that is given. A fit searches within narrower bounds.
  double least = 0;
  double most = 0;
  /// In a model of several variables, the one or two that it belongs to, counted from 0.
  std::vector<std::size_t> variables;
};

/// The name of one of several parameters of a kind, counted from 0: "range", "range_2" and so on.
std::string name_in_list(std::string_view kind, std::size_t position);

/// The parameters of a covariance. At distance d the covariance is `variance` times the family's
/// correlation of d / `range`, and an observation's own variance has the `nugget` added.
///
/// `Parameterisation` lists those that a model has. One that it lacks must keep its default.
struct Parameters {
  double variance = 1;
  double range = 0.1;
  double smoothness = 0.5;
  double nugget = 0;
  NamedValues others;  ///< Those of a model's parameters that have no member above.

  [[nodiscard]] std::optional<double> find(std::string_view name) const;
  /// Sets the member of this name, or else an entry of `others`.
  void set(std::string_view name, double value);

  bool operator==(const Parameters&) const = default;
};

/// A number for some of the parameters.
struct SomeParameters {
  std::optional<double> variance;
  std::optional<double> range;
  std::optional<double> smoothness;
  std::optional<double> nugget;
  NamedValues others;

  [[nodiscard]] std::optional<double> find(std::string_view name) const;
  /// Sets the member of this name, or else an entry of `others`.
  void set(std::string_view name, double value);
  /// Those that have a number.
  [[nodiscard]] NamedValues named() const;

  bool operator==(const SomeParameters&) const = default;
};

}  // namespace yoke::geo
