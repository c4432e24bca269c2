#pragma once

#include <tuple>

#include <gtest/gtest.h>

#include <yoke/graph/storage.hpp>

namespace yoke::test {

inline void expect_same_summary(const graph::Graph& actual, const graph::Graph& expected) {
  const auto exact = [](const graph::detail::Summary& s) {
    return std::tuple(s.vertices, s.arcs, s.loops, s.busiest, s.branching, s.min_weight,
                      s.min_positive_weight, s.max_weight, s.whole_weights, s.weighted, s.directed);
  };
  EXPECT_EQ(exact(actual.storage().summary), exact(expected.storage().summary));
  EXPECT_NEAR(actual.storage().summary.mean_weight, expected.storage().summary.mean_weight, 1e-9);
}

}  // namespace yoke::test
