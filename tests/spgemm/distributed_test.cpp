#include <array>
#include <cmath>
#include <vector>

#include <yoke/spgemm/distributed/fetch.hpp>
#include <yoke/spgemm/distributed/row_measures.hpp>
#include <yoke/spgemm/distributed/transpose.hpp>
#include <yoke/spgemm/generate.hpp>
#include <yoke/spgemm/markov_clustering.hpp>
#include <yoke/spgemm/shared.hpp>
#include <yoke/spgemm/streaming.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using spgemm::Options;
using spgemm::SharedMatrix;
using spgemm::SharedTotals;

constexpr std::array part_counts{1, 2, 3, 5};

Offset entries_of(const Matrix& matrix) {
  Offset entries = 0;
  for (const auto& row : matrix.rows) entries += row.size();
  return entries;
}

double sum_of(const Matrix& matrix) {
  double sum = 0;
  for (const auto& row : matrix.rows) {
    for (const reference::Entry& entry : row) sum += entry.value;
  }
  return sum;
}

/// Each row has the columns within `reach` of its own number.
Matrix banded(Index size, Index reach) {
  Matrix matrix{size};
  for (Index row = 0; row < size; ++row) {
    auto& entries = matrix.rows.emplace_back();
    for (Index column = row - std::min(row, reach); column <= row + reach && column < size;
         ++column) {
      entries.push_back({column, static_cast<double>((row + column) % 5) - 2});
    }
  }
  return matrix;
}

template <class Value>
spgemm::Sink<Value> onto(Matrix& whole) {
  return [&whole](Index first_row, const Csr<Value>& rows) {
    EXPECT_EQ(first_row, whole.height());
    const Matrix batch = reference::from_csr(rows);
    whole.cols = batch.cols;
    whole.rows.insert(whole.rows.end(), batch.rows.begin(), batch.rows.end());
  };
}

template <class Value>
Matrix gathered(const spgemm::SharedProduct<Value>& product) {
  Matrix whole;
  product.for_each_batch(onto<Value>(whole));
  return whole;
}

class DistributedProducts : public DeviceTest {
 protected:
  [[nodiscard]] Group group_of(int parts) const {
    std::vector<Device> devices;
    devices.reserve(parts);
    for (int part = 0; part < parts; ++part) {
      const int threads = parts == 2 ? 3 : 1;
      devices.push_back(device().is_cuda() ? Device::cuda(0, threads) : Device::cpu(threads));
    }
    return Group(devices);
  }

  template <class Value = double>
  static SharedMatrix<Value> share(const Group& group, const Matrix& matrix) {
    return {group, reference::to_csr<Value>(matrix, group.host())};
  }

  /// Checks all three calls, the two that stream under `cap`, and returns the last one's totals.
  template <class Value>
  static SharedTotals check(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                            const Matrix& expected, std::size_t cap = 0,
                            const Options<Value>& options = {},
                            const SharedMatrix<Value>* mask = nullptr) {
    const Group& group = a.group();
    SCOPED_TRACE(testing::Message() << group.size() << " parts");
    {
      const auto product = spgemm::multiply(a, b, options, mask);
      EXPECT_TRUE(equals(gathered(product), expected));
      EXPECT_EQ(product.totals.entries, entries_of(expected));
      EXPECT_EQ(product.sum(), sum_of(expected));
    }
    group.begin_work(cap);
    Matrix streamed;
    const SharedTotals totals =
        spgemm::multiply_in_batches(a, b, onto<Value>(streamed), options, mask);
    EXPECT_TRUE(equals(streamed, expected));
    const spgemm::SharedSummary summary = spgemm::summarise(a, b, options, mask);
    EXPECT_EQ(summary.sum, sum_of(expected));
    EXPECT_EQ(summary.totals.entries, entries_of(expected));
    EXPECT_EQ(summary.totals.products, totals.products);
    group.begin_work();
    return summary.totals;
  }

