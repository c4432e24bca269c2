#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/simulate.hpp>
#include <yoke/geo/validate.hpp>

#include "../support/devices.hpp"
#include "survey_cases.hpp"

// Anisotropy, time, several variables, transforms, blocks, validation and draws.
namespace yoke::geo {
namespace {

using reference::solve_densely;
using reference::survey_case;
using reference::survey_cases;
using reference::SurveyCase;

class Survey : public test::DeviceTest {};

YOKE_ON_EACH_DEVICE(Survey);

/// The exact method in several tiles, and the approximation with every point as a neighbour.
std::vector<Execution> both_methods() { return {{.tile = 48}, {.neighbors = 200}}; }

/// New places, and then those of the first two rows.
Places places_beside(const SurveyCase& model, const Observations& data, std::size_t count) {
  Places places = model.places(count, 99);
  for (std::size_t row = 0; row < 2; ++row) {
    for (std::size_t i = 0; i < places.coordinates.size(); ++i) {
      places.coordinates[i].values.push_back(data.places.coordinates[i].values[row]);
    }
    if (places.has_time()) places.time.values.push_back(data.places.time.values[row]);
  }
  return places;
}

const std::vector<double>& gaussian_mean(const Prediction& prediction) {
  return prediction.gaussian ? prediction.gaussian->mean : prediction.mean;
}

const std::vector<double>& gaussian_variance(const Prediction& prediction) {
  return prediction.gaussian ? prediction.gaussian->variance : prediction.variance;
}

TEST_P(Survey, EveryModelHasTheDenseLikelihoodAndPredictions) {
  for (const SurveyCase& model : survey_cases()) {
    const Observations data = model.data(70, 1);
    const Places places = places_beside(model, data, 8);
    const reference::DenseAnswer right = solve_densely(model, data, places);
    for (const Execution& execution : both_methods()) {
      SCOPED_TRACE(model.name + " with neighbours: " + std::to_string(execution.neighbors));
      EXPECT_NEAR(
          LikelihoodFunction(data, device(), {model.form, execution})(model.parameters).loglik,
          right.loglik, 1e-9);
      const Prediction prediction = predict(data, model.model(), places, device(), {execution});
      for (std::size_t i = 0; i < places.size(); ++i) {
        EXPECT_NEAR(gaussian_mean(prediction)[i], right.mean[i], 1e-9);
        EXPECT_NEAR(gaussian_variance(prediction)[i], right.covariance[i][i], 1e-9);
      }
    }
    if (model.form.transform != Transform::none) continue;
    const std::vector<double> matrix =
        prediction_covariance(data, model.model(), places, true, device(), {{.tile = 48}});
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      ASSERT_NEAR(matrix[i], right.covariance[i / places.size()][i % places.size()], 1e-9)
          << model.name;
    }
  }
}

TEST_P(Survey, EveryModelKeepsItsAccuracyInMixedPrecision) {
  for (const SurveyCase& model : survey_cases()) {
    const Observations data = model.data(130, 2);
    const Likelihood mixed = LikelihoodFunction(
        data, device(),
        {model.form, {.precision = Precision::mixed, .accuracy = 0.01, .tile = 32}})(
        model.parameters);
    EXPECT_GT(mixed.effort.reduced_products, 0U) << model.name;
    EXPECT_NEAR(mixed.loglik,
                LikelihoodFunction(data, device(), {model.form})(model.parameters).loglik, 0.01)
        << model.name;
  }
}

TEST_P(Survey, LeavingOneOutIsPredictingFromTheRest) {
  for (const char* name : {"gneiting", "errors", "box_cox", "coregionalisation"}) {
    const SurveyCase& model = survey_case(name);
    const Observations data = model.data(70, 3);
    const std::size_t known = data.variables() == 1 ? 70 : 56;
    std::vector<Validation> results{validate(data, model.model(), device(), {.folds = known})};
    for (const Execution& execution : both_methods()) {
      results.push_back(validate(data, model.model(), device(), {.execution = execution}));
    }
    for (const std::size_t row : {1U, 2U, 69U}) {
      Observations rest = data;
      rest.value.values[row] = NAN;
      const auto right = solve_densely(model, rest, rows_of(data.places, std::vector{row}));
      const double error = model.has_errors ? data.error_variances[0].values[row] : 0;
      for (const Validation& result : results) {
        EXPECT_EQ(result.scores.count, known);
        EXPECT_NEAR(gaussian_mean(result.prediction)[row], right.mean[0], 1e-8) << name;
        EXPECT_NEAR(gaussian_variance(result.prediction)[row], right.covariance[0][0] + error, 1e-8)
            << name;
      }
    }
  }
}

TEST_P(Survey, SpatialFoldsAreRegionsAndSoAHarderTest) {
  const SurveyCase& model = survey_case("wendland");
  const Observations data = model.data(200, 4);
  const Validation blocks =
      validate(data, model.model(), device(), {.folds = 4, .spatial_blocks = true});
  const Validation random = validate(data, model.model(), device(), {.folds = 4});
  for (const std::uint32_t fold : {1U, 2U, 3U, 4U}) {
    EXPECT_EQ(std::ranges::count(blocks.folds, fold), 50);
    EXPECT_EQ(std::ranges::count(random.folds, fold), 50);
  }
  EXPECT_GT(blocks.scores.rmse, 1.3 * random.scores.rmse);
}

TEST_P(Survey, ABlockIsTheMeanOfItsPoints) {
  for (const char* name : {"geometric", "sphere_time"}) {
    const SurveyCase& model = survey_case(name);
    const Observations data = model.data(60, 5);
    const Places centres = model.places(5, 6);
    const std::vector<double> sides =
        model.has_time ? std::vector{8.0, 4.0} : std::vector{0.2, 0.1};
    Places parts = rows_of(centres, std::vector<std::size_t>(9, 4));
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts.coordinates[0].values[i] += sides[0] * (static_cast<double>(i % 3) - 1) / 3;
      parts.coordinates[1].values[i] += sides[1] * (std::floor(static_cast<double>(i) / 3) - 1) / 3;
    }
    const reference::DenseAnswer right = solve_densely(model, data, parts);
    double sum = -9 * model.parameters.nugget;
    for (const auto& row : right.covariance) sum += std::reduce(row.begin(), row.end());
    for (const Execution& execution : both_methods()) {
      const Prediction block = predict(data, model.model(), centres, device(),
                                       {.execution = execution, .block = sides, .block_points = 3});
      EXPECT_NEAR(block.mean[4], std::reduce(right.mean.begin(), right.mean.end()) / 9, 1e-9)
          << name;
      EXPECT_NEAR(block.variance[4], sum / 81, 1e-9) << name;
    }
  }
}

