#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/kriging/semivariance.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/report/raster_grid.hpp>

#include "../io/scratch.hpp"

namespace yoke::geo::detail::report {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Formula = std::function<double(std::size_t)>;

Column column(const std::string& name, std::size_t rows, const Formula& formula) {
  Column made{name, {}};
  for (std::size_t row = 0; row < rows; ++row) made.values.push_back(formula(row));
  return made;
}

Formula uniform(std::uint64_t seed, double low = 0, double high = 1) {
  return [=](std::size_t row) {
    const double share = std::ldexp(static_cast<double>(yoke::detail::mix(row, seed)), -64);
    return std::lerp(low, high, share);
  };
}

Formula constant(double value) { return uniform(0, value, value); }

Observations observations(std::size_t rows, const std::vector<Formula>& coordinates,
                          const Formula& value) {
  Observations data{{}, column("value", rows, value)};
  for (const Formula& formula : coordinates) {
    const std::string name(1, "xyz"[data.places.coordinates.size()]);
    data.places.coordinates.push_back(column(name, rows, formula));
  }
  return data;
}

/// Smooth, with some noise, at places all over the unit square.
Observations waves(std::size_t rows) {
  return observations(rows, {uniform(1), uniform(2)}, [](std::size_t row) {
    return std::sin(9 * uniform(1)(row)) * std::cos(7 * uniform(2)(row)) + 0.3 * uniform(3)(row);
  });
}

void expect_variogram_of_all_pairs(std::size_t rows, double reach, double tolerance) {
  const Observations data = waves(rows);
  const std::vector<Lag> lags =
      empirical_variogram(data, Device::cpu(2), {.cutoff = reach, .bins = 10});

  const std::vector<double>& x = data.places.coordinates[0].values;
  const std::vector<double>& y = data.places.coordinates[1].values;
  std::vector<Lag> sums(10);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double distance = std::sqrt(std::pow(x[i] - x[j], 2) + std::pow(y[i] - y[j], 2));
      if (distance > reach) continue;
      Lag& sum = sums[static_cast<std::size_t>(10 * distance / reach)];
      sum.distance += distance;
      sum.semivariance += std::pow(data.value.values[i] - data.value.values[j], 2) / 2;
      sum.pairs += 1;
    }
  }
  ASSERT_EQ(lags.size(), sums.size());
  for (std::size_t i = 0; i < lags.size(); ++i) {
    EXPECT_NEAR(lags[i].pairs / sums[i].pairs, 1, tolerance);
    EXPECT_NEAR(lags[i].distance / (sums[i].distance / sums[i].pairs), 1, tolerance);
    EXPECT_NEAR(lags[i].semivariance / (sums[i].semivariance / sums[i].pairs), 1, tolerance);
  }
}

TEST(Variogram, OfFewSitesIsThatOfAllPairs) {
  expect_variogram_of_all_pairs(max_sites_unsampled, 0.7, 1e-10);
}