  template <class Value>
  void check_every_option(const Group& group) {
    for (unsigned turn = 0; turn < 6; ++turn) {
      SCOPED_TRACE(testing::Message() << "case " << turn);
      const Matrix a = generator.matrix(150 + generator.below(150), 150 + generator.below(150), 5);
      const Matrix b = generator.matrix(a.cols, 100 + generator.below(900), 7);
      const Matrix mask = generator.matrix(a.height(), b.cols, 30);
      Options<Value> options{.transpose_a = (turn & 1) != 0,
                             .transpose_b = (turn & 2) != 0,
                             .complement_mask = turn % 3 == 2,
                             .deterministic = turn < 2};
      reference::Arithmetic arithmetic;
      if (turn == 1) {
        options.semiring = spgemm::Semiring<Value>::min_plus();
        arithmetic = {[](double x, double y) { return std::min(x, y); }, std::plus<>()};
      }
      Matrix expected = multiply(a, b, arithmetic);
      const bool is_masked = turn % 3 != 0;
      if (is_masked) expected = masked(expected, mask, options.complement_mask);
      if (turn >= 3) {
        options.drop_zeros = true;
        options.keep_top = 4;
        expected = top(without(expected, [](double x) { return x == 0; }), 4,
                       [](double x) { return std::abs(x); });
      }
      const auto shared_mask = share<Value>(group, mask);
      const SharedTotals totals =
          check(share<Value>(group, options.transpose_a ? transpose(a) : a),
                share<Value>(group, options.transpose_b ? transpose(b) : b), expected, 400 << 10,
                options, is_masked ? &shared_mask : nullptr);
      EXPECT_EQ(totals.products, count_products(a, b));
    }
  }

  static std::uint64_t bytes_sent_for(const SharedMatrix<double>& a,
                                      const SharedMatrix<double>& b) {
    a.group().begin_work();
    spgemm::summarise(a, b);
    std::uint64_t bytes = 0;
    for (const PartUsage& part : a.group().usage()) bytes += part.bytes_sent;
    return bytes;
  }

  RandomMatrices generator{5};
};

TEST_P(DistributedProducts, EveryOptionKeepsItsMeaning) {
  for (const int parts : part_counts) {
    const Group group = group_of(parts);
    check_every_option<double>(group);
    check_every_option<float>(group);
  }
}

TEST_P(DistributedProducts, EveryBuiltInSemiringMatchesTheReference) {
  const Group group = group_of(3);
  const Matrix a = generator.matrix(200, 150, 5);
  const Matrix b = generator.matrix(150, 400, 7);
  for (const spgemm::SemiringInfo& info : spgemm::built_in_semirings()) {
    SCOPED_TRACE(info.name);
    check(share(group, a), share(group, b),
          multiply(a, b, reference::semiring_named(info.name).arithmetic), 400 << 10,
          {spgemm::Semiring<double>::named(info.name)});
  }
}

TEST_P(DistributedProducts, PartsMayHaveNoRowsOrNoEntries) {
  const std::vector<std::array<Index, 3>> shapes{{0, 0, 0}, {0, 4, 3},  {4, 0, 3}, {3, 4, 0},
                                                 {1, 1, 1}, {2, 40, 9}, {40, 2, 9}};
  for (const int parts : part_counts) {
    const Group group = group_of(parts);
    for (const auto [rows, inner, cols] : shapes) {
      const Matrix a = generator.matrix(rows, inner, 3);
      const Matrix b = generator.matrix(inner, cols, 3);
      check(share(group, a), share(group, b), multiply(a, b));
      check(share(group, transpose(a)), share(group, transpose(b)), multiply(a, b), 0,
            {.transpose_a = true, .transpose_b = true});
    }
  }
}

TEST_P(DistributedProducts, APatternCountsAsOnes) {
  for (const Matrix& matrix : {generator.matrix(300, 300, 6), banded(2000, 3)}) {
    const Group group = group_of(3);
    Csr<double> pattern = reference::to_csr<double>(matrix, group.host());
    pattern.values = {};
    const Matrix ones = reference::from_csr(pattern);
    const SharedMatrix<double> shared(group, pattern);
    check(shared, shared, multiply(ones, ones), 256 << 10);
    check(share(group, matrix), shared, multiply(matrix, transpose(ones)), 0,
          {.transpose_b = true});
  }
}

