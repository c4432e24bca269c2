#include <algorithm>

#include <fmt/format.h>

#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/parameters.hpp>

namespace yoke::geo {
namespace {

std::optional<double> find_among(const NamedValues& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &NamedValues::value_type::first);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

void set_among(NamedValues& values, std::string_view name, double value) {
  const auto found = std::ranges::find(values, name, &NamedValues::value_type::first);
  if (found == values.end()) {
    values.emplace_back(name, value);
  } else {
    found->second = value;
  }
}

}  // namespace

std::string name_in_list(std::string_view kind, std::size_t position) {
  return position == 0 ? std::string(kind) : fmt::format("{}_{}", kind, position + 1);
}

std::optional<double> Parameters::find(std::string_view name) const {
  if (const auto* field = detail::field_named(name)) return this->*field->value;
  return find_among(others, name);
}

void Parameters::set(std::string_view name, double value) {
  const auto* field = detail::field_named(name);
  if (field == nullptr) return set_among(others, name, value);
  this->*field->value = value;
}

std::optional<double> SomeParameters::find(std::string_view name) const {
  if (const auto* field = detail::field_named(name)) return this->*field->given;
  return find_among(others, name);
}

void SomeParameters::set(std::string_view name, double value) {
  const auto* field = detail::field_named(name);
  if (field == nullptr) return set_among(others, name, value);
  this->*field->given = value;
}

NamedValues SomeParameters::named() const {
  NamedValues values;
  for (const detail::ParameterField& field : detail::parameter_fields) {
    if (const auto value = this->*field.given) values.emplace_back(field.name, *value);
  }
  values.insert(values.end(), others.begin(), others.end());
  return values;
}

}  // namespace yoke::geo