TEST_P(Survey, ConditionalDrawsHaveTheKrigingMeanAndCovariance) {
  constexpr std::size_t draws = 6000;
  const SurveyCase& model = survey_case("coregionalisation");
  // So few data leave the mean uncertain enough to matter.
  const Observations data = model.data(12, 7);
  const Places places = places_beside(model, data, 6);
  const reference::DenseAnswer right = solve_densely(model, data, places);
  for (const Execution& execution : both_methods()) {
    const auto drawn = conditional_draws(data, model.model(), places, device(),
                                         {.draws = draws, .seed = 8, .execution = execution})
                           .draws;
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        double mean = 0;
        double product = 0;
        for (const std::vector<double>& draw : drawn) {
          mean += (draw[i] - right.mean[i]) / draws;
          product += (draw[i] - right.mean[i]) * (draw[j] - right.mean[j]) / draws;
        }
        const auto& c = right.covariance;
        EXPECT_NEAR(mean, 0, 4 * std::sqrt(c[i][i] / draws));
        EXPECT_NEAR(product, c[i][j],
                    4 * std::sqrt((c[i][i] * c[j][j] + c[i][j] * c[i][j]) / draws));
      }
    }
  }
}

TEST_P(Survey, DrawsWithoutANuggetPassThroughTheData) {
  const Observations data = survey_case("wendland").data(40, 9);
  const Model model{{.range = 0.1, .smoothness = 1.5}};
  const Places twice = rows_of(data.places, std::vector<std::size_t>{0, 1, 1});
  for (const Execution& execution : both_methods()) {
    const auto drawn =
        conditional_draws(data, model, twice, device(), {.execution = execution}).draws.front();
    EXPECT_THAT(drawn, testing::Pointwise(
                           testing::DoubleNear(1e-4),
                           {data.value.values[0], data.value.values[1], data.value.values[1]}));
  }
}

