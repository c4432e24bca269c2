#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/covariance/family.hpp>
#include <yoke/geo/fit.hpp>
#include <yoke/geo/matern.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/simulate.hpp>

#include "../io/scratch.hpp"
#include "../support/devices.hpp"

// What holds for every covariance family. A new one is tested here with no further code.
namespace yoke::geo {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class EveryFamily : public test::DeviceTest {};

YOKE_ON_EACH_DEVICE(EveryFamily);

TEST_P(EveryFamily, HasATableThatMatchesItsCorrelation) {
  std::vector<double> distances{0, 1e-140, 1e-30};
  for (int i = 0; i < 700; ++i) distances.push_back(1e-11 * std::pow(1.047, i));
  for (const Covariance& covariance : Covariance::all()) {
    const detail::CovarianceFamily& family = *covariance.families().front();
    const std::vector<double> shape = family.shape_of({});
    const Places line{{{"x", distances}}, {}, {"t", std::vector<double>(distances.size())}};
    const std::vector<double> values =
        covariances(line, {{{"x", {0}}}, {}, {"t", {0}}}, {.range = 0.7}, Distance::euclidean,
                    device(), covariance);
    EXPECT_EQ(family.correlation(0, shape), 1);
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], family.correlation(distances[i] / 0.7, shape), 1e-14)
          << covariance.name() << " at " << distances[i];
    }
  }
}

using EveryFamilysFiles = test::WithFiles;

TEST_F(EveryFamilysFiles, KeepAFitAndResumeItWithNoOtherFamily) {
  for (const Covariance& covariance : Covariance::all()) {
    Observations data{.places = random_places(120, 5)};
    if (covariance.families().front()->info().kind == detail::FamilyKind::gneiting) {
      data.places.time = {"t", random_places(120, 6).coordinates.front().values};
    }
    const Parameters truth{.range = 0.2, .nugget = 0.1};
    data.value = {
        "z", simulate(data.places, cpu, {.parameters = truth, .covariance = covariance}).values};
    FitOptions options{.form = {.covariance = covariance},
                       .standard_errors = true,
                       .checkpoint = folder / covariance.name(),
                       .resume = true};
    const Model model = fit(data, cpu, options).model;
    EXPECT_TRUE(model.converged) << covariance.name();
    EXPECT_GE(fit(data, cpu, options).resumed_evaluations, model.evaluations);

    io::OutputFile output(folder / "model.json");
    write_model(output, model);
    const Model read = read_model(output.path());
    EXPECT_EQ(read.form, model.form);
    EXPECT_EQ(read.parameters, model.parameters);
    EXPECT_EQ(read.standard_errors, model.standard_errors);

    for (const Covariance& other : Covariance::all()) {
      if (other == covariance || other == "gneiting") continue;
      options.form.covariance = other;
      EXPECT_THAT([&] { fit(data, cpu, options); },
                  ThrowsMessage<InputError>(HasSubstr("whose covariance was")));
    }
  }
}

TEST(Covariances, RefuseAnUnknownFamilyOrParameter) {
  EXPECT_THAT([] { return Covariance("cubic"); },
              ThrowsMessage<InputError>(HasSubstr("one of matern")));
  EXPECT_THAT([] { return Parameterisation({}).complete({.others = {{"power", 1}}}); },
              ThrowsMessage<InputError>(HasSubstr("has no 'power'")));
  EXPECT_THAT([] { Parameterisation({}).check({.others = {{"range", 1}}}); },
              ThrowsMessage<InputError>(HasSubstr("not in others")));
}

TEST(Covariances, NameTheirParametersInOrder) {
  const NamedValues expected{{"variance", 1}, {"range", 3}, {"smoothness", 0.5}, {"nugget", 0}};
  EXPECT_EQ(Parameterisation({}).named({.range = 3}), expected);
  std::string names;
  const Form nested{.covariance = "spherical+matern", .anisotropy = Anisotropy::axes};
  const Parameterisation parameterisation(nested, {.has_time = true, .variables = 2});
  for (const ParameterInfo& info : parameterisation.list()) names += info.name + ' ';
  EXPECT_EQ(
      names,
      "variance variance_2 correlation range range_2 time_range variance_3 variance_4 "
      "correlation_2 range_3 range_4 time_range_2 smoothness nugget nugget_2 nugget_correlation ");
}

}  // namespace
}  // namespace yoke::geo
