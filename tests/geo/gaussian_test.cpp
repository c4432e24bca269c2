#include <cmath>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/predict.hpp>

#include "../support/devices.hpp"
#include "reference.hpp"

namespace yoke::geo {
namespace {

class Gaussian : public test::DeviceTest {};

YOKE_ON_EACH_DEVICE(Gaussian);

TEST_P(Gaussian, LikelihoodAndKrigingMatchTheTextbook) {
  for (const Distance distance : {Distance::euclidean, Distance::great_circle}) {
    const Form form{distance, Trend::linear, "gaussian"};
    const Parameters parameters{
        .variance = 1.7, .range = distance == Distance::euclidean ? 0.25 : 3000, .nugget = 0.05};
    const Observations data =
        reference::observed_at(reference::some_places(150, 2, 1, distance, 1), 2);
    const Places places = reference::some_places(20, 2, 1, distance, 3);
    const reference::Answer right = reference::solve(data, parameters, form, places);

    const Execution execution{.tile = 48};
    EXPECT_NEAR(LikelihoodFunction(data, device(), {form, execution})(parameters).loglik,
                right.loglik, 1e-8);
    const Prediction prediction =
        predict(data, {.parameters = parameters, .form = form}, places, device(), {execution});
    EXPECT_THAT(prediction.mean, testing::Pointwise(testing::DoubleNear(1e-9), right.mean));
    EXPECT_THAT(prediction.variance, testing::Pointwise(testing::DoubleNear(1e-9), right.variance));
  }
}

TEST_P(Gaussian, AFitIsAMaximumOfTheTextbooksLikelihood) {
  const Observations data =
      reference::observed_at(reference::some_places(100, 2, 0, Distance::euclidean, 4), 5);
  const Form form{.covariance = "gaussian"};
  const Model model = fit(data, device(), {.form = form}).model;
  ASSERT_TRUE(model.converged);
  EXPECT_NEAR(reference::solve(data, model.parameters, form).loglik, model.loglik, 1e-7);
  for (const auto& [name, value] : named_parameters(model)) {
    for (const double factor : {0.9, 1.1}) {
      Parameters near = model.parameters;
      near.set(name, value * factor);
      EXPECT_LT(reference::solve(data, near, form).loglik, model.loglik) << name;
    }
  }
}

TEST(GaussianParameters, IncludeNoSmoothness) {
  const auto is_refused = testing::ThrowsMessage<InputError>(
      testing::HasSubstr("has no 'smoothness'; its parameters are variance, range, nugget"));
  EXPECT_THAT(
      [] { return Parameterisation({.covariance = "gaussian"}).complete({.smoothness = 0.5}); },
      is_refused);
  EXPECT_THAT([] { Parameterisation({.covariance = "gaussian"}).check({.smoothness = 1.5}); },
              is_refused);
}

}  // namespace
}  // namespace yoke::geo