TEST(Variogram, OfManySitesIsCloseToThatOfAllPairsEvenAtShortDistances) {
  expect_variogram_of_all_pairs(10'000, 0.7, 0.01);
  expect_variogram_of_all_pairs(10'000, 0.05, 0.03);
}

TEST(Variogram, OfVeryManySitesCountsAllTheirPairsFromASampleOfThem) {
  const Observations data = observations(600'000, {uniform(1)}, uniform(2));
  Sites sites{std::vector<Point>(data.size())};
  for (std::size_t i = 0; i < data.size(); ++i) sites.points[i][0] = static_cast<double>(i) / 6e5;
  const std::vector<Bin> bins = binned_semivariance(
      sites, data.value.values, {.cutoff = 0.001, .width = 0.001}, Device::cpu(2));
  ASSERT_EQ(bins.size(), 1);
  EXPECT_NEAR(bins[0].lag.pairs / (600'000.0 * 600), 1, 0.01);
  EXPECT_NEAR(bins[0].lag.semivariance, 1.0 / 12, 0.001);
}

TEST(Variogram, ReachesHalfTheDiagonalAndRefusesWhatAFitWould) {
  Observations data = waves(300);
  const std::vector<Lag> lags = empirical_variogram(data, Device::cpu());
  ASSERT_EQ(lags.size(), 15);
  EXPECT_NEAR(lags.back().distance, std::sqrt(0.5) * 14.5 / 15, 0.02);
  EXPECT_THROW(empirical_variogram(data, Device::cpu(), {.bins = 0}), InputError);
  EXPECT_THROW(empirical_variogram(data, Device::cpu(), {.cutoff = -1}), InputError);
  data.value.values[7] = -9999;
  EXPECT_THROW(empirical_variogram(data, Device::cpu()), InputError);
}

TEST(PredictionGrid, SpansTheDataIfTheModelCanUseIt) {
  const Places data{{{"x", {2, 0}}, {"y", {5, 7}}}};
  Model model{.coordinates = {"x", "y"}};
  const Places grid = prediction_grid(data, model, {3, 2}, Device::cpu());
  EXPECT_THAT(grid.coordinates[0].values, testing::ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(grid.coordinates[1].values, testing::ElementsAre(5, 5, 5, 7, 7, 7));
  EXPECT_THROW(prediction_grid(data, model, {1ULL << 32, 1ULL << 32}, Device::cpu()), InputError);
  model.covariates = {"height"};
  EXPECT_THROW(prediction_grid(data, model, {3, 2}, Device::cpu()), InputError);
}

TEST(PlacesToMap, LeaveOutFarPlacesAndKeepFactorsAtTheMedianTime) {
  Places data = waves(101).places;
  data.coordinates[0].values[3] = 40;
  data.time = column("day", 101, [](std::size_t row) { return static_cast<double>(row * row); });
  data.time.values[3] = data.time.values[100];
  const Places grid = places_to_map(data, Distance::euclidean);
  EXPECT_LT(extent_around(grid, Distance::euclidean).east, 1);
  EXPECT_EQ(grid.time.values, std::vector<double>(grid.size(), 51 * 51));

  data.covariates = {factor_of("rock", std::vector<std::string>(101, "chalk"))};
  const Places own = places_to_map(data, Distance::euclidean);
  EXPECT_EQ(own.size(), 100);
  EXPECT_THAT(own.covariates.at(0).levels, testing::ElementsAre("chalk"));
}

TEST(Residuals, AreFreeOfTheTrendAndTheCovariatesEvenFarFromTheOrigin) {
  const Formula x = uniform(1, 5'400'000.25, 5'400'100);
  Observations data = observations(50, {x, uniform(3)}, [&](std::size_t row) {
    return 7 + 0.5 * (x(row) - 5'400'000) - 4 * uniform(2)(row);
  });
  data.places.covariates = {column("c", 50, uniform(2))};
  const Sites sites = sites_of(data.places, Distance::euclidean, Device::cpu());
  EXPECT_THAT(residuals_of(data, sites, {.trend = Trend::linear}),
              testing::Each(testing::DoubleNear(0, 1e-8)));

  data.places.covariates.clear();
  EXPECT_DOUBLE_EQ(residuals_of(data, sites, {.trend = Trend::none})[0],
                   data.value.values[sites.rows[0]]);
}

/// With a stripe missing, and coordinates rounded to a fiftieth of a cell.
std::vector<Sample> gridded(int columns, int rows) {
  const auto rounded = [](int index) { return std::round(index * 50.37) / 1e4; };
  std::vector<Sample> samples;
  for (int column = 0; column < columns; ++column) {
    if (column > 10 && column < 30) continue;
    for (int row = 0; row < rows; ++row) samples.push_back({rounded(column), rounded(row), 0});
  }
  return samples;
}

TEST(RasterGrid, IsFoundDespiteGapsAndRounding) {
  const std::optional<RasterGrid> grid = grid_of(gridded(500, 30));
  ASSERT_TRUE(grid);
  EXPECT_EQ(grid->columns.count, 500U);
  EXPECT_EQ(grid->rows.count, 30U);
  EXPECT_NEAR(grid->columns.position(0), 0.5, 1e-9);
}

TEST(RasterGrid, MergesWholeCellsIfThereAreTooMany) {
  const std::optional<RasterGrid> grid = grid_of(gridded(601, 400));
  ASSERT_TRUE(grid);
  EXPECT_EQ(grid->columns.count, 301U);
  EXPECT_EQ(grid->rows.count, 200U);
  EXPECT_NEAR(grid->columns.position(600 * 50.37 / 1e4), 300.25, 0.01);
}

TEST(RasterGrid, IsNotSeenInScatteredPlaces) {
  std::vector<Sample> samples(500);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = {uniform(1)(i), uniform(2)(i), 0};
  EXPECT_FALSE(grid_of(samples));
}

class Report : public test::WithFiles {
 protected:
  std::string page_of(const ReportContents& contents) {
    io::OutputFile output(folder / "report.html");
    write_report(output, contents, cpu);
    return content(output.path());
  }

  /// With the data as their own prediction and validation, but for the first place, which has none.
  std::string page_of(const Observations& data) {
    Prediction prediction{data.value.values, std::vector<double>(data.size(), 0.25)};
    prediction.mean[0] = prediction.variance[0] = std::nan("");
    const Validation validation{prediction, score(prediction, data.value.values)};
    return page_of({.title = "Title",
                    .data = data,
                    .model = model,
                    .places = &data.places,
                    .prediction = &prediction,
                    .validation = &validation});
  }

  Model model;
};

TEST_F(Report, ShowsTheModelTheScoresAndEachFigure) {
  model.parameters = {1.4034, 438.1, 1.5, 0.0949};
  model.standard_errors.range = 120;
  model.at_bound = {"nugget"};
  model.loglik = -97.377;
  model.coefficients = {{"intercept", 6.5, 0.71}};
  const Observations data = waves(100);
  const Prediction prediction{data.value.values, std::vector<double>(100, 1)};
  const std::string page = page_of({"Zinc",
                                    data,
                                    model,
                                    &data.places,
                                    &prediction,
                                    Scores{100, 1.1, 1.53, 0.83, 0.95},
                                    {"a < b"}});
  for (const char* text :
       {"<h1>Zinc", "438.1", "standard error 120", "stopped at a bound", "−97.38", "Not converged",
        "<td>intercept</td><td>6.5</td><td>0.71", ">1.53<", "95.0%", "a &lt; b", "<h3>Data",
        "<h3>Prediction", "<h3>Uncertainty", "<h3>Short distances"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  EXPECT_THAT(page, Not(ContainsRegex("<script|https?:|src=")));
  EXPECT_THAT(page_of({"Zinc", data, model}), Not(HasSubstr("<h3>Prediction")));
}

TEST_F(Report, ShowsATraceOnlyOfSeveralRanksOrOfLongWork) {
  const Observations data = waves(10);
  const auto shows = [&](const Trace& trace) {
    return page_of({.data = data, .model = model, .trace = &trace}).find("How the work") !=
           std::string::npos;
  };
  EXPECT_FALSE(shows({.seconds = 0.5, .nodes = {{"one"}}}));
  EXPECT_TRUE(shows({.seconds = 5, .nodes = {{"one"}}}));
  EXPECT_TRUE(shows({.seconds = 0.5, .nodes = {{"one"}, {"two"}}}));
}

TEST_F(Report, ShowsThePacificInOnePiece) {
  model.form.distance = Distance::great_circle;
  const auto longitude = [](std::size_t row) {
    return std::remainder(uniform(1, 165, 195)(row), 360);
  };
  const std::string page = page_of(observations(60, {longitude, uniform(2, -20, 0)}, uniform(3)));
  EXPECT_THAT(page,
              testing::AllOf(HasSubstr(">170°E<"), HasSubstr(">180°<"), HasSubstr(">170°W<")));
}

TEST_F(Report, ChartsOneCoordinateAndProjectsThree) {
  EXPECT_THAT(page_of(observations(40, {uniform(1)}, uniform(2))),
              HasSubstr("<path class=\"band\""));
  EXPECT_THAT(page_of(observations(40, {uniform(1), uniform(2, 0, 0.1), uniform(3)}, uniform(4))),
              HasSubstr("seen here along y"));
}

TEST_F(Report, StaysSmallForManyPlacesOfPureNoise) {
  EXPECT_LT(page_of(observations(60'000, {uniform(1), uniform(2)}, uniform(3))).size(), 1'200'000U);
  EXPECT_LT(page_of(observations(30'000, {uniform(1)}, uniform(3))).size(), 1'200'000U);
}

TEST_F(Report, IsSaneForDegenerateData) {
  const Formula northing = uniform(1, 5'400'000.25, 5'400'000.75);
  const std::map<std::string, Observations> cases = {
      {"one point", observations(1, {constant(2), constant(0)}, constant(5))},
      {"one point on a line", observations(1, {constant(0)}, constant(0))},
      {"one place", observations(30, {constant(2), constant(3)}, uniform(1))},
      {"constant", observations(30, {uniform(1), uniform(2)}, constant(5))},
      {"level line", observations(30, {uniform(1), constant(3)}, uniform(2))},
      {"upright line", observations(4000, {constant(3), uniform(1)}, uniform(2))},
      {"tiny values", observations(30, {uniform(1), uniform(2)}, uniform(3, 0, 1e-300))},
      {"huge values", observations(30, {uniform(1), uniform(2)}, uniform(3, -1e300, 1e300))},
      {"largest values", observations(30, {uniform(1)}, uniform(3, -1.7e308, 1.7e308))},
      {"tiny map", observations(30, {uniform(1, 0, 1e-300), uniform(2, 0, 1e-300)}, uniform(3))},
      {"far from the origin", observations(30, {northing, uniform(2)}, uniform(3))}};
  for (const auto& [name, data] : cases) {
    const std::string page = page_of(data);
    EXPECT_THAT(page, HasSubstr("<svg")) << name;
    // A length that was not finite would have been written as a million.
    for (const char* sign : {"n/a<", "nan<", "inf<", "1000000"}) {
      EXPECT_EQ(page.find(sign), std::string::npos) << name << ": " << sign;
    }
  }
}

TEST_F(Report, SaysWhyItHasNoVariogram) {
  model.form.trend = Trend::linear;
  EXPECT_THAT(page_of(observations(30, {uniform(1), constant(3)}, uniform(2))),
              HasSubstr("There is none to show: the trend"));
}

TEST_F(Report, RefusesAPredictionThatIsNotOfItsPlaces) {
  const Observations data = waves(10);
  const Prediction prediction{{1, 2}, {1, 1}};
  EXPECT_THROW(page_of({"", data, model, &data.places, &prediction}), InputError);
  EXPECT_THROW(page_of({"", data, model, nullptr, &prediction}), InputError);
}

}  // namespace
}  // namespace yoke::geo::detail::report
