#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/sort.hpp>

#include "../support/devices.hpp"
#include "entries.hpp"

namespace yoke::test {
namespace {

using Sorting = DeviceTest;
YOKE_ON_EACH_DEVICE(Sorting);

void expect_same_bits(const Csr<double>& found, const Csr<double>& expected) {
  EXPECT_EQ(found.offsets.to_vector(), expected.offsets.to_vector());
  EXPECT_EQ(found.columns.to_vector(), expected.columns.to_vector());
  EXPECT_EQ(found.values.to_vector(), expected.values.to_vector());
}

Coo copied_to(const Coo& entries, const Device& device) {
  return {entries.rows, entries.cols, entries.row_of.copy_to(device),
          entries.column_of.copy_to(device), entries.values.copy_to(device)};
}

TEST_P(Sorting, KeysThatTieInTheChosenBitsKeepTheirOrder) {
  std::mt19937_64 random(1);
  for (const auto& [size, first_bit, end_bit] :
       {std::tuple{0, 0, 64}, {1, 0, 64}, {900, 0, 64}, {70'000, 5, 18}, {300, 7, 7}}) {
    std::vector<std::uint64_t> listed(size);
    std::ranges::generate(listed, std::ref(random));
    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    Buffer<Index> places(device(), std::span<const Index>(order));
    Buffer<std::uint64_t> keys(device(), std::span<const std::uint64_t>(listed));
    Buffer<std::uint64_t> paired = keys.copy_to(device());
    Buffer<std::uint64_t> carried = keys.copy_to(device());
    Buffer<std::uint64_t> carrier = keys.copy_to(device());
    sort_keys(keys, end_bit, first_bit);
    sort_pairs(paired, places, end_bit, first_bit);
    sort_pairs(carrier, carried, end_bit, first_bit);

    const auto chosen = [&, low = first_bit, high = end_bit](Index i) {
      return listed[i] << (64 - high) >> (64 - high) >> low;
    };
    std::ranges::stable_sort(order, {}, chosen);
    std::vector<std::uint64_t> expected;
    expected.reserve(order.size());
    for (const Index i : order) expected.push_back(listed[i]);
    EXPECT_EQ(places.to_vector(), order);
    for (const auto* each : {&keys, &paired, &carried}) EXPECT_EQ(each->to_vector(), expected);
  }
}

TEST(SortKey, AscendsWithTheNumber) {
  const std::vector numbers{-HUGE_VAL, -2.0, -1e-310, 0.0, 1e-310, 1.5, HUGE_VAL};
  EXPECT_EQ(std::ranges::adjacent_find(numbers, std::ranges::greater_equal(), sort_key),
            numbers.end());
  EXPECT_EQ(sort_key(-0.0), sort_key(0.0));
}

TEST_P(Sorting, BatchesOfAnySizeGiveTheBitsOfTheSortByBuckets) {
  const Device cpu = Device::cpu(2);
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Index size = seed % 5 == 0 ? 5000 : 1 + 3 * seed;
    Coo entries = coo_of(size, size, random_entries(size, size, seed == 1 ? 0 : 3000, seed), cpu);
    if (seed % 3 == 0) entries.values = {};
    const CompressOptions options{static_cast<Repeats>(seed % 4), seed >= 12};
    const Csr<double> expected = compress(copied_to(entries, cpu), cpu, options);
    const Coo there = copied_to(entries, device());
    expect_same_bits(detail::sort_in_batches(there, device(), {options, false, 400}), expected);
    const Csr<double> whole = compress(std::move(entries), device(), options);
    expect_same_bits(whole, expected);
    expect_same_bits(transpose(whole), transpose(expected));
  }
}

TEST_P(Sorting, AnEntryOutsideTheMatrixIsNamed) {
  EXPECT_THAT([&] { compress(coo_of(2, 3, {{0, 0, 1}, {1, 3, 1}}, device().host()), device()); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("(1, 3) is outside")));
}

TEST_P(Sorting, CopiesLargeEnoughToBeStagedArriveWhole) {
  std::vector<std::uint64_t> words((std::size_t{5} << 20) + 3);
  std::iota(words.begin(), words.end(), 7);
  const Buffer<std::uint64_t> there(device(), std::span<const std::uint64_t>(words));
  EXPECT_EQ(there.get(words.size() - 1), words.back());
  EXPECT_TRUE(there.to_vector() == words);
}

}  // namespace
}  // namespace yoke::test
