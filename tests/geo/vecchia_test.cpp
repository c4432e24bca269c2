#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include <gmock/gmock.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/matern.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/table.hpp>
#include <yoke/geo/validate.hpp>
#include <yoke/geo/vecchia/terms.hpp>

#include "../io/scratch.hpp"
#include "../support/devices.hpp"
#include "../support/test_data.hpp"
#include "survey_cases.hpp"

namespace yoke::geo {
namespace {

using detail::table::Site;

class Vecchia : public test::DeviceTest {};

YOKE_ON_EACH_DEVICE(Vecchia);

const Execution approximately{.method = Method::vecchia};

std::vector<std::vector<std::size_t>> sets_in(const std::filesystem::path& path) {
  std::vector<std::vector<std::size_t>> sets;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream numbers(line.substr(line.find(' ')));
    sets.emplace_back();
    for (std::size_t row = 0; numbers >> row;) sets.back().push_back(row - 1);
  }
  return sets;
}

TEST_P(Vecchia, HasGpGpsLikelihoodAndGradient) {
  YOKE_SKIP_WITHOUT_DATA();
  const std::filesystem::path folder = test::data_folder() / "geo/models";
  const Table table =
      read_table(folder / "jura.csv", device().host(), {.columns = {.value = "Co"}});
  const LikelihoodOptions options{.form = {.covariance = "exponential"},
                                  .conditioning_sets = sets_in(folder / "jura_neighbours10.csv")};
  const auto [likelihood, gradient, information] =
      LikelihoodFunction(table.data, device(), options)
          .derivatives({.variance = 12, .range = 0.4, .nugget = 1.1});
  std::map<std::string, double> right;
  std::ifstream file(folder / "values_gpgp.tsv");
  for (std::string name, value; file >> name >> value;)
    right[name] = std::strtod(value.c_str(), nullptr);
  EXPECT_NEAR(likelihood.loglik, right.at("vecchia10_loglik"), 1e-8);
  EXPECT_NEAR(likelihood.coefficients.front().estimate, right.at("vecchia10_mean"), 1e-8);
  // GpGp's third parameter is the nugget over the variance.
  EXPECT_NEAR(gradient[0] + gradient[2] * 1.1 / 12, right.at("vecchia10_grad_variance"), 1e-8);
  EXPECT_NEAR(gradient[1], right.at("vecchia10_grad_range"), 1e-8);
  EXPECT_NEAR(gradient[2] * 12, right.at("vecchia10_grad_ratio"), 1e-8);
}

TEST_P(Vecchia, EveryModelsGradientIsThatOfItsLikelihood) {
  for (const reference::SurveyCase& model : reference::survey_cases()) {
    const Observations data = model.data(90, 1);
    // These take a warp one turn and two.
    for (const std::size_t neighbors : {10U, 37U}) {
      LikelihoodFunction likelihood(data, device(), {model.form, {.neighbors = neighbors}});
      const std::vector<double> gradient = likelihood.derivatives(model.parameters).gradient;
      auto slope = gradient.begin();
      for (const auto& [name, value] :
           Parameterisation(model.form, domain_of(data)).named(model.parameters)) {
        const auto at = [&, key = name, here = value](double factor) {
          Parameters moved = model.parameters;
          moved.set(key, here * factor);
          return likelihood(moved).loglik;
        };
        EXPECT_NEAR(*slope++ * value, (at(1 + 1e-5) - at(1 - 1e-5)) / 2e-5, 1e-5)
            << model.name << ' ' << name;
      }
    }
  }
}

/// The information is the curvature of the log-likelihood's expectation. For values with mean 0
/// that is a sum over the columns of any square root of their covariance matrix.
TEST_P(Vecchia, WithAllNeighboursTheInformationIsTheExpectedCurvature) {
  constexpr std::size_t size = 36;
  const Parameters truth{2, 0.2, 0.8, 0.3};
  const Places places = random_places(size, 2);
  std::vector<double> root = covariances(places, places, truth, Distance::euclidean, device());
  for (std::size_t j = 0; j < size; ++j) {
    root[j * size + j] += truth.nugget;
    for (std::size_t i = j; i < size; ++i) {
      for (std::size_t k = 0; k < j; ++k)
        root[j * size + i] -= root[k * size + i] * root[k * size + j];
    }
    const double pivot = std::sqrt(root[j * size + j]);
    for (std::size_t i = 0; i < size; ++i)
      root[j * size + i] = i < j ? 0 : root[j * size + i] / pivot;
  }
  const std::array direction{0.5, -0.04, 0.3, 0.1};
  constexpr double step = 1e-3;
  double curvature = 0;
  std::vector<std::vector<double>> information;
  for (std::size_t j = 0; j < size; ++j) {
    const Observations column{
        places, {"z", {&root[j * size], &root[j * size] + size}}, "", {}, true};
    LikelihoodFunction exact(column, device(), {{.trend = Trend::none}});
    for (const double side : {-step, 0.0, step}) {
      const Likelihood at = exact({2 + side * direction[0], 0.2 + side * direction[1],
                                   0.8 + side * direction[2], 0.3 + side * direction[3]});
      curvature += (side == 0 ? -2 : 1) * (at.log_determinant / size + at.quadratic_form) /
                   (2 * step * step);
    }
    if (j == 0)
      information =
          LikelihoodFunction(column, device(), {{.trend = Trend::none}, {.neighbors = size}})
              .derivatives(truth)
              .information;
  }
  double expected = 0;
  for (std::size_t i = 0; i < 16; ++i)
    expected += direction[i / 4] * information[i / 4][i % 4] * direction[i % 4];
  EXPECT_NEAR(curvature, expected, 1e-5 * expected);
}

TEST_P(Vecchia, TakesMoreNeighboursThanSharedMemoryHolds) {
  const reference::SurveyCase& model = reference::survey_case("errors");
  const Observations data = model.data(260, 3);
  EXPECT_NEAR(
      LikelihoodFunction(data, device(), {.execution = {.neighbors = 259}})(model.parameters)
          .loglik,
      reference::solve_densely(model, data).loglik, 1e-9);
}

/// Scattered, on a grid with ties, in tight clusters, and with each place five times.
std::vector<Places> awkward_designs(std::size_t count) {
  std::vector<Places> designs(4, random_places(count, 4));
  const auto side = static_cast<std::size_t>(std::sqrt(count));
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::size_t axis : {0U, 1U}) {
      const std::vector<double>& scattered = designs[0].coordinates[axis].values;
      designs[1].coordinates[axis].values[i] =
          static_cast<double>(axis == 0 ? i % side : i / side) / static_cast<double>(side);
      designs[2].coordinates[axis].values[i] = scattered[i / 10] + 1e-6 * scattered[i];
      designs[3].coordinates[axis].values[i] = scattered[i / 5];
    }
  }
  return designs;
}

