#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/algebra/triangular.hpp>
#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/covariance/lookup.hpp>
#include <yoke/geo/covariance/parameter_layout.hpp>

namespace yoke::geo::detail {
namespace {

const ParameterInfo variance_kind{"variance", "Of the field, without the nugget",
                                  Parameters().variance, 1e-300, 1e300};
const ParameterInfo range_kind{"range", "What distances are divided by, with no other factor",
                               Parameters().range, 1e-150, 1e150};
const ParameterInfo nugget_kind{"nugget", "The variance of each observation's own noise",
                                Parameters().nugget, 0, 1e300};
const ParameterInfo time_range_kind{"time_range", "What time lags are divided by", 1, 1e-150,
                                    1e150};
const ParameterInfo azimuth_kind{"azimuth", "Along which the range holds, in degrees from north", 0,
                                 -360, 360};
const ParameterInfo ratio_kind{"ratio", "The range across the azimuth, over that along it", 1, 1e-6,
                               1e6};
const ParameterInfo vertical_ratio_kind{
    "vertical_ratio", "The range along the third coordinate, over that along the azimuth", 1, 1e-12,
    1e12};
const ParameterInfo correlation_kind{"correlation", "Between the fields of two variables", 0, -1,
                                     1};
const ParameterInfo nugget_correlation_kind{
    "nugget_correlation", "Between the noises of two variables in one sample", 0, -1, 1};
const ParameterInfo lambda_kind{"box_cox_lambda",
                                "The Box-Cox transform's power; 0 is the logarithm", 1, 0, 2};

void require_valid(const CovarianceFamily& family, const Form& form, const Domain& domain,
                   std::size_t space_dimension) {
  const FamilyInfo& info = family.info();
  if (info.kind == FamilyKind::gneiting && !domain.has_time) {
    throw InputError("the gneiting covariance is one of space and time; name a column with --time");
  }
  if (space_dimension + (domain.has_time ? 1 : 0) <= info.max_dimension) return;
  const bool on_sphere = form.distance == Distance::great_circle;
  throw InputError(fmt::format(
      "the {} covariance is valid in at most {} dimensions, but {}{}; choose another, such as "
      "exponential or matern",
      info.name, info.max_dimension,
      on_sphere ? "chords of the sphere take 3" : fmt::format("there are {}", space_dimension),
      domain.has_time ? " and time is one more" : ""));
}

void require_valid(const Form& form, const Domain& domain) {
  if (domain.variables > table::max_variables) {
    throw InputError(fmt::format("a model has at most {} variables, not {}", table::max_variables,
                                 domain.variables));
  }
  if (form.anisotropy != Anisotropy::none && form.distance == Distance::great_circle) {
    throw InputError(
        "an anisotropic covariance is not valid on the sphere; project the coordinates, or give "
        "--distance euclidean for a small region");
  }
  if (form.anisotropy == Anisotropy::geometric && domain.coordinates < 2) {
    throw InputError("geometric anisotropy takes two or three coordinates");
  }
  if (!form.mean.empty() && form.mean.size() != domain.variables) {
    throw InputError(fmt::format("give a known mean for each variable: there are {}, not {}",
                                 domain.variables, form.mean.size()));
  }
  if (!std::ranges::all_of(form.mean, [](double mean) { return std::isfinite(mean); })) {
    throw InputError("a known mean must be finite");
  }
}

/// The flag that gives a model a parameter, for a message.
std::string_view way_to_have(std::string_view name) {
  if (name.starts_with(time_range_kind.name)) return "; name a column with --time";
  if (name.starts_with(lambda_kind.name)) return "; give --transform box-cox";
  if (name.starts_with("range_")) return "; for a range on each axis, give --anisotropy axes";
  return "";
}

void require_within_limits(const ParameterInfo& info, double value) {
  if (value >= info.least && value <= info.most) return;
  throw InputError(fmt::format("the {} is {}, but must be from {} to {}", info.name, value,
                               info.least, info.most));
}

}  // namespace

double CoregionalisationLayout::at(std::span<const double> values, std::size_t i,
                                   std::size_t j) const {
  if (i == j) return values[variances[i]];
  const auto [low, high] = std::minmax(i, j);
  return values[correlations[high * (high - 1) / 2 + low]] * std::sqrt(values[variances[i]]) *
         std::sqrt(values[variances[j]]);
}

bool CoregionalisationLayout::is_valid(std::span<const double> values) const {
  constexpr double rounding = 1e-12;
  Triangular factor(variances.size());
  auto next = correlations.begin();
  for (std::size_t i = 0; i < factor.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) factor(i, j) = values[*next++];
    factor(i, i) = 1 + rounding;
  }
  return factor.factorise();
}

ParameterLayout::ParameterLayout(const Form& form, const Domain& on)
    : domain(on),
      space_dimension(form.distance == Distance::great_circle ? 3 : on.coordinates),
      covariance_name_(form.covariance.name()) {
  require_valid(form, domain);
  for (const CovarianceFamily* family : form.covariance.families()) {
    require_valid(*family, form, domain, space_dimension);
    add_structure(*family, form.anisotropy);
  }
  if (form.anisotropy == Anisotropy::geometric) {
    azimuth = add(azimuth_kind).front();
    ratio = add(ratio_kind).front();
    if (domain.coordinates == 3) vertical_ratio = add(vertical_ratio_kind).front();
  }
  const std::size_t variables = domain.variables;
  nuggets = {add(nugget_kind, variables),
             add(nugget_correlation_kind, variables * (variables - 1) / 2)};
  if (form.transform == Transform::box_cox) lambdas = add(lambda_kind, variables);
  if (variables > 1) name_variables();
}