TEST_P(Survey, ValuesComeBackFromATransformAsTheirDrawsDo) {
  const SurveyCase& model = survey_case("box_cox");
  const Observations data = model.data(30, 10);
  const Places places{{{"x", {0.5, 0.55}}, {"y", {0.5, 0.5}}}};
  for (const double power : {0.0, 0.3}) {
    Model transformed = model.model();
    transformed.parameters.set("box_cox_lambda", power);
    const Prediction prediction = predict(data, transformed, places, device());
    const auto drawn =
        conditional_draws(data, transformed, places, device(), {.draws = 20'000}).draws;
    const auto mean_of = [&](auto term) {
      double sum = 0;
      for (std::size_t i = 0; i < drawn.size(); ++i)
        sum += term(drawn[i], drawn[(i + 1) % drawn.size()]);
      return sum / static_cast<double>(drawn.size());
    };
    const std::vector<double>& mean = prediction.mean;
    const double variance = prediction.variance[0];
    EXPECT_NEAR(mean_of([](auto& y, auto&) { return y[0]; }), mean[0], 0.03 * std::sqrt(variance));
    EXPECT_NEAR(mean_of([&](auto& y, auto&) { return std::pow(y[0] - mean[0], 2); }), variance,
                0.07 * variance);
    EXPECT_NEAR(mean_of([&](auto& y, auto&) { return (y[0] - mean[0]) * (y[1] - mean[1]); }),
                prediction_covariance(data, transformed, places, true, device())[1],
                0.05 * variance);
    EXPECT_NEAR(mean_of([&](auto& y, auto&) { return y[0] < prediction.lower[0]; }), 0.025, 0.005);
    EXPECT_NEAR(mean_of([&](auto& y, auto&) { return y[0] > prediction.upper[0]; }), 0.025, 0.005);
    const double value = 1.2 * mean[0];
    EXPECT_NEAR(mean_of([&](auto& y, auto& other) {
                  return std::abs(y[0] - value) - std::abs(y[0] - other[0]) / 2;
                }),
                score(prediction, std::vector{value, std::nan("")}).crps,
                0.02 * std::sqrt(variance));
  }
}

class SurveyFit : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Of, SurveyFit,
                         testing::Values("nested", "geometric", "layered", "axes", "sphere_time",
                                         "gneiting", "errors", "box_cox", "coregionalisation",
                                         "parsimonious", "exponential"),
                         [](const auto& test) { return test.param; });

TEST_P(SurveyFit, IsAMaximumWithTheCurvatureOfItsStandardErrors) {
  const SurveyCase& truth = survey_case(GetParam());
  const Observations data = truth.data(160, 11);
  const Device cpu = Device::cpu(1);
  const Model model = fit(data, cpu, {.form = truth.form, .standard_errors = true}).model;
  ASSERT_TRUE(model.converged);
  LikelihoodFunction likelihood(data, cpu, {truth.form});
  EXPECT_NEAR(likelihood(model.parameters).loglik, model.loglik, 1e-8);
  EXPECT_GT(model.loglik, likelihood(truth.parameters).loglik);
  const auto count =
      static_cast<double>(named_parameters(model).size() + model.coefficients.size());
  EXPECT_NEAR(*model.aic, 2 * count - 2 * model.loglik, 1e-9);

  // With the rest at their best, a parameter that is off by s standard errors costs s² / 2.
  ASSERT_FALSE(model.standard_errors.named().empty());
  const std::string name = model.standard_errors.named().back().first;
  const double value = *model.parameters.find(name);
  const double step = std::min(0.2 * *model.standard_errors.find(name), 0.05 * std::abs(value));
  double cost = 0;
  for (const double side : {-step, step}) {
    FitOptions held{.form = truth.form};
    held.fixed.set(name, value + side);
    const double loglik = fit(data, cpu, held).model.loglik;
    EXPECT_LT(loglik, model.loglik + 1e-3) << name;
    cost += model.loglik - loglik;
  }
  const double expected = std::pow(step / *model.standard_errors.find(name), 2);
  EXPECT_NEAR(cost, expected, 0.15 * expected + 1e-3) << name;
}

void expect_refusal(const Observations& data, const FitOptions& options, const std::string& cause) {
  EXPECT_THAT([&] { fit(data, Device::cpu(1), options); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
}

TEST(SurveyModels, ThatAreNotValidAreRefused) {
  const Observations globe = survey_case("sphere_time").data(40, 12);
  const Observations plane = survey_case("errors").data(40, 12);
  expect_refusal(globe, {{Distance::great_circle, Trend::constant, "spherical"}},
                 "at most 3 dimensions");
  expect_refusal(globe, {{Distance::great_circle}, {.others = {{"ratio", 0.5}}}},
                 "not valid on the sphere");
  expect_refusal(plane, {{.covariance = "gneiting"}}, "--time");
  expect_refusal(plane, {{.trend = Trend::linear, .mean = {3}}}, "a known mean is the whole trend");
  Observations bad = plane;
  bad.value.values[6] = 0;
  std::ranges::for_each(bad.value.values, [](double& value) { value = std::abs(value); });
  expect_refusal(bad, {{.transform = Transform::log}}, "row 7: 'first' is 0");
  bad.error_variances[0].values[3] = -1;
  expect_refusal(bad, {}, "row 4: 'error' is -1");

  const Parameters contradiction{
      .others = {{"correlation", 0.9}, {"correlation_2", 0.9}, {"correlation_3", -0.9}}};
  EXPECT_THROW(Parameterisation({}, {.variables = 3}).check(contradiction), InputError);
}

TEST(SurveyModels, NeedARangeForEachUnit) {
  Observations data = survey_case("axes").data(60, 13);
  const Model before =
      fit(data, Device::cpu(1), {{.anisotropy = Anisotropy::axes}, {.smoothness = 1.5}}).model;
  for (double& depth : data.places.coordinates[2].values) depth /= 1024;
  expect_refusal(data, {}, "seem to be in different units");
  EXPECT_NO_THROW(fit(data, Device::cpu(1), {.fixed = {.smoothness = 1.5}, .has_one_unit = true}));
  const Model after =
      fit(data, Device::cpu(1), {{.anisotropy = Anisotropy::axes}, {.smoothness = 1.5}}).model;
  EXPECT_NEAR(after.loglik, before.loglik, 1e-3);
}

TEST(SurveyModels, HaveTheSameRestrictedPowerInAnyUnit) {
  Observations data = survey_case("exponential").data(60, 15);
  for (double& value : data.value.values) value = std::pow(value + 1, 1.5);
  const FitOptions options{{.trend = Trend::linear,
                            .covariance = "exponential",
                            .transform = Transform::box_cox,
                            .reml = true}};
  const double power = *fit(data, Device::cpu(1), options).model.parameters.find("box_cox_lambda");
  for (double& value : data.value.values) value *= 1e4;
  EXPECT_NEAR(*fit(data, Device::cpu(1), options).model.parameters.find("box_cox_lambda"), power,
              0.01);
  EXPECT_GT(power, 0);
}

TEST(SurveyModels, FitACorrelationBesideTwoThatAreHeld) {
  Observations data = survey_case("coregionalisation").data(60, 16);
  data.secondary.push_back(survey_case("exponential").data(60, 17).value);
  FitOptions options{{.covariance = "exponential"},
                     {.others = {{"correlation_2", 0.8}, {"correlation_3", 0.8}}}};
  const Model model = fit(data, Device::cpu(1), options).model;
  EXPECT_GE(model.parameters.find("correlation"), 0.279);
  EXPECT_EQ(variables_of(model, "correlation"), "first and second");
  options.fixed.set("correlation", 0.2);
  expect_refusal(data, options, "contradict each other");
}

TEST(SurveyPredictions, SayIfAllThePlacesAreOutOfReach) {
  const SurveyCase& model = survey_case("exponential");
  const Observations data = model.data(30, 18);
  const auto warnings_at = [&](const std::vector<double>& xs) {
    return predict(data, model.model(), {{{"x", xs}, {"y", {0.5, 0.5}}}}, Device::cpu(1)).warnings;
  };
  EXPECT_THAT(warnings_at({50, 60}), testing::ElementsAre(testing::HasSubstr("only the trend")));
  EXPECT_THAT(warnings_at({50, 0.5}), testing::IsEmpty());
}

TEST(SurveyPredictions, CanLeaveOutWholeRows) {
  const SurveyCase& model = survey_case("coregionalisation");
  const Observations data = model.data(50, 19);
  const Validation whole =
      validate(data, model.model(), Device::cpu(1), {.folds = 40, .whole_rows = true});
  Observations rest = data;
  rest.value.values[2] = rest.secondary[0].values[2] = NAN;
  EXPECT_NEAR(whole.prediction.mean[2],
              solve_densely(model, rest, rows_of(data.places, std::vector<std::size_t>{2})).mean[0],
              1e-9);
}

TEST(SurveyFactors, GiveNoNumberForALevelThatWasNotSeen) {
  const SurveyCase& model = survey_case("exponential");
  Observations data = model.data(30, 14);
  std::vector<std::string> rocks(30, "shale");
  std::fill_n(rocks.begin(), 10, "chalk");
  rocks.back() = "tuff";
  data.places.covariates.push_back(factor_of("rock", rocks));
  Places places = rows_of(data.places, std::vector<std::size_t>{20, 20, 20});
  places.covariates = {factor_of("rock", std::vector<std::string>{"basalt", "shale", ""})};
  const Prediction prediction = predict(data, model.model(), places, Device::cpu(1));
  const double own = predict(data, model.model(), data.places, Device::cpu(1)).mean[20];
  EXPECT_THAT(
      prediction.mean,
      testing::ElementsAre(testing::IsNan(), testing::DoubleNear(own, 1e-12), testing::IsNan()));
  EXPECT_THAT(prediction.warnings, testing::ElementsAre(testing::HasSubstr("basalt")));
  EXPECT_THAT(score(prediction, std::vector{1.0, 1.0, 1.0}).warning,
              testing::HasSubstr("validate"));
  for (const Execution& execution : both_methods()) {
    const Validation validation =
        validate(data, model.model(), Device::cpu(1), {.execution = execution});
    EXPECT_TRUE(std::isnan(validation.prediction.mean.back()));
    EXPECT_EQ(validation.scores.count, 29U);
  }
}

}  // namespace
}  // namespace yoke::geo
