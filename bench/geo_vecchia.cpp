// Vecchia's approximation on the best device: one pass, its growth with the size, and its error.
//
// usage: geo_vecchia_bench [pass|growth|error [POINTS]]

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/simulate.hpp>

#include "measure.hpp"

namespace yoke::bench {
namespace {

constexpr geo::Parameters usual{.variance = 1, .range = 0.03, .smoothness = 0.8, .nugget = 0.01};

geo::Observations field(std::size_t points, const geo::Parameters& parameters, geo::Method method,
                        const Device& device) {
  const geo::Places places = geo::random_places(points, 1);
  const geo::SimulateOptions options{
      .parameters = parameters, .seed = 1, .execution = {.method = method}};
  return {.places = places,
          .value = {"z", geo::simulate(places, device, options).values},
          .is_screened = true};
}

void measure_pass(std::size_t points, const Device& best) {
  const geo::Observations data = field(points, usual, geo::Method::vecchia, best);
  std::vector<Device> devices{best};
  if (best.is_cuda()) devices.push_back(best.host());
  Table table;
  std::vector<geo::LikelihoodDerivatives> answers;
  for (const Device& device : devices) {
    table.add_column(device.name());
    geo::LikelihoodFunction likelihood(data, device, {.execution = {.neighbors = 30}});
    const auto start = std::chrono::steady_clock::now();
    likelihood(usual);
    const std::chrono::duration<double, std::milli> first =
        std::chrono::steady_clock::now() - start;
    table.set("the first likelihood, with the order and the neighbours, ms", digits(first.count()));
    // Each call has another smoothness, as in a fit, and so makes the correlation's table anew.
    geo::Parameters parameters = usual;
    const auto next = [&] { return parameters.smoothness += 1e-6, parameters; };
    table.set("a likelihood, ms",
              digits(median_milliseconds(device, [&] { return likelihood(next()); })));
    table.set("with its gradient and information, ms",
              digits(median_milliseconds(device, [&] { return likelihood.derivatives(next()); })));
    answers.push_back(likelihood.derivatives(usual));
  }
  const auto differ = [](double a, double b) {
    return !(std::abs(a - b) <= 1e-6 * std::max(std::abs(a), 1.0));
  };
  for (std::size_t i = 0; i < answers.front().gradient.size(); ++i) {
    if (differ(answers.front().likelihood.loglik, answers.back().likelihood.loglik) ||
        differ(answers.front().gradient[i], answers.back().gradient[i]) ||
        differ(answers.front().information[i][i], answers.back().information[i][i])) {
      throw Error("the GPU and the CPU disagree");
    }
    if (std::abs(answers.front().gradient[i]) > 5 * std::sqrt(answers.front().information[i][i])) {
      throw Error("the gradient at the true parameters is too large for chance");
    }
  }
  table.print(fmt::format("{} points", points));
}

void measure_growth(std::size_t most, const Device& best) {
  Table table;
  for (const std::size_t points : {most / 10, most * 3 / 10, most}) {
    const geo::Observations data = field(points, usual, geo::Method::vecchia, best);
    table.add_column(std::to_string(points));
    for (const Device& device : {best, best.host()}) {
      device.memory().begin_work();
      const double milliseconds = median_milliseconds(device, [&] {
        return geo::LikelihoodFunction(data, device, {.execution = {.neighbors = 30}})
            .derivatives(usual);
      });
      const auto count = static_cast<double>(points);
      table.set(device.name() + ", µs for each point", digits(1000 * milliseconds / count));
      table.set(device.name() + ", bytes for each point",
                digits(static_cast<double>(device.memory().peak()) / count));
    }
  }
  table.print("from the data to a gradient");
}

void measure_error(std::size_t points, const Device& device) {
  Table table;
  for (const geo::Parameters& parameters :
       {geo::Parameters{1, 0.1, 0.5, 0}, usual, geo::Parameters{1, 0.02, 2.5, 0.01},
        geo::Parameters{1, 0.03, 0.8, 1}}) {
    const geo::Observations data = field(points, parameters, geo::Method::exact, device);
    const double exact =
        geo::LikelihoodFunction(data, device,
                                {.execution = {.method = geo::Method::exact}})(parameters)
            .loglik;
    table.add_column(fmt::format("smoothness {}, range {}, nugget {}", parameters.smoothness,
                                 parameters.range, parameters.nugget));
    for (const std::size_t neighbors : {10U, 20U, 30U, 60U, 120U}) {
      const double loglik =
          geo::LikelihoodFunction(data, device, {.execution = {.neighbors = neighbors}})(parameters)
              .loglik;
      table.set(fmt::format("{} neighbours", neighbors), fmt::format("{:.1f}", exact - loglik));
    }
  }
  table.print(fmt::format("exact less approximate, {} points", points));
}

void run(const std::vector<std::string>& words) {
  const Device device = Device::best();
  fmt::print("{}, {} CPU threads\n", device.model(), device.threads());
  const auto points = [&](std::size_t usually) {
    return words.size() > 1 ? std::stoul(words[1]) : usually;
  };
  if (words[0] == "pass") return measure_pass(points(1'000'000), device);
  if (words[0] == "growth") return measure_growth(points(1'000'000), device);
  if (words[0] == "error") return measure_error(points(65536), device);
  throw InputError("name the table: pass, growth or error");
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark({argv, static_cast<std::size_t>(argc)}, {"pass"},
                                    yoke::bench::run);
}
