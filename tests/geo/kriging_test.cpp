#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/simulate.hpp>

#include "../support/devices.hpp"
#include "reference.hpp"

namespace yoke::geo {
namespace {

using reference::observed_at;
using reference::some_places;
using testing::DoubleNear;
using testing::Each;
using testing::Pointwise;

using Kriging = test::DeviceTest;
using Simulations = test::DeviceTest;
YOKE_ON_EACH_DEVICE(Kriging);
YOKE_ON_EACH_DEVICE(Simulations);

Places square(std::size_t count, std::uint64_t seed) {
  return some_places(count, 2, 0, Distance::euclidean, seed);
}

TEST_P(Kriging, MatchesTheReferenceForEachFormThroughManyBatches) {
  // With one thread, a GPU has no CPU workers beside it.
  const Device alone = device().is_cuda() ? Device::cuda(0, 1) : device();
  for (int round = 0; round < 12; ++round) {
    SCOPED_TRACE(round);
    const Form form{round % 4 == 3 ? Distance::great_circle : Distance::euclidean,
                    static_cast<Trend>(round % 3)};
    const auto make = [&](std::size_t count, int seed) {
      return some_places(count, 1 + round % 4, round / 6 * 2, form.distance, seed);
    };
    const Observations data = observed_at(make(30 + 7 * round, round), round);
    const Places places = make(round == 0 ? 3000 : 1 + 30 * round, 100 + round);
    const Parameters parameters{2, form.distance == Distance::euclidean ? 0.2 : 2000,
                                0.4 + 0.2 * round, 0.05};

    const Prediction result =
        predict(data, {parameters, form}, places, alone, {.execution = {.tile = 24}});
    const reference::Answer right = reference::solve(data, parameters, form, places);
    EXPECT_THAT(result.mean, Pointwise(DoubleNear(1e-10), right.mean));
    EXPECT_THAT(result.variance, Pointwise(DoubleNear(1e-10), right.variance));
    for (std::size_t i = 0; i < places.size(); ++i) {
      ASSERT_NEAR(result.field_variance[i], right.variance[i] - 0.05, 1e-10);
    }
  }
}

TEST_P(Kriging, WithoutANuggetReturnsTheDataWithNoNegativeVariance) {
  const Observations data = observed_at(square(300, 1), 2);
  const Prediction result = predict(data, {{1, 0.2, 1.2, 0}}, data.places, device());
  EXPECT_THAT(result.mean, Pointwise(DoubleNear(1e-8), data.value.values));
  EXPECT_THAT(result.variance, Each(testing::AllOf(testing::Ge(0), testing::Lt(1e-12))));
}

TEST_P(Kriging, WithANuggetHasNoJumpAtAnObservedPlace) {
  const Observations data = observed_at(square(100, 1), 2);
  Places beside = data.places;
  for (double& x : beside.coordinates[0].values) x += 1e-9;
  const Model model{{1, 0.2, 1.2, 0.1}};
  const Prediction at = predict(data, model, data.places, device());
  const Prediction near = predict(data, model, beside, device());
  EXPECT_THAT(at.mean, Pointwise(DoubleNear(1e-6), near.mean));
  EXPECT_THAT(at.variance, Pointwise(DoubleNear(1e-6), near.variance));
  EXPECT_THAT(at.variance, Each(testing::Gt(0.1)));
}

TEST_P(Kriging, LeavesPlacesThatLackANumberUnknown) {
  const Observations data = observed_at(some_places(40, 2, 1, Distance::euclidean, 1), 2);
  Places places = some_places(3, 2, 1, Distance::euclidean, 3);
  const Model model{{1, 0.2, 1, 0.1}};
  const double right = reference::solve(data, model.parameters, {}, places).mean[1];
  places.coordinates[1].values[0] = places.covariates[0].values[2] = std::nan("");
  EXPECT_THAT(predict(data, model, places, device()).mean,
              testing::ElementsAre(testing::IsNan(), DoubleNear(right, 1e-10), testing::IsNan()));
  EXPECT_THAT(predict(data, model, some_places(0, 2, 1, Distance::euclidean, 3), device()).mean,
              testing::IsEmpty());
  EXPECT_THROW(predict(data, model, square(3, 3), device()), InputError);
}

TEST_P(Kriging, InMixedPrecisionIsOffByUnderAHundredthOfItsOwnUncertainty) {
  const Model model{{1, 0.1, 0.8, 0.01}};
  const Places known = square(2000, 1);
  const Observations data{known, {"z", simulate(known, device(), {model.parameters}).values}};
  const Places places = square(900, 2);
  const Prediction right = predict(data, model, places, device());
  const Prediction mixed = predict(data, model, places, device(),
                                   {.execution = {.precision = Precision::mixed, .tile = 200}});
  EXPECT_GT(mixed.effort.reduced_products, mixed.effort.products / 2);
  for (std::size_t i = 0; i < places.size(); ++i) {
    ASSERT_NEAR(mixed.mean[i], right.mean[i], 0.01 * std::sqrt(right.variance[i]));
    ASSERT_NEAR(mixed.variance[i] / right.variance[i], 1, 0.01);
  }
}

TEST_P(Kriging, TakesNoMoreTilesForMorePlaces) {
  const Observations data = observed_at(square(300, 1), 2);
  const auto peak_for = [&](std::size_t count) {
    device().memory().begin_work();
    predict(data, {{1, 0.2, 1, 0.1}}, square(count, 3), device(), {.execution = {.tile = 64}});
    return device().memory().peak();
  };
  // A place takes a site and seven numbers. Its column of covariances would take 2,400 bytes.
  EXPECT_LE(peak_for(50'000), peak_for(5120) + 50'000 * (48 + 56));
}

TEST(Scores, AreThoseWorkedOutByHand) {
  const double none = std::nan("");
  const Prediction prediction{{0, 10, none, 1, 5}, {1, 4, none, 1, 0}, {}};
  const Scores scores = score(prediction, std::vector<double>{0, 14, 3, none, 4});
  EXPECT_EQ(scores.count, 3);
  EXPECT_DOUBLE_EQ(scores.mae, 5.0 / 3);
  EXPECT_DOUBLE_EQ(scores.rmse, std::sqrt(17.0 / 3));
  // A standard normal's score is 0.233695 at 0, and 1.452792 at 2.
  EXPECT_NEAR(scores.crps, (0.233695 + 2 * 1.452792 + 1) / 3, 1e-6);
  EXPECT_DOUBLE_EQ(scores.coverage, 1.0 / 3);
}

TEST_P(Simulations, HaveTheModelsCovariance) {
  const Places places = square(6, 1);
  const Parameters parameters{2, 0.3, 0.7, 0.5};
  constexpr int draws = 1000;
  std::vector<double> sums(36);
  for (int seed = 0; seed < draws; ++seed) {
    const SimulateOptions options{
        parameters, Distance::euclidean, static_cast<std::uint64_t>(seed), {.tile = 4}};
    const std::vector<double> z = simulate(places, device(), options).values;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += z[i / 6] * z[i % 6];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double right = (i / 6 == i % 6 ? 0.5 : 0) +
                         reference::covariance(places, i / 6, places, i % 6, parameters, {});
    EXPECT_NEAR(sums[i] / draws, right, 4 * 2.5 * std::sqrt(2.0 / draws));
  }
}

TEST_P(Simulations, AreTheSameWithAnyTileAndFitTheirLikelihood) {
  const Places places = random_places(1500, 9);
  SimulateOptions options{.parameters = {2, 0.1, 0.8, 0.01}, .seed = 9};
  const std::vector<double> z = simulate(places, device(), options).values;
  options.execution.tile = 77;
  EXPECT_THAT(simulate(places, Device::cpu(2), options).values, Pointwise(DoubleNear(1e-10), z));
  options.execution.precision = Precision::mixed;
  EXPECT_THAT(simulate(places, device(), options).values, Pointwise(DoubleNear(2e-3), z));

  // The quadratic form is χ² with 1500 degrees of freedom.
  LikelihoodFunction likelihood({places, {"z", z}}, device(), {.form = {.trend = Trend::none}});
  EXPECT_NEAR(likelihood(options.parameters).quadratic_form, 1500, 4 * std::sqrt(3000));
}

}  // namespace
}  // namespace yoke::geo