TEST_P(DistributedProducts, ASmallCapTakesManyRounds) {
  constexpr std::size_t cap = 256 << 10;
  for (const Matrix& matrix : {generator.matrix(3000, 3000, 5), banded(6000, 4)}) {
    const Matrix expected = multiply(matrix, matrix);
    for (const int parts : part_counts) {
      const auto shared = share(group_of(parts), matrix);
      EXPECT_GT(check(shared, shared, expected, cap).batches, 4 * parts);
      check(shared, shared, masked(expected, matrix, false), cap, {}, &shared);
    }
  }
}

TEST_P(DistributedProducts, SkewedRowsAreSplitByTheirProducts) {
  // The first tenth of A's rows have most of the products, but no more entries than the others.
  Matrix a{1000};
  for (Index row = 0; row < 1000; ++row) a.rows.push_back({{row, 2}});
  Matrix b = generator.matrix(1000, 2000, 1);
  const Matrix wide = banded(2000, 400);
  std::copy_n(wide.rows.begin() + 500, 100, b.rows.begin());
  for (const int parts : part_counts) {
    const Group group = group_of(parts);
    const SharedTotals totals = check(share(group, a), share(group, b), multiply(a, b));
    EXPECT_LT(std::ranges::max(totals.products_by_part), totals.products / parts * 11 / 10);
  }
}

TEST_P(DistributedProducts, OnlyTheRowsThatAreNeededTravel) {
  constexpr Index size = 4000;
  const Group group = group_of(3);
  // Each part tells the two others the lengths of its rows, and there are a few counts besides.
  constexpr std::uint64_t lengths = 2 * sizeof(Index) * size + 2000;
  const Matrix band = banded(size, 10);
  const auto b = share(group, band);
  const std::uint64_t row_bytes = 21 * 12 + 4;
  EXPECT_LT(bytes_sent_for(b, b), lengths + row_bytes * 4 * 10);

  Matrix scattered{size};
  for (Index row = 0; row < size; ++row) scattered.rows.push_back({{row % 40 * 100 + 50, 1}});
  const std::uint64_t sent = bytes_sent_for(share(group, scattered), b);
  EXPECT_GT(sent, row_bytes * 2 * 40);
  EXPECT_LT(sent, lengths + row_bytes * 2 * 40);
}

TEST_P(DistributedProducts, OperandsOnADeviceAreSharedAndMultipliedWithoutItsHost) {
  const Matrix matrix = generator.matrix(2000, 2000, 5);
  const Group group = group_of(3);
  group.host().memory().begin_work();
  for (const Device& part : group.devices()) part.host().memory().begin_work();
  const SharedMatrix<double> a(group, reference::to_csr<double>(matrix, device()));
  const auto product = spgemm::multiply(a, a, {.transpose_b = true});
  for (const Device& part : group.devices()) {
    // A part's rows alone would take some 40 KB.
    if (part.is_cuda()) {
      EXPECT_LT(part.host().memory().peak(), 4096);
    }
  }
  EXPECT_TRUE(equals(gathered(product), multiply(matrix, transpose(matrix))));
}

TEST_P(DistributedProducts, APartMayPackForSeveralOthersAtOnce) {
  const Matrix b = generator.matrix(500, 300, 6);
  const auto shared = share(group_of(5), b);
  for (const int at_once : {1, 3, 4}) {
    shared.group().run([&](detail::Communicator& link) {
      // The first part wants no rows, the second all, and the others every second, third or fourth.
      std::vector<Index> rows;
      Matrix expected{b.cols};
      for (Index row = 0; link.rank() > 0 && row < b.height(); row += link.rank()) {
        rows.push_back(row);
        expected.rows.push_back(b.rows[row]);
      }
      const auto& part = shared.part(link.rank());
      const Buffer<Index> named(link.device(), rows);
      const std::vector all(link.size(), spgemm::detail::RowRange{0, b.height()});
      const Buffer<Index> lengths = spgemm::detail::fetch_lengths(part, all, link);
      const auto wanted =
          spgemm::detail::rows_named(link.device(), b.height(), {named.data(), named.size()}, {});
      EXPECT_TRUE(equals(
          reference::from_csr(spgemm::detail::fetch_set(part, wanted, lengths, at_once, link)),
          expected));
    });
  }
}

