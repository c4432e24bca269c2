#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/simulate.hpp>

#include "../support/devices.hpp"
#include "reference.hpp"

namespace yoke::geo {
namespace {

using reference::observed_at;
using reference::some_places;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Parameters usual{1.5, 0.1, 0.8, 0.02};

class Likelihoods : public test::DeviceTest {
 protected:
  [[nodiscard]] Likelihood evaluate(const Observations& data, const Parameters& parameters,
                                    const Execution& execution = {}, const Form& form = {}) const {
    return LikelihoodFunction(data, device(), {.form = form, .execution = execution})(parameters);
  }

  [[nodiscard]] Observations field(std::size_t count, const Parameters& parameters) const {
    const Places places = random_places(count, 5);
    return {places,
            {"z", simulate(places, device(), {.parameters = parameters, .seed = 6}).values}};
  }

  static Observations square(std::size_t count) {
    return observed_at(some_places(count, 2, 0, Distance::euclidean, 3), 4);
  }
};

YOKE_ON_EACH_DEVICE(Likelihoods);

TEST_P(Likelihoods, MatchTheReferenceForRandomModelsAndTiles) {
  std::mt19937_64 random(1);
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const auto between = [&](double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution()(random));
  };
  // With one thread, a GPU has no CPU workers beside it.
  const Device alone = device().is_cuda() ? Device::cuda(0, 1) : device();
  for (int round = 0; round < 40; ++round) {
    SCOPED_TRACE(round);
    const Form form{round % 4 == 3 ? Distance::great_circle : Distance::euclidean,
                    static_cast<Trend>(below(3))};
    const Observations data = observed_at(
        some_places(8 + below(130), 1 + below(3), below(3), form.distance, round), round);
    const Parameters parameters{between(0.1, 10),
                                between(0.01, 1) * (form.distance == Distance::euclidean ? 1 : 1e4),
                                between(0.1, 5), between(0.01, 1)};
    const Execution execution{.tile = static_cast<std::size_t>(9 + below(70)),
                              .synchronous = below(4) == 0};

    const Likelihood result =
        LikelihoodFunction(data, alone, {.form = form, .execution = execution})(parameters);
    const reference::Answer right = reference::solve(data, parameters, form);
    EXPECT_NEAR(result.loglik, right.loglik, 1e-9);
    EXPECT_EQ(alone.is_cuda() ? result.effort.cpu_tasks : result.effort.gpu_tasks, 0);
    ASSERT_EQ(result.coefficients.size(), right.coefficients.size());
    for (std::size_t j = 0; j < right.coefficients.size(); ++j) {
      const double error = right.coefficient_errors[j];
      EXPECT_NEAR(result.coefficients[j].estimate, right.coefficients[j], 1e-9 * error);
      EXPECT_NEAR(result.coefficients[j].standard_error, error, 1e-9 * error);
    }
  }
}

TEST_P(Likelihoods, OfOnePointIsTheNormalDensity) {
  const Observations data{{{{"x", {7}}}}, {"z", {2}}};
  EXPECT_NEAR(evaluate(data, {3, 1, 1, 1}, {}, {.trend = Trend::none}).loglik,
              -std::log(2 * std::sqrt(2 * std::numbers::pi)) - 0.5, 1e-14);
}

TEST_P(Likelihoods, DoNotDependOnTilesBarriersOrWhereTilesAreGenerated) {
  const Observations data = square(1500);
  const double right = evaluate(data, usual, {.tile = 1500}).loglik;
  EXPECT_NEAR(evaluate(data, usual).loglik, right, 1e-8);
  EXPECT_NEAR(evaluate(data, usual, {.tile = 61}).loglik, right, 1e-8);
  EXPECT_NEAR(evaluate(data, usual, {.tile = 256, .synchronous = true}).loglik, right, 1e-8);

  const Likelihood shared = evaluate(data, usual, {.tile = 500, .generate_on = GenerateOn::cpu});
  EXPECT_NEAR(shared.loglik, right, 1e-8);
  EXPECT_GE(shared.effort.cpu_tasks, 6);
  EXPECT_EQ(shared.effort.gpu_tasks > 0, device().is_cuda());
}

TEST_P(Likelihoods, DoNotDependOnTheOrderOfTheRows) {
  const Observations data = square(300);
  Observations reversed = data;
  for (Column& column : reversed.places.coordinates) std::ranges::reverse(column.values);
  std::ranges::reverse(reversed.value.values);
  EXPECT_NEAR(evaluate(reversed, usual).loglik, evaluate(data, usual).loglik, 1e-10);
  EXPECT_EQ(fingerprint(reversed), fingerprint(data));
  std::swap(reversed.value.values[0], reversed.value.values[1]);
  EXPECT_NE(fingerprint(reversed), fingerprint(data));
}

TEST_P(Likelihoods, KeepTheDigitsOfLargeCoordinatesAndValues) {
  Observations near = square(600);
  for (Column& column : near.places.coordinates) {
    for (double& value : column.values) value = std::round(value * 400) / 4;
  }
  for (double& value : near.value.values) value = std::round(value * 1024) / 1024;
  Observations far = near;
  for (double& value : far.places.coordinates[1].values) value += 5'400'000.25;
  for (double& value : far.value.values) value += 1e6;

  const Parameters parameters{1, 10, 0.8, 0.02};
  const Form linear{.trend = Trend::linear};
  const double right = evaluate(near, parameters, {}, linear).loglik;
  EXPECT_NEAR(evaluate(far, parameters, {}, linear).loglik, right, 1e-6);
  const Execution mixed{.precision = Precision::mixed, .accuracy = 0.01, .tile = 64};
  EXPECT_NEAR(evaluate(far, parameters, mixed, linear).loglik, right, 0.01);
}

TEST_P(Likelihoods, OnTheSphereHaveNoSeamAndTakeAnySmoothness) {
  Observations data = observed_at(some_places(400, 2, 0, Distance::great_circle, 8), 9);
  const Form form{Distance::great_circle, Trend::linear};
  // With arcs for chords, this matrix would have negative eigenvalues.
  const Parameters wide{1, 8000, 2.5, 1e-4};
  const double right = evaluate(data, wide, {}, form).loglik;
  for (double& longitude : data.places.coordinates[0].values) longitude += 133;
  EXPECT_NEAR(evaluate(data, wide, {}, form).loglik / right, 1, 1e-9);

  data.places.coordinates[1].values[0] = 333611;
  EXPECT_THAT([&] { (void)evaluate(data, wide, {}, form); },
              ThrowsMessage<InputError>(HasSubstr("takes degrees")));
}

TEST_P(Likelihoods, NameRepeatedPlacesAndGoOnWithANugget) {
  Observations data = square(200);
  for (Column& column : data.places.coordinates) column.values[150] = column.values[11];
  data.file = "soil.csv";
  data.lines.resize(200);
  std::iota(data.lines.begin(), data.lines.end(), 2);

  LikelihoodFunction likelihood(data, device(), {.execution = {.tile = 48}});
  EXPECT_THAT(
      [&] { likelihood({1, 0.1, 0.5, 0}); },
      ThrowsMessage<NotPositiveDefinite>(AllOf(
          HasSubstr("soil.csv: line 13 and line 152 are at the same place"), HasSubstr("nugget"))));
  EXPECT_NEAR(likelihood(usual).loglik, reference::solve(data, usual, {}).loglik, 1e-9);
}

TEST_P(Likelihoods, NameNearlyRepeatedPlacesInAnyPrecision) {
  Observations data = square(200);
  for (Column& column : data.places.coordinates) column.values[150] = column.values[11] + 1e-11;
  for (const Precision precision : {Precision::full, Precision::mixed}) {
    LikelihoodFunction likelihood(data, device(),
                                  {.execution = {.precision = precision, .tile = 48}});
    EXPECT_THAT([&] { likelihood({1, 0.1, 1.5, 0}); },
                ThrowsMessage<NotPositiveDefinite>(AllOf(
                    HasSubstr("row 12 and row 151 are 1.41e-11 apart"), HasSubstr("nugget"))));
    EXPECT_NEAR(likelihood(usual).loglik, reference::solve(data, usual, {}).loglik,
                precision == Precision::full ? 1e-9 : 0.1);
  }
}

TEST_P(Likelihoods, InMixedPrecisionKeepToTheAccuracy) {
  for (const Parameters& parameters :
       {Parameters{1, 0.03, 0.8, 0.01}, Parameters{1, 0.3, 0.8, 0.01}, Parameters{1, 0.3, 0.8, 0},
        Parameters{1, 0.05, 2.5, 1e-4}, Parameters{1e9, 2, 0.3, 0}}) {
    const Observations data = field(2000, parameters);
    const double right = evaluate(data, parameters).loglik;
    for (const double accuracy : {0.1, 1e-4}) {
      SCOPED_TRACE(
          testing::PrintToString(std::tuple(parameters.range, parameters.nugget, accuracy)));
      const Likelihood mixed = evaluate(
          data, parameters, {.precision = Precision::mixed, .accuracy = accuracy, .tile = 200});
      EXPECT_NEAR(mixed.loglik, right, accuracy);
      if (accuracy == 0.1) {
        EXPECT_GT(mixed.effort.reduced_products, mixed.effort.products / 3);
        EXPECT_EQ(mixed.effort.precision_raised, 0);
      }
    }
  }
}

TEST_P(Likelihoods, InMixedPrecisionKeepToTheAccuracyOnValuesThatBelieTheModel) {
  const Observations noise = observed_at(some_places(1000, 2, 3, Distance::euclidean, 1), 2);
  const Parameters smooth{1, 0.1, 1.5, 1e-4};
  const Form form{.trend = Trend::linear};
  const Likelihood right = evaluate(noise, smooth, {}, form);
  ASSERT_GT(right.quadratic_form, 25 * 1000);
  const Device alone = device().is_cuda() ? Device::cuda(0, 1) : device();
  for (const bool synchronous : {false, true}) {
    const Execution mixed{.precision = Precision::mixed, .tile = 150, .synchronous = synchronous};
    const Likelihood result =
        LikelihoodFunction(noise, alone, {.form = form, .execution = mixed})(smooth);
    EXPECT_GT(result.effort.reduced_products, 0);
    EXPECT_NEAR(result.loglik, right.loglik, 0.1);
    EXPECT_NEAR(result.coefficients[5].estimate, right.coefficients[5].estimate, 1e-6);
  }
}

TEST_P(Likelihoods, RaiseThePrecisionIfTheFactorisationFails) {
  const Parameters smooth{1, 0.3, 3, 1e-7};
  const Observations data = field(800, smooth);
  const Likelihood mixed =
      evaluate(data, smooth, {.precision = Precision::mixed, .accuracy = 1e9, .tile = 100});
  EXPECT_EQ(mixed.effort.precision_raised, 1);
  EXPECT_GT(mixed.effort.reduced_products, 0);
  EXPECT_NEAR(mixed.loglik, evaluate(data, smooth, {.tile = 100}).loglik, 1e-5);
}

TEST_P(Likelihoods, HoldLittleMoreThanTheLowerTriangle) {
  const Observations data = square(2048);
  device().memory().begin_work();
  (void)evaluate(data, usual, {.tile = 128});
  EXPECT_THAT(static_cast<double>(device().memory().peak()) / (2048 * 2048 * 8),
              AllOf(testing::Gt(0.5), testing::Lt(0.55)));
  EXPECT_EQ(device().memory().held(), 0);
}

TEST_P(Likelihoods, UnderACapSpillFromAGpuAndAreRefusedOnTheCpu) {
  const Observations data = square(4000);
  const double right = device().is_cuda() ? evaluate(data, usual).loglik : 0;
  device().memory().begin_work(20 << 20);
  if (!device().is_cuda()) {
    EXPECT_THROW((void)evaluate(data, usual, {.method = Method::exact}), OutOfMemory);
    return;
  }
  const Likelihood spilled = evaluate(data, usual);
  EXPECT_TRUE(spilled.effort.spilled);
  EXPECT_NEAR(spilled.loglik, right, 1e-8);
  EXPECT_NEAR(evaluate(data, usual, {.precision = Precision::mixed}).loglik, right, 0.1);
  EXPECT_LE(device().memory().peak(), 20 << 20);
}

TEST_P(Likelihoods, TooLargeForMemoryAreRefusedWithTheSizeNeeded) {
  try {
    const LikelihoodFunction likelihood(square(1'000'000), device(),
                                        {.execution = {.method = Method::exact}});
    FAIL() << "4 TB were granted";
  } catch (const OutOfMemory& error) {
    EXPECT_NEAR(static_cast<double>(error.needed()), 4e12, 0.03e12);
  }
}

TEST_P(Likelihoods, CanBeCancelledAndEvaluatedAgain) {
  const Observations data = square(500);
  bool go_on = false;
  Progress last;
  const auto watch = [&](const Progress& progress) {
    last = progress;
    return go_on;
  };
  LikelihoodFunction likelihood(data, device(), {.execution = {.tile = 32, .progress = watch}});
  EXPECT_THROW(likelihood(usual), Cancelled);
  go_on = true;
  EXPECT_NEAR(likelihood(usual).loglik, evaluate(data, usual).loglik, 1e-9);
  EXPECT_EQ(last.done, last.total);
}

TEST_P(Likelihoods, RefuseWhatCannotBeEvaluatedByName) {
  const auto refused = [&](const Observations& data, const Parameters& parameters,
                           const std::string& cause) {
    EXPECT_THAT([&] { (void)evaluate(data, parameters); },
                ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  const Observations data = square(20);
  refused(data, {-1, 1, 1, 0}, "the variance is -1");
  refused(data, {1, 0, 1, 0}, "the range is 0");
  refused(data, {1, 1, std::nan(""), 0}, "the smoothness is nan");
  refused(data, {1, 1, 1, -0.1}, "the nugget is -0.1");
  refused(square(0), usual, "no observations");

  Observations changed = data;
  changed.value.values[4] = std::nan("");
  refused(changed, usual, "row 5: 'z' is nan");
  changed = data;
  changed.places.covariates = {{"depth", std::vector<double>(20, 3)}};
  refused(changed, usual, "'depth' is constant");
  changed.places.covariates[0].values.pop_back();
  refused(changed, usual, "'depth' has 19 values");
}

}  // namespace
}  // namespace yoke::geo