std::vector<Site> sites_at(const Places& places) {
  std::vector<Site> sites(places.size());
  for (std::size_t i = 0; i < sites.size(); ++i)
    sites[i] = {places.coordinates[0].values[i], places.coordinates[1].values[i]};
  return sites;
}

TEST(MaximinOrder, TakesTheFurthestSiteNextOnAnyNumberOfThreads) {
  for (const Places& places : awkward_designs(5625)) {
    const detail::Ordering ordering(sites_at(places), {1, 0, 2, 1, 0}, Device::cpu(3));
    EXPECT_EQ(ordering.ranks,
              detail::Ordering(sites_at(places), {1, 0, 2, 1, 0}, Device::cpu(1)).ranks);
    std::vector<detail::GridPoint> points(places.size());
    for (std::size_t i = 0; i < points.size(); ++i)
      points.at(ordering.ranks[i]) = ordering.tree.points()[i];
    std::vector<std::int64_t> gaps(points.size(), INT64_MAX);
    int crowded = 0;
    for (std::size_t i = 0; i + 1 < points.size(); ++i) {
      std::int64_t furthest = 0;
      for (std::size_t j = i + 1; j < points.size(); ++j) {
        furthest =
            std::max(furthest, gaps[j] = std::min(gaps[j], squared_distance(points[i], points[j])));
      }
      if (static_cast<double>(gaps[i + 1]) >= (1 - 1e-6) * static_cast<double>(furthest)) continue;
      ASSERT_GE(i + 1, 4096U);
      crowded += gaps[i + 1] < furthest / 4 ? 1 : 0;
    }
    EXPECT_LT(crowded, 30);  // Only across the border between two parts.
  }
}

