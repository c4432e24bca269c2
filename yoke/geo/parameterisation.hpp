#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/parameters.hpp>

namespace yoke::geo {

namespace detail {
class ParameterLayout;
}

/// What a covariance is a function of.
struct Domain {
  std::size_t coordinates = 2;
  bool has_time = false;
  std::size_t variables = 1;
};

Domain domain_of(const Places& places);
Domain domain_of(const Observations& data);
Domain domain_of(const Model& model);

/// The parameters that a model of one form has on one domain. Where it has several of a kind, they
/// are named as `name_in_list` does: by structure first, and then by axis, variable or pair of
/// variables. The pairs are in the order 1-2, 1-3, 2-3, 1-4, 2-4, 3-4.
///
/// ```cpp
/// const geo::Parameterisation nested({.covariance = "spherical+exponential"});
/// const geo::Parameters values = nested.complete({.others = {{"range_2", 0.01}}});
/// ```
class Parameterisation {
 public:
  /// Throws InputError if the form makes no valid model on this domain.
  explicit Parameterisation(const Form& form, const Domain& domain = {});

  /// The first of each kind of parameter that any model has.
  static std::vector<ParameterInfo> all_kinds();

  [[nodiscard]] const std::vector<ParameterInfo>& list() const;
  /// The values of those parameters, in the same order.
  [[nodiscard]] NamedValues named(const Parameters& values) const;
  /// Fills in the defaults for the parameters that are not given. Throws as `check` does.
  [[nodiscard]] Parameters complete(const SomeParameters& given) const;
  /// Throws InputError, which names the parameter, if one is outside its limits or does not belong
  /// to this model.
  void check(const Parameters& values) const;

 private:
  std::shared_ptr<const detail::ParameterLayout> layout_;
};

/// All of a model's parameters.
NamedValues named_parameters(const Model& model);

/// Such as "Cd and Zn", for a parameter of some of a model's variables. Otherwise it is empty.
std::string variables_of(const Model& model, std::string_view parameter);

/// `chosen`, unless that is none and `given` has an azimuth or a ratio, which make it geometric.
Anisotropy anisotropy_for(Anisotropy chosen, const SomeParameters& given);

}  // namespace yoke::geo
