#include <algorithm>
#include <map>
#include <random>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/csr.hpp>

#include "../support/devices.hpp"
#include "entries.hpp"

namespace yoke::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Entries plain_compress(const Entries& entries, const CompressOptions& options) {
  std::map<std::pair<Index, Index>, double> cells;
  const auto add = [&](Index row, Index column, double value) {
    if (options.repeats == Repeats::count) value = 1;
    const auto [cell, is_new] = cells.try_emplace({row, column}, value);
    if (is_new) return;
    if (options.repeats == Repeats::min) {
      cell->second = std::min(cell->second, value);
    } else if (options.repeats == Repeats::max) {
      cell->second = std::max(cell->second, value);
    } else {
      cell->second += value;
    }
  };
  for (const auto& [from, to, value] : entries) {
    add(from, to, value);
    if (options.mirror && from != to) add(to, from, value);
  }
  Entries merged;
  for (const auto& [at, value] : cells) merged.emplace_back(at.first, at.second, value);
  return merged;
}

TEST(Compress, SortsEntriesIntoRowsAndKeepsEmptyOnes) {
  const Device cpu = Device::cpu();
  const auto matrix = compress(coo_of(4, 3, {{2, 1, 5}, {0, 2, 7}, {2, 0, 6}}, cpu), cpu);
  EXPECT_THAT(matrix.offsets.to_vector(), ElementsAre(0, 1, 1, 3, 3));
  EXPECT_THAT(matrix.columns.to_vector(), ElementsAre(2, 0, 1));
  EXPECT_THAT(matrix.values.to_vector(), ElementsAre(7, 6, 5));
}

TEST(Compress, MatchesAMapToTheBitForEveryRuleAndNumberOfThreads) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    const Device cpu = Device::cpu(1 + static_cast<int>(seed % 3));
    const Index size = seed % 5 == 0 ? 100'000 : 1 + 70 * seed;
    Entries entries = random_entries(size, size, seed % 3 == 1 ? 80'000 : 500, seed);
    if (seed % 7 == 0) std::sort(entries.begin(), entries.end());
    const CompressOptions options{static_cast<Repeats>(seed % 4), seed >= 8};
    const auto matrix = compress(coo_of(size, size, entries, cpu), cpu, options);
    validate(matrix);
    EXPECT_TRUE(entries_of(matrix) == plain_compress(entries, options)) << "seed " << seed;
  }
}

TEST(Compress, GivesAPatternValuesOnlyToCountItsEntries) {
  const Device cpu = Device::cpu();
  const auto values = [&](const Entries& entries, Repeats repeats) {
    Coo pattern = coo_of(2, 2, entries, cpu);
    pattern.values = {};
    return compress(std::move(pattern), cpu, {repeats}).values.to_vector();
  };
  const Entries once{{0, 1, 0}, {1, 0, 0}};
  const Entries twice{{0, 1, 0}, {1, 0, 0}, {0, 1, 0}};
  EXPECT_THAT(values(twice, Repeats::min), ElementsAre());
  EXPECT_THAT(values(once, Repeats::sum), ElementsAre());
  EXPECT_THAT(values(twice, Repeats::sum), ElementsAre(2, 1));
  EXPECT_THAT(values(once, Repeats::count), ElementsAre(1, 1));
}

TEST(Compress, SortsColumnsThatUseAllThirtyTwoBits) {
  const Device cpu = Device::cpu();
  const Entries entries = random_entries(3, max_dimension, 1000, 1);
  EXPECT_EQ(entries_of(compress(coo_of(3, max_dimension, entries, cpu), cpu)),
            plain_compress(entries, {}));
}

TEST(Compress, TakesMatricesWithNoEntriesOrNoRows) {
  const Device cpu = Device::cpu();
  for (const Index size : {0, 5}) {
    for (const bool mirror : {false, true}) {
      const auto matrix = compress({size, size}, cpu, {.mirror = mirror});
      EXPECT_EQ(transpose(matrix).offsets.to_vector(), std::vector<Offset>(size + 1));
    }
  }
}

TEST(Compress, RefusesAnEntryOutsideTheMatrix) {
  const Device cpu = Device::cpu();
  EXPECT_THAT([&] { compress(coo_of(2, 3, {{1, 3, 1}}, cpu), cpu); },
              ThrowsMessage<InputError>(HasSubstr("(1, 3) is outside")));
  EXPECT_THROW(compress(coo_of(2, 3, {{2, 0, 1}}, cpu), cpu), InputError);
  EXPECT_THROW(compress(coo_of(2, 3, {{0, 2, 1}}, cpu), cpu, {.mirror = true}), InputError);
}

TEST(Transpose, SwapsTheRowsAndColumnsOfARectangle) {
  const Device cpu = Device::cpu(3);
  Entries entries = random_entries(300, 7000, 100'000, 2);
  const auto transposed = transpose(compress(coo_of(300, 7000, entries, cpu), cpu));
  for (auto& [row, column, value] : entries) std::swap(row, column);
  validate(transposed);
  EXPECT_EQ(transposed.rows, 7000);
  EXPECT_TRUE(entries_of(transposed) == plain_compress(entries, {}));
}

using Validate = DeviceTest;
YOKE_ON_EACH_DEVICE(Validate);

TEST_P(Validate, RefusesEachBrokenPromise) {
  const auto check = [&](const std::vector<Offset>& offsets, const std::vector<Index>& columns,
                         const std::vector<double>& values = {}) {
    validate(Csr<double>{2, 3, {device(), offsets}, {device(), columns}, {device(), values}});
  };
  EXPECT_NO_THROW(check({0, 2, 3}, {0, 2, 1}));
  EXPECT_NO_THROW(check({0, 0, 3}, {0, 1, 2}));
  EXPECT_THROW(check({0, 0, 3}, {0, 2, 1}), InputError);
  EXPECT_THROW(check({0, 3}, {0, 1, 2}), InputError);
  EXPECT_THROW(check({1, 2, 3}, {0, 2, 1}), InputError);
  EXPECT_THROW(check({0, 9, 3}, {0, 1, 2}), InputError);
  EXPECT_THROW(check({0, 2, 3}, {2, 0, 1}), InputError);
  EXPECT_THROW(check({0, 2, 3}, {1, 1, 1}), InputError);
  EXPECT_THROW(check({0, 2, 3}, {0, 3, 1}), InputError);
  EXPECT_THROW(check({0, 2, 3}, {0, 2, 1}, {1.0}), InputError);
}

}  // namespace
}  // namespace yoke::test