TEST_P(Vecchia, FindsTheNearestEarlierSites) {
  const detail::CovarianceTable covariance({Form(), Domain()}, {.nugget = 1});
  for (const Places& places : awkward_designs(900)) {
    const detail::Ordering ordering(sites_at(places), covariance.main_metric(), device().host());
    const std::span points = ordering.tree.points();
    const detail::KrigingWeights weights =
        detail::Terms(device(), ordering)
            .weigh(covariance, ordering.sites.span(), 1, 12, {ordering.ranks});
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto distance_to = [&](std::size_t j) {
        return static_cast<float>(squared_distance(points[i], points[j]));
      };
      std::vector<float> right;
      for (std::size_t j = 0; j < points.size(); ++j) {
        if (ordering.ranks[j] < ordering.ranks[i]) right.push_back(distance_to(j));
      }
      std::ranges::sort(right);
      right.resize(std::min<std::size_t>(right.size(), 12));
      std::vector<float> found;
      weights.for_each(i, [&](std::size_t j, double /*weight*/) {
        EXPECT_LT(ordering.ranks[j], ordering.ranks[i]);
        found.push_back(distance_to(j));
      });
      std::ranges::sort(found);
      ASSERT_EQ(found, right);
    }
  }
}

/// The approximation's estimates lose little of the exact likelihood, and predict as well.
void expect_near_exact(const Places& places, const Parameters& truth, const SomeParameters& fixed,
                       const Device& device) {
  const Observations data{places,
                          {"z", simulate(places, device, {.parameters = truth, .seed = 5}).values}};
  const Fit result = fit(data, device, {.fixed = fixed, .execution = approximately});
  const Model& model = result.model;
  ASSERT_TRUE(model.converged);
  EXPECT_EQ(model.method, Method::vecchia);
  EXPECT_LT(model.check->largest_shift, 1);
  LikelihoodFunction exact(data, device);
  const double loglik = exact(model.parameters).loglik;
  EXPECT_GT(loglik, exact(truth).loglik - 0.5);
  EXPECT_NEAR(model.check->subset_difference, loglik - model.loglik, 1e-3);
  const double rmse =
      validate(data, model, device, {.execution = {.method = Method::exact}}).scores.rmse;
  EXPECT_NEAR(validate(data, model, device).scores.rmse, rmse, 0.15 * rmse);
}

TEST_P(Vecchia, FitsAwkwardDesigns) {
  for (const Places& places : awkward_designs(625))
    expect_near_exact(places, {1, 0.1, 0.8, 0.05}, {}, device());
}

TEST_P(Vecchia, FitsALargeNuggetAndAVerySmoothField) {
  expect_near_exact(random_places(800, 6), {1, 0.2, 0.5, 5}, {.smoothness = 0.5}, device());
  expect_near_exact(random_places(600, 7), {1, 0.05, 6, 1e-8}, {}, device());
}

TEST_P(Vecchia, NamesRepeatedPlacesThatHaveNoNugget) {
  const Observations data{awkward_designs(100)[3],
                          {"z", random_places(100, 8).coordinates[0].values}};
  EXPECT_THAT(
      [&] { fit(data, device(), {.fixed = {.nugget = 0}, .execution = approximately}); },
      testing::ThrowsMessage<NotPositiveDefinite>(testing::HasSubstr("are at the same place")));
}

Observations field_of(std::size_t count, const Device& device) {
  const Places places = random_places(count, 9);
  return {places,
          {"z",
           simulate(places, device, {.parameters = {1, 0.05, 0.5, 0.1}, .execution = approximately})
               .values}};
}

