#include <cmath>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/matern.hpp>

#include "../support/devices.hpp"
#include "../support/test_data.hpp"
#include "reference.hpp"

namespace yoke::geo {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Matern : public test::DeviceTest {
 protected:
  /// By the tasks' own kernel, at 4 times each distance with a range of 4.
  [[nodiscard]] std::vector<double> generated(std::vector<double> distances,
                                              double smoothness) const {
    for (double& distance : distances) distance *= 4;
    // With one thread, a GPU has no CPU workers beside it.
    return covariances({{{"x", distances}}}, {{{"x", {0}}}}, {1, 4, smoothness, 0},
                       Distance::euclidean, device().is_cuda() ? Device::cuda(0, 1) : device());
  }
};

YOKE_ON_EACH_DEVICE(Matern);

TEST_P(Matern, MatchesThePublishedTable) {
  YOKE_SKIP_WITHOUT_DATA();
  std::ifstream file(test::data_folder() / "geo" / "matern.tsv");
  std::string header;
  std::getline(file, header);
  std::map<double, std::map<double, double>> table;
  for (double smoothness = 0, x = 0; file >> smoothness >> x;) file >> table[smoothness][x];
  ASSERT_EQ(table.size(), 13);

  double worst = 0;
  for (const auto& [smoothness, expected] : table) {
    std::vector<double> distances;
    for (const auto& entry : expected) distances.push_back(entry.first);
    const std::vector<double> values = generated(distances, smoothness);
    ASSERT_EQ(values.size(), 32);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double right = expected.at(distances[i]);
      EXPECT_NEAR(values[i], right, 1e-14) << smoothness << " at " << distances[i];
      EXPECT_NEAR(matern(distances[i], smoothness), right, 1e-14);
      worst = std::max(worst, std::abs(values[i] - right));
    }
  }
  RecordProperty("worst_error", testing::PrintToString(worst));
}

TEST_P(Matern, MatchesTheBesselFunctionInEveryPiece) {
  std::vector<double> distances{0, 1e-140, 1e-30};
  for (int i = 0; i < 2800; ++i) distances.push_back(1e-10 * std::pow(1.011, i));
  for (const double smoothness : {0.01, 0.3, 0.8999, 0.9, 1 - 1e-12, 2.0, 7.3, 30.0}) {
    const std::vector<double> values = generated(distances, smoothness);
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], reference::matern(distances[i], smoothness), 3e-15)
          << smoothness << " at " << distances[i];
    }
  }
}

TEST_P(Matern, LargeSmoothnessIsAsExactAsAny) {
  std::vector<double> distances(400);
  for (int i = 0; i < 400; ++i) distances[i] = 0.5 + 1.5 * i;
  for (const double smoothness : {50.0, 100.0, 171.7, 300.0, 777.0, max_smoothness}) {
    const std::vector<double> values = generated(distances, smoothness);
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], reference::matern(distances[i], smoothness), 1e-14)
          << smoothness << " at " << distances[i];
    }
    EXPECT_THAT(generated({0, 1e-300, 1e-9, 1e300}, smoothness),
                testing::Pointwise(testing::DoubleNear(1e-14), {1.0, 1.0, 1.0, 0.0}));
  }
}

TEST_P(Matern, TheRangeHasNoFactorOfTheSmoothness) {
  // scikit-learn's Matern(length_scale=l, nu=1.5) at distance 1, for l = range * √(2 * 1.5).
  const double scaled = std::sqrt(3) / (2 * std::sqrt(3));
  EXPECT_NEAR(generated({0.5}, 1.5)[0], (1 + scaled) * std::exp(-scaled), 1e-15);
  EXPECT_NEAR(generated({1}, 0.5)[0], std::exp(-1), 1e-15);
}

TEST_P(Matern, CovariancesComeInTheOrderOfThePlaces) {
  const Places rows = reference::some_places(1100, 2, 0, Distance::great_circle, 1);
  const Places columns = reference::some_places(7, 2, 0, Distance::great_circle, 2);
  const Parameters parameters{2.5, 3000, 1.2, 0.7};
  const auto values = covariances(rows, columns, parameters, Distance::great_circle, device());
  ASSERT_EQ(values.size(), 7700);
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR(
        values[i],
        reference::covariance(rows, i / 7, columns, i % 7, parameters, Distance::great_circle),
        1e-13);
  }
}

TEST(MaternLimits, AreNamed) {
  EXPECT_THAT([] { matern(1, 1001); }, ThrowsMessage<InputError>(HasSubstr("from 0.01 to 1000")));
  EXPECT_THROW(matern(1, 0), InputError);
  EXPECT_THROW(matern(-1, 1), InputError);
}

}  // namespace
}  // namespace yoke::geo
