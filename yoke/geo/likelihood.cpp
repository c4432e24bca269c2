#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/kriging/regression.hpp>
#include <yoke/geo/likelihood.hpp>

namespace yoke::geo {
namespace {

using Sets = std::vector<std::vector<std::size_t>>;

Execution with_own_sets(Execution execution, const Sets& sets) {
  if (sets.empty()) return execution;
  execution.neighbors =
      std::max<std::size_t>(std::ranges::max(sets, {}, &Sets::value_type::size).size(), 1);
  return execution;
}

Sets sets_by_site(const Sets& by_row, const detail::Sites& sites) {
  if (!sites.variables.empty() || by_row.size() != sites.size()) {
    throw InputError("conditioning sets take one variable, and a set for each row");
  }
  std::vector<std::size_t> site_of(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) site_of[sites.rows[site]] = site;
  Sets sets(sites.size());
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    std::vector<std::size_t>& set = sets[site_of[row]];
    for (const std::size_t other : by_row[row]) {
      if (other >= row || std::ranges::count(set, site_of[other]) > 0) {
        throw InputError(
            fmt::format("the conditioning set of row {} has row {}, which does not come before it "
                        "or is there twice",
                        row, other));
      }
      set.push_back(site_of[other]);
    }
  }
  return sets;
}

/// Along one parameter, and away from a limit that is near.
detail::CovarianceTable::Direction direction_of(std::size_t i, const std::vector<double>& values,
                                                const ParameterInfo& info) {
  const double size = info.least > 0 ? values[i] : std::max(std::abs(values[i]), 0.01);
  const double step = 1e-5 * size;
  const bool is_at_top = values[i] + step > info.most;
  return {[=](double length) {
            std::vector<double> moved = values;
            moved[i] += length;
            return moved;
          },
          is_at_top ? -step : step, is_at_top || values[i] - step < info.least};
}

}  // namespace

class LikelihoodFunction::State : public detail::Regression {
 public:
  using Regression::Regression;
};

LikelihoodFunction::LikelihoodFunction(const Observations& data, const Device& device,
                                       const LikelihoodOptions& options)
    : state_(std::make_unique<State>(data, options.form, 0,
                                     with_own_sets(options.execution, options.conditioning_sets),
                                     device)) {
  if (options.conditioning_sets.empty()) return;
  state_->vecchia()->set_conditioning_sets(
      sets_by_site(options.conditioning_sets, state_->sites()));
}
LikelihoodFunction::LikelihoodFunction(LikelihoodFunction&&) noexcept = default;
LikelihoodFunction& LikelihoodFunction::operator=(LikelihoodFunction&&) noexcept = default;
LikelihoodFunction::~LikelihoodFunction() = default;

Likelihood LikelihoodFunction::operator()(const Parameters& parameters) {
  return state_->likelihood(parameters);
}

LikelihoodDerivatives LikelihoodFunction::derivatives(const Parameters& parameters) {
  const detail::ParameterLayout& layout = state_->layout();
  const std::vector<double> values = layout.values_of(parameters);
  std::vector<detail::CovarianceTable::Direction> directions;
  for (const ParameterInfo& info : layout.infos()) {
    directions.push_back(direction_of(directions.size(), values, info));
  }
  return state_->derivatives(parameters, directions);
}

}  // namespace yoke::geo
