#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <yoke/geo/columns.hpp>
#include <yoke/geo/kriging/kriger.hpp>
#include <yoke/geo/kriging/method.hpp>

namespace yoke::geo::detail {
namespace {

PredictOptions checked(PredictOptions options, const Observations& data, const Model& model) {
  // A model that was made in a program may name no columns.
  const Domain fitted = model.coordinates.empty() ? domain_of(data) : domain_of(model);
  if (fitted.has_time != data.places.has_time() || fitted.variables != data.variables()) {
    throw InputError(fmt::format(
        "the model has {} variable{} and {} time, but the data have {} and {}", fitted.variables,
        fitted.variables == 1 ? "" : "s", fitted.has_time ? "a" : "no", data.variables(),
        data.places.has_time() ? "a time" : "none"));
  }
  if (!model.error_variances.empty() && data.error_variances.empty()) {
    throw InputError(fmt::format("the model has the error variances '{}', but the data have none",
                                 model.error_variances.front()));
  }
  if (options.variable >= data.variables()) {
    throw InputError(fmt::format("there is no variable {}, as the data have {}, counted from 0",
                                 options.variable, data.variables()));
  }
  check_shape(data.places, model.form.distance);
  ParameterLayout(model.form, domain_of(data)).check(model.parameters);
  if (const auto names = names_of(data.places.coordinates); names != model.coordinates) {
    distance_for(names, model.form.distance);
  }
  options.execution = execution_following(model, options.execution);
  return options;
}

std::array<double, 4> axes_of(const table::Site& site) { return {site.x, site.y, site.z, site.t}; }

std::array<Bounds, 4> surroundings_of(const Sites& sites) {
  std::array<Bounds, 4> box;
  box.fill({INFINITY, -INFINITY});
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const std::array<double, 4> place = axes_of(sites[i]);
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      box[axis] = {std::min(box[axis].least, place[axis]), std::max(box[axis].most, place[axis])};
    }
  }
  for (Bounds& side : box) side = {2 * side.least - side.most, 2 * side.most - side.least};
  return box;
}

bool lies_within(const std::array<Bounds, 4>& box, const table::Site& site) {
  return std::ranges::equal(box, axes_of(site), [](Bounds side, double at) {
    return side.least <= at && at <= side.most;
  });
}

}  // namespace

std::optional<Observations> as_screened(const Observations& data, const Model& model) {
  if (data.is_screened || fingerprint(data) != model.fingerprint) return std::nullopt;
  Observations fitted = data;
  fitted.is_screened = true;
  return fitted;
}

Prediction unknown_prediction(std::size_t places) {
  const std::vector<double> unknown(places, std::numeric_limits<double>::quiet_NaN());
  return {unknown, unknown, unknown};
}

Kriger::Kriger(const Observations& data, const Model& model, std::size_t places,
               const PredictOptions& options, const Device& device)
    : screened_(as_screened(data, model)),
      data_(screened_ ? *screened_ : data),
      model_(model),
      options_(checked(options, data, model)),
      host_(device.host()),
      block_(options, model, data.places.coordinates.size()),
      regression_(data_, model.form, std::max<std::size_t>(places, 1), options_.execution, device),
      surroundings_(surroundings_of(regression_.sites())) {
  if (VecchiaSolver* const vecchia = regression_.vecchia();
      vecchia != nullptr && options.execution.neighbors == 0 && model.neighbors > 0) {
    vecchia->set_neighbors(model.neighbors);
  }
  const double share = static_cast<double>(places) / static_cast<double>(regression_.size());
  warn_if_slow(regression_.exact_seconds() * (1 + 3 * share), options_.execution);
}

Regression& Kriger::regression() {
  if (!trend_) trend_ = regression_.solve(model_.parameters).trend;
  return regression_;
}

std::optional<BoxCox> Kriger::transform() const {
  if (model_.form.transform == Transform::none) return std::nullopt;
  const ParameterLayout& layout = regression_.layout();
  if (layout.lambdas.empty()) return BoxCox{0};
  return BoxCox{layout.values_of(model_.parameters)[layout.lambdas[options_.variable]]};
}

std::optional<std::string> Kriger::warning_if_all_far() const {
  if (!has_kriged_ || has_come_near_) return std::nullopt;
  return fmt::format(
      "all the places are so far from the data that the predictions are only the trend; check the "
      "order and the units of their coordinates{}",
      data_.places.has_time() ? ", and their time" : "");
}

