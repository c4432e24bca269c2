#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/screening.hpp>
#include <yoke/geo/simulate.hpp>

#include "../support/devices.hpp"
#include "../support/test_data.hpp"
#include "reference.hpp"

namespace yoke::geo {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Numbers = std::vector<double>;

/// The most that a random walk uphill from the model finds, by steps of every size.
double brute_maximum(const Observations& data, const Model& model, const SomeParameters& fixed,
                     const Device& device) {
  LikelihoodFunction likelihood(data, device, {.form = model.form});
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Parameters best = model.parameters;
  double top = likelihood(best).loglik;
  for (int step = 0; step < 200; ++step) {
    const auto jump = [&] { return std::pow(0.3, step % 5) * normal(random); };
    Parameters p = best;
    p.range = fixed.range.value_or(p.range * std::exp(jump()));
    if (step % 6 == 0)
      p.smoothness = fixed.smoothness.value_or(std::min(p.smoothness * std::exp(jump() / 3), 50.0));
    // The variance follows the range along the ridge, or few steps would go up.
    const double ridge = std::pow(p.range / best.range, 2 * std::min(p.smoothness, 1.5));
    p.variance = fixed.variance.value_or(p.variance * ridge * std::exp(jump() / 5));
    const double noise = std::max(p.nugget, 1e-3 * p.variance);
    p.nugget = fixed.nugget.value_or(std::max(p.nugget + noise * jump() / 2, 0.0));
    try {
      const double loglik = likelihood(p).loglik;
      if (loglik > top) std::tie(top, best) = std::pair(loglik, p);
    } catch (const NotPositiveDefinite&) {
      continue;
    }
  }
  return top;
}

Places places_in(std::size_t count, int axes, Distance distance = {}) {
  return reference::some_places(count, axes, 0, distance, 1);
}

Observations drawn(const Places& places, const Parameters& parameters, Distance distance = {}) {
  const SimulateOptions options{.parameters = parameters, .distance = distance, .seed = 7};
  return {.places = places, .value = {"z", simulate(places, Device::cpu(1), options).values}};
}

Observations field(std::size_t count, const Parameters& parameters = {2, 0.15, 1, 0.1}) {
  return drawn(places_in(count, 2), parameters);
}

Observations reference_data(const std::string& file, const std::array<std::string, 3>& names) {
  std::ifstream lines(test::data_folder() / "geo" / file);
  std::vector<Column> all;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    std::size_t i = 0;
    for (std::string cell; std::getline(cells, cell, ','); ++i) {
      i < all.size() ? all[i].values.push_back(std::stod(cell)) : all.push_back({cell, {}});
    }
  }
  const auto column = [&](int i) { return *std::ranges::find(all, names[i], &Column::name); };
  return {.places = {.coordinates = {column(0), column(1)}}, .value = column(2)};
}

class Fits : public test::DeviceTest {
 protected:
  Model expect_maximum(const Observations& data, const FitOptions& options) {
    const Fit result = fit(data, device(), options);
    const Model& model = result.model;
    EXPECT_TRUE(model.converged);
    EXPECT_NEAR(model.loglik, reference::solve(data, model.parameters, model.form).loglik, 1e-6);
    EXPECT_GT(model.loglik, brute_maximum(data, model, options.fixed, device()) - 1e-3);
    return model;
  }