TEST_P(DistributedProducts, LongRowsAreWeighedInPieces) {
  Matrix a = generator.matrix(300, 10000, 20);
  for (const Index row : {0, 17, 299}) {
    a.rows[row].clear();
    for (Index column = row; column < a.cols; ++column) a.rows[row].push_back({column, 1});
  }
  a.rows[18].clear();
  std::vector<Index> lengths(a.cols);
  for (Index& length : lengths) length = generator.below(1000);
  std::vector<Offset> expected{0};
  for (const auto& row : a.rows) {
    expected.push_back(expected.back() + 1);
    for (const reference::Entry& entry : row) expected.back() += 1 + lengths[entry.column];
  }
  const Csr<double> rows = reference::to_csr<double>(a, device());
  const Buffer<Index> on_device(device(), lengths);
  const Buffer<Offset> weights = spgemm::detail::weights_before(
      device(), {rows.offsets.data(), rows.columns.data(), rows.rows, rows.cols, rows.entries()},
      on_device.data(), nullptr);
  EXPECT_EQ(weights.to_vector(), expected);
}

TEST_P(DistributedProducts, PartsTransposeAtOnceIfTheyHaveRoom) {
  const auto check_transpose = [](const Group& group, const Matrix& matrix, bool has_room) {
    const auto shared = share(group, matrix);
    const Matrix whole = transpose(matrix);
    group.begin_work(has_room ? 0 : 384 << 10);
    group.run([&](detail::Communicator& link) {
      const auto block = spgemm::detail::transposed_at_once(shared.part(link.rank()), link);
      ASSERT_EQ(block.has_value(), has_room);
      if (!block) return;
      ASSERT_EQ(block->starts.back(), whole.height());
      Matrix expected{whole.cols};
      expected.rows.assign(whole.rows.begin() + block->starts[link.rank()],
                           whole.rows.begin() + block->starts[link.rank() + 1]);
      EXPECT_TRUE(equals(reference::from_csr(block->rows), expected));
    });
    const double sum = spgemm::summarise(shared, shared, {.transpose_b = true}).sum;
    EXPECT_EQ(sum, sum_of(multiply(matrix, whole)));
    group.begin_work();
  };
  for (const int parts : {1, 3}) {
    const Group group = group_of(parts);
    for (const auto [rows, cols] : {std::array<Index, 2>{0, 0}, {2, 9}, {40, 1}, {300, 5000}}) {
      check_transpose(group, generator.matrix(rows, cols, 8), true);
    }
  }
  check_transpose(group_of(3), generator.matrix(300, 7000, 8), false);
}

TEST_P(DistributedProducts, PartsFindTheClustersOfOneDevice) {
  // Cliques of 8 in a chain, with each edge listed one way.
  Matrix cliques{2400};
  for (Index row = 0; row < cliques.cols; ++row) {
    auto& entries = cliques.rows.emplace_back();
    for (Index column = row + 1; column % 8 != 0; ++column) entries.push_back({column, 1});
    if (row % 8 == 7 && row + 1 < cliques.cols) entries.push_back({row + 1, 0.25});
  }
  const auto alone = spgemm::markov_clustering(reference::to_csr<double>(cliques, device()));
  EXPECT_EQ(alone.count, 300);
  const auto shared = share(group_of(3), cliques);
  for (const std::size_t cap : {0, 1 << 20}) {
    shared.group().begin_work(cap);
    EXPECT_EQ(spgemm::markov_clustering(shared).clusters.to_vector(), alone.clusters.to_vector());
  }
}

TEST_P(DistributedProducts, TheBitsAreThoseOfOneDevice) {
  for (const char* name : {"lap27-12", "rmat-10"}) {
    const Csr<double> a = spgemm::generate(name, device().host());
    const auto alone = reference::to_csr<double>(reference::from_csr(a), device());
    const Matrix expected = reference::from_csr(spgemm::multiply(alone, alone).matrix);
    for (const int parts : part_counts) {
      const SharedMatrix<double> shared(group_of(parts), a);
      EXPECT_TRUE(equals(gathered(spgemm::multiply(shared, shared)), expected,
                         device().is_cuda() ? 1e-13 : 0));
    }
  }
}

