#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/kriging/kriger.hpp>
#include <yoke/geo/kriging/method.hpp>
#include <yoke/geo/predict.hpp>

namespace yoke::geo {
namespace {

using detail::table::Site;

/// K' Σ⁻¹ K for the covariances K of the observed sites with the targets, in the table's unit.
std::vector<double> explained_covariances(const detail::Sites& observed,
                                          std::span<const Site> targets,
                                          const detail::CovarianceTable& covariance,
                                          const Execution& execution, const Device& device) {
  const std::size_t count = targets.size();
  detail::CholeskySolver solver([&] { return observed.all(); }, {observed.size(), count}, execution,
                                device);
  Buffer<double> columns(device.host(), observed.size() * count);
  yoke::detail::for_each_task(device.host(), observed.size(), [&](std::size_t i) {
    for (std::size_t j = 0; j < count; ++j)
      columns.data()[i * count + j] = covariance.between(observed[i], targets[j]);
  });
  solver.set_design(columns.span());
  return solver.factorise(covariance).gram;
}

}  // namespace

class Predictor::State {
 public:
  State(const Observations& data, const Model& model, std::size_t places, const Device& device,
        const PredictOptions& options)
      : kriger_(data, model, places, options, device), host_(device.host()) {}

  Prediction predict(const Places& places) {
    Prediction prediction = kriger_.krige(kriger_.wanted(places));
    if (const auto transform = kriger_.transform())
      detail::transform_back(prediction, *transform, host_);
    return prediction;
  }

  [[nodiscard]] const detail::Kriger& kriger() const { return kriger_; }

 private:
  detail::Kriger kriger_;
  Device host_;
};

Predictor::Predictor(const Observations& data, const Model& model, std::size_t places,
                     const Device& device, const PredictOptions& options)
    : state_(std::make_unique<State>(data, model, places, device, options)) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Prediction Predictor::operator()(const Places& places) { return state_->predict(places); }

std::optional<std::string> Predictor::warning() const {
  return state_->kriger().warning_if_all_far();
}

Prediction predict(const Observations& data, const Model& model, const Places& places,
                   const Device& device, const PredictOptions& options) {
  detail::check_alike(data.places, places);
  Predictor predictor(data, model, places.size(), device, options);
  Prediction prediction = predictor(places);
  if (const auto warning = predictor.warning()) prediction.warnings.push_back(*warning);
  return prediction;
}

std::vector<double> prediction_covariance(const Observations& data, const Model& model,
                                          const Places& places, bool with_nugget,
                                          const Device& device, const PredictOptions& options) {
  constexpr std::size_t max_places = 10'000;
  if (places.size() > max_places || !options.block.empty() ||
      detail::execution_following(model, options.execution).method == Method::vecchia) {
    throw InputError(fmt::format(
        "the covariances between predictions take the exact method, and at most {} points and no "
        "blocks; otherwise estimate them from conditional draws",
        max_places));
  }
  PredictOptions exact = options;
  exact.execution.method = Method::exact;
  exact.execution.precision = Precision::full;
  std::optional<detail::Kriger> kriger(std::in_place, data, model, places.size(), exact, device);
  detail::WantedPlaces wanted = kriger->wanted(places);
  if (!with_nugget) wanted.sites.samples.clear();
  std::vector<double> result(places.size() * places.size(),
                             std::numeric_limits<double>::quiet_NaN());
  const std::size_t count = wanted.sites.size();
  if (count == 0) return result;
  std::vector<double> trend;
  const Prediction prediction = kriger->krige(wanted, &trend);
  const std::optional<detail::BoxCox> transform = kriger->transform();
  const detail::CovarianceTable covariance = kriger->regression().covariance();
  const detail::Sites observed = kriger->regression().sites();
  kriger.reset();  // Its factor makes room for the next.

  const std::vector<Site> targets = wanted.sites.all();
  const std::vector<double> explained =
      explained_covariances(observed, targets, covariance, exact.execution, device);
  const std::vector<std::size_t>& rows = wanted.sites.rows;
  std::vector<detail::BackTransformed> values;
  for (std::size_t i = 0; i < count && transform; ++i) {
    values.emplace_back(*transform, prediction.mean[rows[i]], prediction.variance[rows[i]]);
  }
  const std::size_t terms = trend.size() / count;
  const auto trend_of = [&](std::size_t i) { return std::span(trend).subspan(i * terms, terms); };
  yoke::detail::for_each_task(device.host(), count, [&](std::size_t i) {
    for (std::size_t j = 0; j < count; ++j) {
      double entry = covariance.unit() *
                         (covariance.between(targets[i], targets[j]) - explained[i * count + j]) +
                     detail::dot(trend_of(i), trend_of(j));
      if (i == j) entry = (with_nugget ? prediction.variance : prediction.field_variance)[rows[i]];
      result[rows[i] * places.size() + rows[j]] =
          transform ? values[i].covariance_with(values[j], entry) : entry;
    }
  });
  return result;
}

}  // namespace yoke::geo
