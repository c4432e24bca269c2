#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include <yoke/geo/parameters.hpp>

namespace yoke::geo::detail {

/// A parameter that has a member of its own in Parameters and SomeParameters.
struct ParameterField {
  std::string_view name;
  double Parameters::* value;
  std::optional<double> SomeParameters::* given;
};

inline constexpr std::array<ParameterField, 4> parameter_fields{{
    {"variance", &Parameters::variance, &SomeParameters::variance},
    {"range", &Parameters::range, &SomeParameters::range},
    {"smoothness", &Parameters::smoothness, &SomeParameters::smoothness},
    {"nugget", &Parameters::nugget, &SomeParameters::nugget},
}};

/// Null if the parameter has no member.
inline const ParameterField* field_named(std::string_view name) {
  const auto* const found = std::ranges::find(parameter_fields, name, &ParameterField::name);
  return found == parameter_fields.end() ? nullptr : found;
}

/// `parameters`, with those that are given in their place.
inline Parameters overridden(Parameters parameters, const SomeParameters& some) {
  for (const auto& [name, value] : some.named()) parameters.set(name, value);
  return parameters;
}

/// Whether two sets of one family's parameters are the same but for rounding.
inline bool alike(const Parameters& a, const Parameters& b) {
  const auto agree_on = [&](std::string_view name) {
    const double value = *a.find(name);
    return std::abs(value - b.find(name).value_or(NAN)) <= 1e-12 * std::abs(value);
  };
  return std::ranges::all_of(parameter_fields, agree_on, &ParameterField::name) &&
         std::ranges::all_of(a.others, agree_on, &NamedValues::value_type::first);
}

}  // namespace yoke::geo::detail
