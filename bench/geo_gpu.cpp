// One evaluation of the likelihood on a GPU: in double precision beside cuSOLVER's bare Cholesky,
// in mixed precision beside our own double, or of other models beside the plain one.
//
// usage: geo_gpu_bench [double|mixed|models [POINTS]]

#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/validate.hpp>

#include "geo_cusolver.hpp"
#include "measure.hpp"

namespace yoke::bench {
namespace {

constexpr geo::Parameters usual{.variance = 1, .range = 0.03, .smoothness = 0.8, .nugget = 0.01};

geo::Observations field(std::size_t points, const geo::Parameters& parameters, const Device& gpu) {
  const geo::Places places = geo::random_places(points, 1);
  return {places, {"z", geo::simulate(places, gpu, {.parameters = parameters, .seed = 1}).values}};
}

geo::Likelihood evaluate(const geo::Observations& data, const geo::Parameters& parameters,
                         const geo::Execution& execution, const Device& gpu) {
  return geo::LikelihoodFunction(
      data, gpu, {.form = {.trend = geo::Trend::none}, .execution = execution})(parameters);
}

struct Timed {
  double milliseconds;
  geo::Likelihood result;
};

/// The whole call is timed: ordering the points, fitting the correlation's table, and the graph.
Timed time_likelihood(const geo::Observations& data, const geo::Parameters& parameters,
                      const geo::Execution& execution, const Device& gpu) {
  Timed timed{};
  timed.milliseconds = median_milliseconds(gpu, [&] {
    timed.result = evaluate(data, parameters, execution, gpu);
    return timed.result.loglik;
  });
  return timed;
}

double free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  detail::check_cuda(cudaMemGetInfo(&free, &total), "counting memory");
  return static_cast<double>(free);
}

void measure_double(std::size_t points, const Device& gpu) {
  const double square = 8.0 * static_cast<double>(points * points);
  const double free_before = free_bytes();
  const geo::Observations data = field(points, usual, gpu);
  const Timed ours = time_likelihood(data, usual, {}, gpu);
  const double by_driver = free_before - free_bytes();
  const auto by_budget = static_cast<double>(gpu.memory().peak());
  const Timed barriers = time_likelihood(data, usual, {.synchronous = true}, gpu);
  const BareCholesky peer = bare_cholesky(data, usual, gpu);
  if (!(std::abs(ours.result.loglik - peer.loglik) <= 1e-10 * static_cast<double>(points))) {
    throw Error(fmt::format("we have {}, but cuSOLVER {}", ours.result.loglik, peer.loglik));
  }

  Table table;
  table.add_column(std::to_string(points));
  table.set("whole likelihood, ms", digits(ours.milliseconds));
  table.set("with barriers, ms", digits(barriers.milliseconds));
  table.set("cuSOLVER's Cholesky alone, ms", digits(peer.milliseconds));
  table.set("our time over cuSOLVER's", digits(ours.milliseconds / peer.milliseconds));
  table.set("peak_bytes over the full square", digits(by_budget / square));
  table.set("the driver's count over it", digits(by_driver / square));
  table.print("points");
}

void measure_mixed(std::size_t points, const Device& gpu) {
  Table table;
  double double_ms = 0;
  for (const double nugget : {0.01, 0.0}) {
    for (const double range : {0.03, 0.3}) {
      const geo::Parameters parameters{usual.variance, range, usual.smoothness, nugget};
      const geo::Observations data = field(points, parameters, gpu);
      // The time in double does not depend on the parameters.
      if (double_ms == 0) double_ms = time_likelihood(data, parameters, {}, gpu).milliseconds;
      const double right = evaluate(data, parameters, {}, gpu).loglik;
      const Timed mixed =
          time_likelihood(data, parameters, {.precision = geo::Precision::mixed}, gpu);
      const geo::Effort& effort = mixed.result.effort;
      table.add_column(fmt::format("range {}, nugget {}", range, nugget));
      table.set("double, ms", digits(double_ms));
      table.set("mixed, ms", digits(mixed.milliseconds));
      table.set("times as fast", digits(double_ms / mixed.milliseconds));
      table.set("error in the log-likelihood",
                fmt::format("{:.2g}", std::abs(mixed.result.loglik - right)));
      table.set("products in less than double",
                fmt::format("{}%", 100 * effort.reduced_products / effort.products));
    }
  }
  table.print(fmt::format("{} points", points));
}

/// Each model has parameters that make it the plain one, or two independent halves of that, so its
/// answer is known. The kernels take no short cut for those.
void measure_models(std::size_t points, const Device& gpu) {
  const geo::Observations data = field(points, usual, gpu);
  const Timed plain = time_likelihood(data, usual, {}, gpu);
  Table table;
  const auto add = [&](const std::string& name, double milliseconds) {
    table.add_column(name);
    table.set("ms", digits(milliseconds));
    table.set("over the plain likelihood's", digits(milliseconds / plain.milliseconds));
  };
  const auto measure = [&](const std::string& name, const geo::Observations& rows, geo::Form form,
                           geo::NamedValues others, double right) {
    form.trend = geo::Trend::none;
    geo::Parameters parameters = usual;
    parameters.others = std::move(others);
    add(name, median_milliseconds(gpu, [&] {
          const double loglik = geo::LikelihoodFunction(rows, gpu, {form})(parameters).loglik;
          if (std::abs(loglik - right) <= 1e-10 * static_cast<double>(points)) return loglik;
          throw Error(fmt::format("the {} model has {}, and not {}", name, loglik, right));
        }));
  };
  add("plain", plain.milliseconds);
  geo::Observations squeezed = data;
  for (double& y : squeezed.places.coordinates[1].values) y /= 2;
  measure("anisotropic", squeezed, {.anisotropy = geo::Anisotropy::geometric},
          {{"azimuth", 90}, {"ratio", 0.5}}, plain.result.loglik);
  geo::Observations series = data;
  series.places.time =
      std::exchange(series.places.coordinates[1], {"y", std::vector<double>(points)});
  series.places.time.name = "t";
  measure("space-time", series, {}, {{"time_range", usual.range}}, plain.result.loglik);
  geo::Observations pairs = field(points / 2, usual, gpu);
  const double half = evaluate(pairs, usual, {}, gpu).loglik;
  pairs.secondary = {{"w", pairs.value.values}};
  measure("two variables", pairs, {}, {{"variance_2", usual.variance}, {"nugget_2", usual.nugget}},
          2 * half);
  add("leave-one-out", median_milliseconds(gpu, [&] {
        const double msdr = geo::validate(data, {usual}, gpu).scores.msdr;
        if (std::abs(msdr - 1) <= 8 / std::sqrt(static_cast<double>(points))) return msdr;
        throw Error(fmt::format("the mean squared standardised error is {}", msdr));
      }));
  table.print(fmt::format("{} values", points));
}

void run(const std::vector<std::string>& words) {
  const Device gpu = Device::cuda();
  fmt::print("{}, {} CPU threads\n", gpu.model(), gpu.threads());
  const auto points = [&](std::size_t usually) {
    return words.size() > 1 ? std::stoul(words[1]) / 16 * 16 : usually;
  };
  if (words[0] == "double") return measure_double(points(32768), gpu);
  if (words[0] == "mixed") return measure_mixed(points(65536), gpu);
  if (words[0] == "models") return measure_models(points(32768), gpu);
  throw InputError("name the table: double, mixed or models");
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark({argv, static_cast<std::size_t>(argc)}, {"double"},
                                    yoke::bench::run);
}