void ParameterLayout::name_variables() {
  const auto name_each = [&](const Positions& positions) {
    for (std::size_t i = 0; i < positions.size(); ++i) infos_[positions[i]].variables = {i};
  };
  const auto name_matrix = [&](const CoregionalisationLayout& matrix) {
    name_each(matrix.variances);
    auto next = matrix.correlations.begin();
    for (std::size_t i = 0; i < domain.variables; ++i) {
      for (std::size_t j = 0; j < i; ++j) infos_[*next++].variables = {j, i};
    }
  };
  for (const StructureLayout& structure : structures) {
    name_matrix(structure.sills);
    if (structure.family->info().kind == FamilyKind::parsimonious) name_each(structure.shape);
  }
  name_matrix(nuggets);
  name_each(lambdas);
}

Positions ParameterLayout::add(const ParameterInfo& kind, std::size_t count) {
  Positions positions;
  while (positions.size() < count) {
    positions.push_back(infos_.size());
    infos_.emplace_back(kind).name = name_in_list(kind.name, counts_[kind.name]++);
  }
  return positions;
}

void ParameterLayout::add_structure(const CovarianceFamily& family, Anisotropy anisotropy) {
  const std::size_t variables = domain.variables;
  StructureLayout structure{
      .family = &family,
      .sills = {add(variance_kind, variables),
                add(correlation_kind, variables * (variables - 1) / 2)},
      .ranges = add(range_kind, anisotropy == Anisotropy::axes ? domain.coordinates : 1)};
  if (domain.has_time) structure.time_range = add(time_range_kind).front();
  const bool is_by_variable = family.info().kind == FamilyKind::parsimonious;
  for (const ShapeParameter& shape : family.info().shape) {
    const Positions more = add(shape.info, is_by_variable ? variables : 1);
    structure.shape.insert(structure.shape.end(), more.begin(), more.end());
  }
  structures.push_back(std::move(structure));
}

std::vector<ParameterInfo> ParameterLayout::all_kinds() {
  std::vector<ParameterInfo> kinds{variance_kind, range_kind};
  for (const CovarianceFamily* family : covariance_families()) {
    for (const ShapeParameter& shape : family->info().shape) {
      if (std::ranges::count(kinds, shape.info.name, &ParameterInfo::name) > 0) continue;
      kinds.push_back(shape.info);
    }
  }
  kinds.insert(kinds.end(),
               {nugget_kind, azimuth_kind, ratio_kind, vertical_ratio_kind, time_range_kind,
                correlation_kind, nugget_correlation_kind, lambda_kind});
  return kinds;
}

bool ParameterLayout::is_isotropic_field() const {
  return domain.variables == 1 && !domain.has_time && structures.size() == 1 && !azimuth &&
         structures.front().ranges.size() == 1;
}

std::vector<double> ParameterLayout::values_of(const Parameters& parameters) const {
  std::vector<double> values;
  values.reserve(size());
  for (const ParameterInfo& info : infos_) {
    values.push_back(parameters.find(info.name).value_or(info.default_value));
  }
  return values;
}

Parameters ParameterLayout::parameters_of(std::span<const double> values) const {
  Parameters parameters;
  for (std::size_t i = 0; i < size(); ++i) parameters.set(infos_[i].name, values[i]);
  return parameters;
}

NamedValues ParameterLayout::named(const Parameters& parameters) const {
  NamedValues list;
  for (const double value : values_of(parameters))
    list.emplace_back(infos_[list.size()].name, value);
  return list;
}

void ParameterLayout::require_parameter(std::string_view name) const {
  std::vector<std::string_view> names;
  names.reserve(size());
  for (const ParameterInfo& info : infos_) names.push_back(info.name);
  if (std::ranges::count(names, name) > 0) return;
  throw InputError(fmt::format("the {} covariance has no '{}'; its parameters are {}{}",
                               covariance_name_, name, fmt::join(names, ", "), way_to_have(name)));
}

void ParameterLayout::check(const SomeParameters& given) const {
  for (const auto& [name, value] : given.named()) require_parameter(name);
  for (const auto& [name, value] : given.others) {
    if (field_named(name) == nullptr) continue;
    throw InputError(fmt::format("give the {} in the member of that name, not in others", name));
  }
  for (const ParameterInfo& info : infos_) {
    if (const auto value = given.find(info.name)) require_within_limits(info, *value);
  }
}

void ParameterLayout::check(const Parameters& parameters) const {
  SomeParameters given{.others = parameters.others};
  for (const ParameterField& field : parameter_fields) {
    const double value = parameters.*field.value;
    if (value != Parameters().*field.value) given.*field.given = value;
  }
  check(given);
  if (has_valid_correlations(values_of(parameters))) return;
  throw InputError(
      "the correlations between the variables contradict each other: their matrix must be positive "
      "semi-definite");
}

Parameters ParameterLayout::complete(const SomeParameters& given) const {
  check(given);
  const Parameters parameters = parameters_of(values_of(overridden({}, given)));
  check(parameters);
  return parameters;
}

bool ParameterLayout::has_valid_correlations(std::span<const double> values) const {
  return nuggets.is_valid(values) && std::ranges::all_of(structures, [&](const auto& each) {
           return each.sills.is_valid(values);
         });
}

}  // namespace yoke::geo::detail