  void expect_refusal(const Observations& data, const std::string& words) {
    EXPECT_THAT([&] { fit(data, device()); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }
};

TEST_P(Fits, ReachWhatFieldsFoundForMeuse) {
  YOKE_SKIP_WITHOUT_DATA();
  const Observations data = reference_data("meuse.csv", {"x", "y", "log_zinc"});
  EXPECT_GT(fit(data, device(), {.fixed = {.smoothness = 1}}).model.loglik, -97.361315 - 1e-4);
  EXPECT_GT(fit(data, device(), {.fixed = {.smoothness = 1.5}}).model.loglik, -97.377339 - 1e-4);
  EXPECT_NEAR(fit(data, device()).model.parameters.smoothness, 1.19, 0.02);
}

TEST_P(Fits, ReachWhatFieldsFoundForRainfallInFewEvaluations) {
  YOKE_SKIP_WITHOUT_DATA();
  const Observations data = reference_data("rainfall.csv", {"xs", "ys", "log_precip"});
  const Fit linear =
      fit(data, device(), {.form = {.trend = Trend::linear}, .fixed = {.smoothness = 1}});
  const Fit constant = fit(data, device(), {.fixed = {.smoothness = 0.5}});
  EXPECT_GT(linear.model.loglik, 211.595541 - 1e-3);
  EXPECT_GT(constant.model.loglik, 232.798736 - 1e-3);
  EXPECT_LE(linear.model.evaluations + constant.model.evaluations, 70);
  EXPECT_THAT(linear.warnings, IsEmpty());
}

TEST_P(Fits, ReachTheMaximumWhicheverParametersAreFixedAndKeepThoseExactly) {
  const Observations data = field(50);
  for (unsigned mask = 0; mask < 16; ++mask) {
    SCOPED_TRACE(mask);
    const auto given = [&](int bit, double value) {
      return (mask >> bit & 1) != 0 ? std::optional(value) : std::nullopt;
    };
    const SomeParameters fixed{given(0, 1.7), given(1, 0.13), given(2, 0.9), given(3, 0.07)};
    const Parameters p = expect_maximum(data, {.fixed = fixed}).parameters;
    EXPECT_EQ(fixed, (SomeParameters{given(0, p.variance), given(1, p.range),
                                     given(2, p.smoothness), given(3, p.nugget)}));
  }
}

TEST_P(Fits, EvaluateOnceIfOnlyTheScaleIsLeft) {
  const Observations data = field(50);
  for (const auto variance : {std::optional(2.0), std::optional<double>()}) {
    EXPECT_EQ(expect_maximum(data, {.fixed = {variance, 0.1, 0.5, 0}}).evaluations, 1);
  }
}

TEST_P(Fits, WorkOnALineInSpaceAndOnTheSphere) {
  expect_maximum(drawn(places_in(60, 1), {1, 0.05, 1.5, 0.01}), {});
  expect_maximum(drawn(places_in(60, 3), {1, 0.3, 0.5, 0.05}), {});
  const Places globe = places_in(60, 2, Distance::great_circle);
  expect_maximum(drawn(globe, {1, 3000, 1, 0.05}, Distance::great_circle),
                 {.form = {.distance = Distance::great_circle}});
}

TEST_P(Fits, FindANuggetOfExactlyZeroWithoutAlarm) {
  const Observations data = field(80, {1, 0.2, 1.5, 0});
  const Fit result = fit(data, device(), {.fixed = {.smoothness = 0.5}, .standard_errors = true});
  EXPECT_EQ(result.model.parameters.nugget, 0);
  EXPECT_THAT(result.model.at_bound, ElementsAre("nugget"));
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_FALSE(result.model.standard_errors.nugget);
  EXPECT_TRUE(result.model.standard_errors.range);
  EXPECT_NEAR(result.model.loglik,
              expect_maximum(data, {.fixed = {.smoothness = 0.5, .nugget = 0}}).loglik, 1e-4);
}

TEST_P(Fits, DoNotDependOnUnitsOrOffsets) {
  const Observations data = field(60);
  const Model plain = fit(data, device(), {.fixed = {.smoothness = 1}}).model;
  for (const double unit : {1e-30, 1e30}) {
    Observations scaled = data;
    for (double& value : scaled.value.values) value = (value + 1e6) * unit;
    for (Column& column : scaled.places.coordinates) {
      for (double& x : column.values) x = (x + 5.4e6) / unit;
    }
    const Model model = fit(scaled, device(), {.fixed = {.smoothness = 1}}).model;
    EXPECT_NEAR(model.loglik + 60 * std::log(unit), plain.loglik, 1e-3);
    EXPECT_NEAR(model.parameters.range * unit / plain.parameters.range, 1, 0.02);
  }
}

TEST_P(Fits, SayWhenThereIsNoSpatialCorrelation) {
  // Neighbours that differ more than strangers do: any correlation makes the fit worse.
  Observations data{.places = {.coordinates = {{"x", {}}}}, .value = {"z", {}}};
  for (int i = 0; i < 40; ++i) {
    data.places.coordinates[0].values.push_back(i);
    data.value.values.push_back(i % 2 == 0 ? 1 : -1);
  }
  const Fit result = fit(data, device(), {.standard_errors = true});
  EXPECT_TRUE(result.model.converged);
  EXPECT_NEAR(result.model.parameters.nugget, 1, 1e-6);
  EXPECT_THAT(result.warnings,
              ElementsAre(HasSubstr("no spatial correlation"), HasSubstr("no standard errors")));
  EXPECT_THAT(fit(data, device(), {.fixed = {.nugget = 0}}).model.at_bound, ElementsAre("range"));
  expect_maximum(field(60, {1e-9, 0.1, 0.5, 1}), {});
}

TEST_P(Fits, TakeRepeatedPlacesAsEvidenceOfANugget) {
  Places places = places_in(60, 2);
  for (Column& column : places.coordinates)
    std::copy_n(column.values.begin(), 10, &column.values[50]);
  Observations data = drawn(places, {1, 0.2, 1, 0.01});
  EXPECT_GT(expect_maximum(data, {}).parameters.nugget, 1e-3);
  EXPECT_THAT([&] { fit(data, device(), {.fixed = {.nugget = 0}}); },
              ThrowsMessage<NotPositiveDefinite>(HasSubstr("at the same place")));

  std::copy_n(data.value.values.begin(), 10, &data.value.values[50]);
  expect_refusal(data, "row 51 repeats row 1");
  data = screen(data, std::nullopt, {.repeats = Handling::keep}).data;
  EXPECT_THAT(fit(data, device(), {.fixed = {.smoothness = 1}}).warnings,
              Contains(HasSubstr("some rows repeat others")));
}

TEST_P(Fits, StopShortOfASingularMatrixForSmoothValuesWithoutNoise) {
  Observations data{.places = places_in(100, 2), .value = {"z", {}}};
  for (std::size_t i = 0; i < 100; ++i) {
    const auto& axes = data.places.coordinates;
    data.value.values.push_back(std::sin(3 * axes[0].values[i]) * std::exp(axes[1].values[i]));
  }
  const Fit free = fit(data, device());
  EXPECT_THAT(free.warnings, Contains(HasSubstr("singular")));
  EXPECT_GT(free.model.loglik, fit(data, device(), {.fixed = {.smoothness = 2.5}}).model.loglik);
  // The model must be of use: another order of the arithmetic factorises it too, and agrees.
  LikelihoodFunction other(data, device(), {.execution = {.tile = 32}});
  EXPECT_NEAR(other(free.model.parameters).loglik, free.model.loglik, 0.05);

  const Fit bare = fit(data, device(), {.fixed = {.nugget = 0}});
  EXPECT_FALSE(bare.model.converged);
  EXPECT_THAT(bare.warnings, Contains(HasSubstr("singular")));
}

TEST_P(Fits, RefuseDataThatCannotBeFitted) {
  expect_refusal(field(5), "too few points");
  Observations data = field(20);
  data.places.covariates = {{"copy", data.value.values}};
  expect_refusal(data, "the trend gives z exactly");
  data.places.covariates.clear();
  for (Column& column : data.places.coordinates) std::ranges::fill(column.values, 3);
  expect_refusal(data, "at the same place");
  std::ranges::fill(data.value.values, 7);
  data = screen(data, std::nullopt, {.repeats = Handling::keep}).data;
  expect_refusal(data, "every value of z is 7");
  EXPECT_THROW(fit(field(20), device(), {.fixed = {.range = -1}}), InputError);
}

TEST_P(Fits, ReturnTheBestSoFarWhenEvaluationsRunOut) {
  double best = -1e300;
  const auto watch = [&](const FitStep& step) {
    best = std::max(best, step.loglik.value_or(best));
    return true;
  };
  const Fit result = fit(field(50), device(), {.max_evaluations = 9, .on_step = watch});
  EXPECT_FALSE(result.model.converged);
  EXPECT_EQ(result.model.loglik, best);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("did not converge by evaluation 9")));
}