WantedPlaces Kriger::wanted(const Places& places) const {
  return wanted_places(places, data_, regression_.sites(), model_, options_, host_);
}

Prediction Kriger::krige(const WantedPlaces& wanted, std::vector<double>* trend_weights) {
  Prediction prediction = unknown_prediction(wanted.places.size());
  prediction.is_observed = wanted.is_observed;
  prediction.warnings = wanted.warnings;
  if (wanted.sites.size() > 0) krige_blocks(wanted, prediction, trend_weights);
  prediction.effort = regression_.solver().take_effort();
  return prediction;
}

void Kriger::krige_blocks(const WantedPlaces& wanted, Prediction& prediction,
                          std::vector<double>* trend_weights) {
  const CovarianceTable& covariance = regression().covariance();
  const Sites& sites = wanted.sites;
  has_kriged_ = true;
  Targets targets = block_.targets_at(wanted);
  const std::vector<double> block_variances =
      block_.is_point() ? std::vector<double>()
                        : block_.variances(targets, wanted, covariance, host_);
  // A sample's other variables tell of its noise, but the field's variance is without that. So such
  // a target has a twin that is of no sample.
  std::vector<std::size_t> twins;
  for (std::size_t site = 0; site < sites.samples.size(); ++site) {
    if (sites.samples[site] < 0) continue;
    twins.push_back(site);
    targets.sites.emplace_back(sites[site]).sample = -1;
  }

  const double unit = covariance.unit();
  const double nugget = block_.is_point() ? unit * covariance.nugget_of(options_.variable) : 0;
  const std::size_t terms = regression_.basis().size();
  if (trend_weights != nullptr) trend_weights->resize(sites.size() * terms);
  regression_.krige(targets, [&](std::size_t target, std::span<const double> weighted,
                                 double explained) {
    const bool is_twin = target >= sites.size();
    const std::size_t site = is_twin ? twins[target - sites.size()] : target;
    std::vector<double> basis(terms);
    regression_.basis().at(wanted.places, sites, site, basis);
    const auto [mean, trend_variance] = trend_->krige(basis, weighted);
    const double own =
        block_.is_point() ? covariance.field_variance_of(options_.variable) : block_variances[site];
    if (!has_come_near_ && (explained > 0.01 * own || lies_within(surroundings_, sites[site]))) {
      has_come_near_ = true;
    }
    // At an observed place this is a difference of equals, which rounding can make negative.
    const double field = unit * (own - explained + trend_variance);
    const std::size_t row = sites.rows[site];
    const bool has_twin = !is_twin && sites[site].sample >= 0;
    if (!has_twin) prediction.field_variance[row] = std::max(field, 0.0);
    if (is_twin) return;
    prediction.mean[row] = mean + regression_.known_mean_of(options_.variable);
    prediction.variance[row] = std::max(field, has_twin ? -nugget : 0) + nugget;
    for (std::size_t j = 0; j < terms && trend_weights != nullptr; ++j) {
      (*trend_weights)[site * terms + j] = std::sqrt(unit) * basis[j];
    }
  });
}

Prediction Kriger::leave_one_out() {
  const CovarianceTable& covariance = regression().covariance();
  const Sites& sites = regression_.sites();
  const std::optional<BoxCox> to_gaussian = transform();
  Prediction prediction = unknown_prediction(data_.size());
  regression_.leave_one_out(
      [&](std::size_t site, std::span<const double> innovation, double simple_variance) {
        if (sites.variable_of(site) != options_.variable) return;
        const auto [error, variance] = trend_->leave_out(site, innovation, simple_variance);
        const double value = regression_.values()[site];
        const double noise =
            covariance.variance_of(sites[site]) - covariance.field_variance_of(options_.variable);
        const std::size_t row = sites.rows[site];
        prediction.mean[row] = (to_gaussian ? to_gaussian->forward(value) : value) - error;
        prediction.variance[row] = covariance.unit() * variance;
        prediction.field_variance[row] = covariance.unit() * std::max(variance - noise, 0.0);
      });
  trend_.reset();
  prediction.effort = regression_.solver().take_effort();
  return prediction;
}

}  // namespace yoke::geo::detail
