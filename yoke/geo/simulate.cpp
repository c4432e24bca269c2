#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/columns.hpp>
#include <yoke/geo/kriging/draws.hpp>
#include <yoke/geo/kriging/kriger.hpp>
#include <yoke/geo/kriging/method.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/solver/singular.hpp>

namespace yoke::geo {
namespace {

enum class RandomStream : std::uint8_t { x, y, radius, angle };

/// Between 0 and 1, and never either. A hash of its own number, so no order of draws matters.
double uniform(std::uint64_t seed, RandomStream stream, std::size_t number) {
  using yoke::detail::mix;
  const std::uint64_t bits = mix(mix(seed, static_cast<std::uint64_t>(stream)), number);
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

/// By Box and Muller's method.
double normal(std::uint64_t seed, std::size_t number) {
  return std::sqrt(-2 * std::log(uniform(seed, RandomStream::radius, number))) *
         std::cos(2 * std::numbers::pi * uniform(seed, RandomStream::angle, number));
}

/// Draws of the error of simple kriging, for each wanted site in turn.
///
/// Two targets may coincide, or lie on an observation, and a smooth field's matrix is singular in
/// any case. So each target gets the least of a few tiny variances that lets the matrix factorise.
detail::FieldDraws draw_errors(const detail::Sites& observed, const detail::Sites& wanted,
                               const detail::CovarianceTable& covariance,
                               const DrawOptions& options, Execution execution,
                               const Device& device) {
  std::vector<detail::table::Site> sites = observed.all();
  const auto noise = [&](std::size_t site, std::size_t draw) {
    return normal(yoke::detail::mix(options.seed, 2 * draw), wanted.rows[site]);
  };
  const double nugget = options.with_nugget ? 0 : covariance.nugget_of(options.variable);
  for (const double jitter : {1e-12, 1e-10, 1e-8, 1e-6}) {
    sites.resize(observed.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      sites.emplace_back(wanted[i]).error_variance =
          covariance.unit() * (jitter * covariance.field_variance_of(options.variable) - nugget);
    }
    detail::FieldDraws errors = detail::draw_field(sites, observed.size(), covariance,
                                                   options.draws, noise, execution, device);
    if (!errors.singular_at) return errors;
    execution.on_note = nullptr;
  }
  throw NotPositiveDefinite(
      "the covariance of the draws is not positive definite, as the field is too smooth for places "
      "this close; use a larger nugget");
}

}  // namespace

Places random_places(std::size_t count, std::uint64_t seed) {
  Places places{{{"x", {}}, {"y", {}}}, {}};
  for (std::size_t i = 0; i < count; ++i) {
    places.coordinates[0].values.push_back(uniform(seed, RandomStream::x, i));
    places.coordinates[1].values.push_back(uniform(seed, RandomStream::y, i));
  }
  return places;
}

void refuse_hopeless_size(std::size_t points, const Device& device, const Execution& execution) {
  // Only one process that works exactly is sure to hold the whole matrix.
  const bool is_shared =
      (execution.ranks && execution.ranks->size() > 1) || execution.method != Method::exact;
  constexpr double bytes_per_place = 160;
  const auto count = static_cast<double>(points);
  const double needed = is_shared ? count * bytes_per_place : sizeof(double) * 0.5 * count * count;
  std::size_t available = device.host().memory().available();
  const bool has_gpu = device.is_cuda() && !is_shared;
  if (has_gpu) {
    available += device.memory().available();
    for (const Device& gpu : execution.more_gpus) available += gpu.memory().available();
  }
  if (needed <= static_cast<double>(available)) return;
  const OutOfMemory error(has_gpu ? device.name() + " and its host" : device.host().name(),
                          static_cast<std::size_t>(std::min(needed, 0x1p63)), available);
  throw OutOfMemory(error, is_shared ? "draw fewer points" : detail::vecchia_advice);
}

Simulation simulate(const Places& places, const Device& device, const SimulateOptions& options) {
  const Form form{.distance = distance_for(names_of(places.coordinates), options.distance),
                  .covariance = options.covariance,
                  .anisotropy = options.anisotropy};
  const detail::CovarianceTable covariance({form, domain_of(places)}, options.parameters);
  const detail::Sites sites = detail::whole_sites_of(places, form.distance, device.host());
  if (sites.size() == 0) return {};

  const auto noise = [&](std::size_t site, std::size_t /*draw*/) {
    return normal(options.seed, sites.rows[site]);
  };
  const detail::FieldDraws field =
      detail::draw_field(sites.all(), 0, covariance, 1, noise, options.execution, device);
  if (field.singular_at) detail::throw_singular(sites, *field.singular_at, covariance, {});
  Simulation simulation{std::vector<double>(sites.size()), field.effort};
  for (std::size_t site = 0; site < sites.size(); ++site) {
    simulation.values[sites.rows[site]] = field.values[site];
  }
  return simulation;
}

/// A draw is the kriging mean, plus a draw of the trend's error and one of simple kriging's.
ConditionalDraws conditional_draws(const Observations& data, const Model& model,
                                   const Places& places, const Device& device,
                                   const DrawOptions& options) {
  constexpr std::size_t max_draws = 1'000'000;
  if (options.draws < 1 || options.draws > max_draws) {
    throw InputError(fmt::format("there can be 1 to {} draws, not {}", max_draws, options.draws));
  }
  device.host().memory().require(3 * sizeof(double) * places.size() * options.draws);
  std::optional<detail::Kriger> kriger(
      std::in_place, data, model, places.size(),
      PredictOptions{options.execution, options.screening, options.variable}, device);
  detail::WantedPlaces wanted = kriger->wanted(places);
  if (!options.with_nugget) wanted.sites.samples.clear();
  std::vector<double> trend;
  Prediction prediction = kriger->krige(wanted, &trend);
  ConditionalDraws result{{options.draws, prediction.mean}, wanted.warnings, prediction.effort};
  if (wanted.sites.size() == 0) return result;
  if (const auto warning = kriger->warning_if_all_far()) result.warnings.push_back(*warning);

  const std::optional<detail::BoxCox> transform = kriger->transform();
  const detail::CovarianceTable covariance = kriger->regression().covariance();
  const detail::Sites observed = kriger->regression().sites();
  Execution execution = kriger->execution();
  if (prediction.effort.method == Method::vecchia) execution.method = Method::vecchia;
  kriger.reset();  // Its factor makes room for the next.
  const detail::FieldDraws errors =
      draw_errors(observed, wanted.sites, covariance, options, execution, device);
  result.effort += errors.effort;

  const std::size_t terms = trend.size() / wanted.sites.size();
  yoke::detail::for_each_task(device.host(), options.draws, [&](std::size_t draw) {
    std::vector<double> noise(terms);
    for (std::size_t j = 0; j < terms; ++j)
      noise[j] = normal(yoke::detail::mix(options.seed, 2 * draw + 1), j);
    for (std::size_t site = 0; site < wanted.sites.size(); ++site) {
      double& value = result.draws[draw][wanted.sites.rows[site]];
      value += errors.values[site * options.draws + draw] +
               detail::dot(noise, std::span(trend).subspan(site * terms));
      if (transform) value = transform->back(value);
    }
  });
  return result;
}

}  // namespace yoke::geo
