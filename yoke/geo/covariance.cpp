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
  static_assert(std::tuple_size_v<decltype(indices_)> == detail::table::max_structures);
  count_ = 0;
  for (std::size_t begin = 0, end = 0; begin <= name.size(); begin = end + 1) {
    end = std::min(name.find('+', begin), name.size());
    const auto found = std::ranges::find(names, name.substr(begin, end - begin));
    if (found == names.end()) {
      throw InputError(fmt::format(
          "the covariance must be one of {}, or a sum such as spherical+exponential, not '{}'",
          fmt::join(names, ", "), name));
    }
    if (count_++ < indices_.size()) indices_[count_ - 1] = found - names.begin();
  }
  if (count_ <= indices_.size()) return;
  throw InputError(fmt::format("a nested covariance has at most {} structures, but '{}' has {}",
                               indices_.size(), name, count_));
}

std::vector<Covariance> Covariance::all() {
  std::vector<Covariance> covariances(detail::covariance_families().size());
  for (std::size_t i = 0; i < covariances.size(); ++i) covariances[i].indices_ = {i};
  return covariances;
}

std::vector<const detail::CovarianceFamily*> Covariance::families() const {
  std::vector<const detail::CovarianceFamily*> list;
  list.reserve(count_);
  for (std::size_t i = 0; i < count_; ++i)
    list.push_back(detail::covariance_families()[indices_[i]]);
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
