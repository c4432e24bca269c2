#include <algorithm>
#include <cmath>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/cholesky/factor.hpp>
#include <yoke/geo/kriging/draws.hpp>
#include <yoke/geo/kriging/method.hpp>
#include <yoke/geo/solver/singular.hpp>
#include <yoke/geo/vecchia/sequential.hpp>
#include <yoke/geo/vecchia/vecchia_solver.hpp>

namespace yoke::geo::detail {
namespace {

/// The factor's last diagonal block is that of the covariance given the first sites.
void draw_exactly(CholeskySolver& solver, std::span<const double> noise, std::size_t given,
                  std::size_t draws, const CovarianceTable& covariance, FieldDraws& result) {
  result.singular_at = solver.factorise(covariance).singular_at;
  if (result.singular_at) return;
  const std::size_t count = noise.size() / draws;
  // So few draws at once add little to the memory of the factor.
  const yoke::detail::Blocks groups{draws, std::clamp<std::size_t>((given + count) / 64, 16, 128)};
  for (std::size_t group = 0; group < groups.count(); ++group) {
    const std::size_t first = groups.begin(group);
    const std::size_t width = groups.end(group) - first;
    std::vector<double> columns((given + count) * width);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(&noise[i * draws + first], width, &columns[(given + i) * width]);
    }
    columns = solver.multiply(std::move(columns), width);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(&columns[(given + i) * width], width, &result.values[i * draws + first]);
    }
  }
  result.effort = solver.take_effort();
}

/// Sequential Gaussian simulation.
void draw_in_sequence(const std::vector<table::Site>& sites, std::span<const double> noise,
                      std::size_t given, std::size_t draws, const CovarianceTable& covariance,
                      const Execution& execution, const Device& device, FieldDraws& result) {
  const std::size_t neighbors =
      execution.neighbors > 0 ? execution.neighbors : prediction_neighbors;
  check_vecchia_size(sites.size(), 1, neighbors, device);
  result.effort = {.method = Method::vecchia, .neighbors = std::min(neighbors, sites.size() - 1)};
  result.singular_at = noiseless_repeat(sites, covariance);
  if (result.singular_at) return;
  Buffer<double> rows(device.host(), sites.size() * draws, 0.0);
  const auto add_noise = [&](std::size_t site, std::span<double> row, double explained) {
    const double deviation =
        std::sqrt(std::max(covariance.variance_of(sites[site]) - explained, 0.0));
    for (std::size_t j = 0; j < draws; ++j) row[j] += deviation * noise[(site - given) * draws + j];
  };
  try {
    krige_in_sequence(sites, given, covariance, neighbors, rows.span(), add_noise, device,
                      execution.progress);
  } catch (const SingularNeighbors& singular) {
    result.singular_at = singular.site;
  }
  std::ranges::copy(rows.span().subspan(given * draws), result.values.begin());
}

}  // namespace

FieldDraws draw_field(const std::vector<table::Site>& sites, std::size_t given,
                      const CovarianceTable& covariance, std::size_t draws,
                      const std::function<double(std::size_t, std::size_t)>& noise,
                      const Execution& execution, const Device& device) {
  std::optional<CholeskySolver> solver;
  try_exact(sites.size(), execution, [&] {
    solver.emplace([&] { return sites; }, ProblemSize{sites.size()}, execution, device);
    warn_if_slow(solver->expected_seconds(), execution);
  });
  const double deviation = std::sqrt(covariance.unit());
  std::vector<double> scaled((sites.size() - given) * draws);
  yoke::detail::for_each_index(device.host(), scaled.size(), [&](std::size_t i) {
    scaled[i] = deviation * noise(i / draws, i % draws);
  });
  FieldDraws result{.values = std::vector<double>(scaled.size())};
  if (solver) {
    draw_exactly(*solver, scaled, given, draws, covariance, result);
  } else {
    draw_in_sequence(sites, scaled, given, draws, covariance, execution, device, result);
  }
  return result;
}

}  // namespace yoke::geo::detail