TEST_P(DistributedProducts, AProductWithNoRoomCanStillBeStreamed) {
  if (device().is_cuda()) GTEST_SKIP() << "a GPU's rows would wait on its host";
  const Matrix matrix = generator.matrix(3000, 3000, 8);
  const auto shared = share(group_of(3), matrix);
  for (const std::size_t cap : {400 << 10, 700 << 10, 1 << 20}) {
    shared.group().begin_work(cap);
    EXPECT_THROW(spgemm::multiply(shared, shared), spgemm::NoRoomForProduct);
  }
  EXPECT_EQ(spgemm::summarise(shared, shared).sum, sum_of(multiply(matrix, matrix)));
}

/// Checks that `multiply(sink)` streams a product, and that without a sink it sums it.
template <class Multiply>
void expect_streamed(const Matrix& expected, Multiply multiply) {
  Matrix rows;
  const auto streamed = multiply(onto<double>(rows));
  EXPECT_FALSE(streamed.whole.has_value());
  EXPECT_TRUE(equals(rows, expected));
  EXPECT_EQ(streamed.totals.entries, entries_of(expected));
  EXPECT_EQ(multiply(nullptr).sum, sum_of(expected));
}

TEST_P(DistributedProducts, AProductIsStreamedOnlyIfItIsTooLargeOrThatIsAsked) {
  const Matrix matrix = generator.matrix(3000, 3000, 8);
  const Matrix expected = multiply(matrix, matrix);
  const auto check_operand = [&](const auto& a, const Group& group, auto rows_of) {
    {
      Matrix unused;
      const auto held = spgemm::multiply_or_stream(a, a, onto<double>(unused));
      EXPECT_TRUE(equals(rows_of(held.whole.value()), expected));
      EXPECT_EQ(held.totals.entries, entries_of(expected));
      EXPECT_EQ(unused.height(), 0);
    }
    expect_streamed(expected, [&](const spgemm::Sink<double>& sink) {
      return spgemm::multiply_or_stream(a, a, sink, {}, spgemm::Streaming::always);
    });
    if (device().is_cuda()) return;  // A GPU's rows would be held on its host.
    group.begin_work(1 << 20);
    expect_streamed(expected, [&](const spgemm::Sink<double>& sink) {
      return spgemm::multiply_or_stream(a, a, sink);
    });
  };
  const Group one = group_of(1);
  check_operand(reference::to_csr<double>(matrix, one.devices().front()), one,
                reference::from_csr<double>);
  const Group three = group_of(3);
  check_operand(share(three, matrix), three, gathered<double>);
}

TEST_P(DistributedProducts, APartThatFailsStopsTheOthers) {
  Matrix a = generator.matrix(600, 600, 2);
  a.rows.back() = banded(600, 600).rows[0];
  const Matrix b = banded(600, 100);
  const Group group = group_of(3);
  const auto left = share(group, a);
  const auto right = share(group, b);
  EXPECT_THROW(spgemm::summarise(left, right, {.progress = [](const Progress&) { return false; }}),
               Cancelled);
  group.begin_work(256 << 10);
  EXPECT_THROW(spgemm::summarise(left, right), OutOfMemory);
}

TEST_P(DistributedProducts, WrongArgumentsAreRefused) {
  const Group group = group_of(2);
  const Matrix matrix = generator.matrix(5, 7, 2);
  const auto a = share(group, matrix);
  const auto says = [](const std::string& message, const char* words) {
    EXPECT_NE(message.find(words), std::string::npos) << message;
  };
  says(refusal([&] { spgemm::multiply(a, a); }), "the shapes do not match");
  says(refusal([&] { spgemm::multiply(a, a, {.transpose_b = true}, &a); }), "the mask is 5 by 7");
  says(refusal([&] { spgemm::multiply(a, share(group_of(2), transpose(matrix))); }),
       "another group");
  const Csr<double> plain = reference::to_csr<double>(matrix, group.host());
  says(refusal([&] { spgemm::multiply(a, a, {.mask = &plain}); }), "pass it after the options");
}

YOKE_ON_EACH_DEVICE(DistributedProducts);

}  // namespace
}  // namespace yoke::test
