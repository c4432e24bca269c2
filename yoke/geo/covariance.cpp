#include <algorithm>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/covariance.hpp>
#include <yoke/geo/covariance/family.hpp>
#include <yoke/geo/covariance/lookup.hpp>

namespace yoke::geo {
namespace {

std::string joined(const Covariance& covariance, std::string_view detail::FamilyInfo::* field,
                   std::string_view separator) {
  std::vector<std::string_view> parts;
  for (const detail::CovarianceFamily* family : covariance.families()) {
    parts.push_back(family->info().*field);
  }
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace

Covariance::Covariance(std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto* family : detail::covariance_families()) names.push_back(family->info().name);
  indices_.clear();
  for (std::size_t begin = 0, end = 0; begin <= name.size(); begin = end + 1) {
    end = std::min(name.find('+', begin), name.size());
    const auto found = std::ranges::find(names, name.substr(begin, end - begin));
    if (found == names.end()) {
      throw InputError(fmt::format(
          "the covariance must be one of {}, or a sum such as spherical+exponential, not '{}'",
          fmt::join(names, ", "), name));
    }
    indices_.push_back(found - names.begin());
  }
  if (indices_.size() <= detail::table::max_structures) return;
  throw InputError(fmt::format("a nested covariance has at most {} structures, but '{}' has {}",
                               detail::table::max_structures, name, indices_.size()));
}

std::vector<Covariance> Covariance::all() {
  std::vector<Covariance> covariances(detail::covariance_families().size());
  for (std::size_t i = 0; i < covariances.size(); ++i) covariances[i].indices_ = {i};
  return covariances;
}

std::vector<const detail::CovarianceFamily*> Covariance::families() const {
  std::vector<const detail::CovarianceFamily*> list;
  list.reserve(indices_.size());
  for (const std::size_t index : indices_) list.push_back(detail::covariance_families()[index]);
  return list;
}

std::string Covariance::name() const { return joined(*this, &detail::FamilyInfo::name, "+"); }

std::string Covariance::title() const {
  return joined(*this, &detail::FamilyInfo::title, " plus ");
}

std::string Covariance::formula() const {
  return joined(*this, &detail::FamilyInfo::formula, "; ");
}

}  // namespace yoke::geo