TEST_P(Fits, GiveTheCoefficientsOfTheirOwnParameters) {
  const Observations data = field(60);
  const Form form{.trend = Trend::linear};
  const Model model = fit(data, device(), {.form = form, .fixed = {.smoothness = 1}}).model;
  const Likelihood direct = LikelihoodFunction(data, device(), {.form = form})(model.parameters);
  ASSERT_EQ(model.coefficients.size(), 3);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_NEAR(model.coefficients[i].estimate, direct.coefficients[i].estimate, 1e-9);
    EXPECT_NEAR(model.coefficients[i].standard_error, direct.coefficients[i].standard_error, 1e-9);
  }
}

using Member = double Parameters::*;

/// From second differences of the reference likelihood in the logarithms of the parameters.
Numbers plain_standard_errors(const Observations& data, const Parameters& top,
                              const std::vector<Member>& fitted) {
  constexpr double step = 1e-3;
  const std::size_t size = fitted.size();
  std::vector<Numbers> information(size, Numbers(size));
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (const auto& [a, b] : {std::pair(1, 1), {1, -1}, {-1, 1}, {-1, -1}}) {
        Parameters p = top;
        p.*fitted[i] *= std::exp(a * step);
        p.*fitted[j] *= std::exp(b * step);
        information[i][j] -= a * b * reference::solve(data, p, {}).loglik / (4 * step * step);
      }
      information[j][i] = information[i][j];
    }
  }
  // With the others eliminated, what is left of a parameter's information is one over its variance.
  Numbers errors;
  for (std::size_t kept = 0; kept < size; ++kept) {
    std::vector<Numbers> left = information;
    for (std::size_t k = 0; k < size; ++k) {
      if (k == kept) continue;
      const Numbers pivot = left[k];
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j < size; ++j) left[i][j] -= pivot[i] * pivot[j] / pivot[k];
      }
    }
    errors.push_back(top.*fitted[kept] / std::sqrt(left[kept][kept]));
  }
  return errors;
}