TEST_P(Vecchia, IsChosenWhenTheMatrixDoesNotFitAndAgreesWithTheCpu) {
  const Observations data = field_of(6000, device());
  const SomeParameters truth{1, 0.05, 0.5, 0.1};
  const double right =
      fit(data, Device::cpu(1), {.fixed = truth, .execution = approximately}).model.loglik;
  device().host().memory().begin_work(40 << 20);
  device().memory().begin_work(40 << 20);
  EXPECT_THAT([&] { fit(data, device(), {.execution = {.method = Method::exact}}); },
              testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("--method vecchia")));
  std::string note;
  const Execution execution{.on_note = [&](const std::string& text) { note = text; }};
  EXPECT_NEAR(fit(data, device(), {.fixed = truth, .execution = execution}).model.loglik, right,
              1e-8);
  EXPECT_THAT(note, testing::HasSubstr("Vecchia"));
  const Model model = fit(data, device(), {.fixed = {.smoothness = 0.5}}).model;
  EXPECT_EQ(model.method, Method::vecchia);
  EXPECT_NEAR(model.parameters.nugget, 0.1, 3 * *model.standard_errors.nugget);
  EXPECT_NEAR(model.parameters.range, 0.05, 3 * *model.standard_errors.range);
}

TEST_P(Vecchia, PredictsAcrossAGapNearlyAsTheExactMethodDoes) {
  const Observations all = field_of(2500, device());
  std::array<std::vector<std::size_t>, 2> rows;
  for (std::size_t row = 0; row < all.size(); ++row) {
    const double radius = std::hypot(all.places.coordinates[0].values[row] - 0.5,
                                     all.places.coordinates[1].values[row] - 0.5);
    rows[radius < 0.3 ? 1 : 0].push_back(row);
  }
  const Observations data = rows_of(all, rows[0]);
  const Places gap = rows_of(all.places, rows[1]);
  const Model model{{1, 0.5, 0.5, 0.01}, {.mean = {0}}};
  const Prediction exact = predict(data, model, gap, device());
  const Prediction approximate = predict(data, model, gap, device(), {approximately});
  for (std::size_t i = 0; i < gap.size(); ++i) {
    ASSERT_NEAR(approximate.mean[i], exact.mean[i], 0.65 * std::sqrt(exact.variance[i]));
    ASSERT_GE(approximate.variance[i], exact.variance[i] - 1e-12);
    ASSERT_LT(approximate.variance[i], 1.3 * exact.variance[i]);
  }
  EXPECT_LT(score(approximate, exact.mean).rmse, 0.04);
}

using VecchiaFiles = test::WithFiles;

TEST_F(VecchiaFiles, AFitThatWasStoppedResumesToTheSameModel) {
  const Observations data = field_of(1600, cpu);
  FitOptions options{.form = {.covariance = "exponential", .anisotropy = Anisotropy::geometric},
                     .execution = approximately};
  const Model whole = fit(data, cpu, options).model;
  options.checkpoint = folder / "fit.checkpoint";
  options.resume = true;
  options.on_step = [&](const FitStep& step) {
    return step.points < data.size() || step.evaluation < 3;
  };
  EXPECT_THROW(fit(data, cpu, options), Cancelled);
  options.on_step = nullptr;
  const Fit resumed = fit(data, cpu, options);
  EXPECT_EQ(resumed.resumed_evaluations, resumed.subset_evaluations + 3);
  EXPECT_EQ(resumed.model.parameters, whole.parameters);
  options.execution.method = Method::exact;
  EXPECT_THAT([&] { fit(data, cpu, options); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("whose method was")));
}

TEST_P(Vecchia, CanBeStoppedWithinAPass) {
  const Observations data = field_of(300, device());
  bool goes_on = false;
  LikelihoodFunction likelihood(
      data, device(),
      {.execution = {.progress = [&](const Progress&) { return goes_on; }, .neighbors = 10}});
  EXPECT_THROW(likelihood({.nugget = 0.1}), Cancelled);
  goes_on = true;
  EXPECT_EQ(
      likelihood({.nugget = 0.1}).loglik,
      LikelihoodFunction(data, device(), {.execution = {.neighbors = 10}})({.nugget = 0.1}).loglik);
}

}  // namespace
}  // namespace yoke::geo
