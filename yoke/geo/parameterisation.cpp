#include <algorithm>

#include <yoke/geo/covariance/parameter_layout.hpp>
#include <yoke/geo/parameterisation.hpp>

namespace yoke::geo {

Domain domain_of(const Places& places) { return {places.coordinates.size(), places.has_time()}; }

Domain domain_of(const Observations& data) {
  return {data.places.coordinates.size(), data.places.has_time(), data.variables()};
}

Domain domain_of(const Model& model) {
  return {model.coordinates.size(), !model.time.empty(), 1 + model.secondary.size()};
}

Parameterisation::Parameterisation(const Form& form, const Domain& domain)
    : layout_(std::make_shared<detail::ParameterLayout>(form, domain)) {}

std::vector<ParameterInfo> Parameterisation::all_kinds() {
  return detail::ParameterLayout::all_kinds();
}

const std::vector<ParameterInfo>& Parameterisation::list() const { return layout_->infos(); }

NamedValues Parameterisation::named(const Parameters& values) const {
  return layout_->named(values);
}

Parameters Parameterisation::complete(const SomeParameters& given) const {
  return layout_->complete(given);
}

void Parameterisation::check(const Parameters& values) const { layout_->check(values); }

NamedValues named_parameters(const Model& model) {
  return Parameterisation(model.form, domain_of(model)).named(model.parameters);
}

std::string variables_of(const Model& model, std::string_view parameter) {
  if (model.secondary.empty()) return "";
  const Parameterisation parameterisation(model.form, domain_of(model));
  std::string names;
  for (const ParameterInfo& info : parameterisation.list()) {
    if (info.name != parameter) continue;
    for (const std::size_t i : info.variables) {
      names.append(names.empty() ? "" : " and ")
          .append(i == 0 ? model.value : model.secondary[i - 1]);
    }
  }
  return names;
}

Anisotropy anisotropy_for(Anisotropy chosen, const SomeParameters& given) {
  const bool is_implied =
      given.find("azimuth") || given.find("ratio") || given.find("vertical_ratio");
  return chosen == Anisotropy::none && is_implied ? Anisotropy::geometric : chosen;
}

}  // namespace yoke::geo
