#include <cmath>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/screening.hpp>
#include <yoke/geo/simulate.hpp>

#include "reference.hpp"

namespace yoke::geo {
namespace {

class Screenings : public testing::Test {
 protected:
  static auto refused_with(const std::string& words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
  }

  static Observations with_row(Observations data, double x, double y, double z) {
    data.places.coordinates[0].values.push_back(x);
    data.places.coordinates[1].values.push_back(y);
    data.value.values.push_back(z);
    return data;
  }

  static double sum_of(const Column& column) {
    return std::reduce(column.values.begin(), column.values.end());
  }

  [[nodiscard]] double loglik_of(const Observations& data) const {
    return fit(data, cpu, {.fixed = {1, 0.2, 1.5, 0.1}}).model.loglik;
  }

  const Device cpu = Device::cpu();
  const Model model{.parameters = {1, 0.2, 1.5, 0.1}};
  const Observations clean =
      reference::observed_at(reference::some_places(30, 2, 0, Distance::euclidean, 1), 2);
  const std::vector<Column>& axes = clean.places.coordinates;
};

TEST_F(Screenings, RefuseDoubtfulRowsInEveryCallUntilTheyAreKeptOrDropped) {
  struct Case {
    Observations data;
    Handling Screening::* option;
    const char* words;
  };
  const Case cases[] = {
      {with_row(clean, 0.5, 0.5, -999.9999), &Screening::extremes, "row 31: 'z' is -999.9999"},
      {with_row(clean, 1e30, 0.5, 3), &Screening::extremes, "--na 1e+30"},
      {with_row(clean, axes[0].values[4], axes[1].values[4], clean.value.values[4]),
       &Screening::repeats, "row 31 repeats row 5"},
      {with_row(clean, sum_of(axes[0]), sum_of(axes[1]), sum_of(clean.value)), &Screening::totals,
       "row 31: this row holds the sums"},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.words);
    EXPECT_THAT([&] { fit(one.data, cpu); }, refused_with(one.words));
    EXPECT_THAT([&] { return LikelihoodFunction(one.data, cpu); }, refused_with(one.words));
    EXPECT_THAT([&] { predict(one.data, model, clean.places, cpu); }, refused_with(one.words));

    Screening screening;
    screening.*one.option = Handling::drop;
    EXPECT_NEAR(loglik_of(screen(one.data, std::nullopt, screening).data),
                reference::solve(clean, model.parameters, {}).loglik, 1e-9);
    screening.*one.option = Handling::keep;
    const Model kept = fit(screen(one.data, std::nullopt, screening).data, cpu,
                           {.fixed = {1, 0.2, 1.5, 0.1}, .has_one_unit = true})
                           .model;
    EXPECT_EQ(kept.points, 31);
    EXPECT_EQ(predict(one.data, kept, clean.places, cpu).mean.size(), 30);
  }
}

TEST_F(Screenings, FindTheSameRepeatsAmongManyRowsOnAnyThreads) {
  // Enough for some places to share the part of their hash that is sorted.
  Observations data{random_places(200'000, 1), random_places(200'000, 2).coordinates[0]};
  std::vector<bool> expected(data.size());
  for (std::size_t row = 150'000; row < data.size(); row += 997) {
    for (Column& axis : data.places.coordinates) axis.values[row] = axis.values[row / 2];
    expected[row] = row % 2 == 0;
    if (expected[row]) data.value.values[row] = data.value.values[row / 2];
  }
  for (const int threads : {1, 3}) {
    EXPECT_EQ(
        screen(data, std::nullopt, {.repeats = Handling::drop}, {}, Device::cpu(threads)).dropped,
        expected);
  }
}

TEST_F(Screenings, FindATotalWhateverItsLevelItsTimeAndItsGaps) {
  Observations data = with_row(clean, sum_of(axes[0]), sum_of(axes[1]), sum_of(clean.value));
  Column rock{"rock", std::vector<double>(31), {"chalk", "shale"}};
  Column second{"w", data.value.values};
  for (std::size_t row = 0; row < 31; row += 2) {
    rock.values[row] = 1;
    second.values[row] = NAN;
  }
  data.places.covariates = {rock};
  data.places.time = {"day", rock.values};
  data.secondary = {second};
  EXPECT_THAT([&] { screen(data, std::nullopt); }, refused_with("row 31: this row holds the sums"));
  const Screened screened = screen(data, std::nullopt, {.totals = Handling::drop});
  EXPECT_EQ(screened.data.size(), 30);
  EXPECT_EQ(find_gaps(screened).count, 0);
  EXPECT_EQ(find_gaps(screened, 1).count, 15);
}

TEST_F(Screenings, JudgePlacesBesideTheData) {
  const Places places{{{"x", {-9999, 5000}}, {"y", {0.5, 0.5}}}, {}};
  EXPECT_THAT([&] { predict(clean, model, places, cpu); }, refused_with("'x' is -9999"));
  const Prediction prediction = predict(clean, model, places, cpu, {.screening = {.na = {-9999}}});
  EXPECT_THAT(prediction.mean, testing::ElementsAre(testing::IsNan(), testing::Gt(0)));
}

TEST_F(Screenings, NeedADistanceForDegreesAndLongitudeFirst) {
  Observations data = clean;
  data.places.coordinates[0].name = "Latitude";
  data.places.coordinates[1].name = "lon_deg";
  EXPECT_THAT([&] { fit(data, cpu); }, refused_with("--distance great-circle"));
  EXPECT_THAT([&] { simulate(data.places, cpu); }, refused_with("--distance great-circle"));
  EXPECT_THAT([&] { fit(data, cpu, {.form = {Distance::great_circle}}); },
              refused_with("give them as lon_deg,Latitude"));
  EXPECT_EQ(loglik_of(screen(data, Distance::euclidean).data), loglik_of(clean));
}

TEST_F(Screenings, PassOrdinaryDataWithTiesLongTailsAndRegularDesigns) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    Observations tails{{{{"x", {}}, {"y", {}}}, {}}, {"z", {}}};
    Observations counts = tails;
    Observations plane = tails;
    const int half = 1 + static_cast<int>(seed % 4);
    for (int x = -half; x <= half; ++x) {
      for (int y = -half; y <= half; ++y) {
        const double assay = std::lognormal_distribution(0.0, 2.0)(random);
        tails = with_row(tails, x, y, std::round(assay * 1000) / 1000);
        plane = with_row(plane, x, y, 0.123456 * x + 0.654321 * y);
        for (int visit = 0; visit < 3; ++visit) {
          counts = with_row(counts, x, y, std::poisson_distribution(4)(random));
        }
      }
    }
    for (const Observations* data : {&tails, &counts, &plane}) {
      EXPECT_EQ(screen(*data, std::nullopt).kept.size(), data->size()) << seed;
    }
  }
}

}  // namespace
}  // namespace yoke::geo