TEST_P(Fits, GiveTheStandardErrorsOfTheObservedInformation) {
  const Observations data = field(130, {2, 0.1, 1, 0.1});
  for (const SomeParameters& fixed :
       std::vector<SomeParameters>{{}, {.variance = 2}, {.smoothness = 1, .nugget = 0.1}}) {
    const Model model = fit(data, device(), {.fixed = fixed, .standard_errors = true}).model;
    const SomeParameters& errors = model.standard_errors;
    std::vector<Member> fitted;
    Numbers found;
    for (const auto& [member, given, error] :
         {std::tuple(&Parameters::variance, fixed.variance, errors.variance),
          {&Parameters::range, fixed.range, errors.range},
          {&Parameters::smoothness, fixed.smoothness, errors.smoothness},
          {&Parameters::nugget, fixed.nugget, errors.nugget}}) {
      ASSERT_NE(given.has_value(), error.has_value()) << testing::PrintToString(model.at_bound);
      if (given) continue;
      fitted.push_back(member);
      found.push_back(*error);
    }
    const Numbers expected = plain_standard_errors(data, model.parameters, fitted);
    for (std::size_t i = 0; i < fitted.size(); ++i) EXPECT_NEAR(found[i] / expected[i], 1, 0.02);
  }
}

TEST_P(Fits, StartFromASubsetThatLacksARareCovariate) {
  Observations data = field(1100, {1, 0.05, 0.5, 0.1});
  for (std::size_t row = 0; row < 6; ++row) {
    data.places.covariates.push_back({"only_" + std::to_string(row), Numbers(data.size())});
    data.places.covariates.back().values[row] = 1;
  }
  FitOptions options{.fixed = {.smoothness = 0.5}};
  const Fit exact = fit(data, device(), options);
  EXPECT_GT(exact.subset_evaluations, 0);
  EXPECT_LE(exact.model.evaluations, 25);
  EXPECT_TRUE(exact.model.converged);

  options.execution = {.precision = Precision::mixed, .tile = 128};
  const Fit mixed = fit(data, device(), options);
  EXPECT_NEAR(mixed.model.loglik, exact.model.loglik, options.execution.accuracy);
  EXPECT_LE(mixed.model.evaluations, 20);
}

TEST_P(Fits, RefuseASetThatIsTooLargeBeforeAnyEvaluation) {
  const Observations data = field(1100);
  device().memory().begin_work(1 << 20);
  device().host().memory().begin_work(1 << 20);
  const auto forbid = [](const FitStep&) { return false; };
  EXPECT_THROW(fit(data, device(), {.on_step = forbid, .execution = {.method = Method::exact}}),
               OutOfMemory);
}

YOKE_ON_EACH_DEVICE(Fits);

}  // namespace
}  // namespace yoke::geo
