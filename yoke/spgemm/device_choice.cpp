#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/gpu_start.hpp>
#include <yoke/spgemm/cpu/rows.hpp>
#include <yoke/spgemm/device_choice.hpp>
#include <yoke/spgemm/driver/operand.hpp>

namespace yoke::spgemm {
namespace {

using detail::CsrPattern;
using detail::cpu::columns_of;

/// An entry from each of some equal parts of a matrix's arrays.
std::vector<Offset> sample_entries(const CsrPattern& matrix, Offset most, std::uint64_t salt) {
  const Offset count = std::min(most, matrix.entries / 64 + 1);
  const Offset stride = matrix.entries / count;
  std::vector<Offset> positions(count);
  for (Offset i = 0; i < count; ++i)
    positions[i] = i * stride + yoke::detail::mix(i, salt) % stride;
  return positions;
}

Index row_with(const CsrPattern& matrix, Offset position) {
  const Offset* const ends = matrix.offsets + 1;
  return static_cast<Index>(std::upper_bound(ends, ends + matrix.rows, position) - ends);
}

/// Each entry of `sampled` meets the row of `other` that its row, or else its column, names.
double products_with_rows(const CsrPattern& sampled, bool by_row, const CsrPattern& other) {
  const std::vector<Offset> positions = sample_entries(sampled, 256, 0);
  double sum = 0;
  for (const Offset e : positions)
    sum += other.length(by_row ? row_with(sampled, e) : sampled.columns[e]);
  return sum / static_cast<double>(positions.size()) * static_cast<double>(sampled.entries);
}

/// In A times the transpose of B, two entries meet if they have the same column.
double products_by_columns(const CsrPattern& a, const CsrPattern& b) {
  const auto columns = [](const CsrPattern& matrix, std::uint64_t salt) {
    std::vector<Offset> sample = sample_entries(matrix, 1024, salt);
    for (Offset& each : sample) each = matrix.columns[each];
    std::ranges::sort(sample);
    return sample;
  };
  const std::vector<Offset> left = columns(a, 0);
  const std::vector<Offset> right = columns(b, 1);
  double meetings = 0;
  for (const Offset column : left) {
    meetings += static_cast<double>(std::ranges::equal_range(right, column).size());
  }
  const double chance = meetings / static_cast<double>(left.size() * right.size());
  return std::max(chance, 1.0 / a.cols) * static_cast<double>(a.entries) *
         static_cast<double>(b.entries);
}

/// The entries of A B for each of its products, in a few rows that are not long.
double entries_per_product(const CsrPattern& a, const CsrPattern& b) {
  constexpr std::size_t most_products = 2048;
  double products = 1;
  double entries = 1;
  std::vector<Index> columns;
  for (const Offset position : sample_entries(a, 4, 0)) {
    columns.clear();
    for (const Index inner : columns_of(a, row_with(a, position))) {
      const auto more = columns_of(b, inner);
      if (columns.size() + more.size() > most_products) break;
      columns.insert(columns.end(), more.begin(), more.end());
    }
    products += static_cast<double>(columns.size());
    std::ranges::sort(columns);
    entries += static_cast<double>(columns.size() - std::ranges::unique(columns).size());
    if (products > most_products) break;
  }
  return entries / products;
}

/// Only a large copy goes through pinned memory on all threads, which is three times as fast.
double seconds_to_copy(double bytes) {
  constexpr double least_staged = 2 << 20;
  return bytes < least_staged ? bytes * 0.1e-9 : 0.15e-3 + bytes * 0.035e-9;
}

}  // namespace

template <class Value>
ProductCost estimate_product(const Csr<Value>& a, const Csr<Value>& b, const CostOptions& options) {
  // Below this, a closer look would take a share of the time, and seldom change the choice.
  constexpr double few_products = 4e5;
  const CsrPattern left = detail::pattern_of(a);
  const CsrPattern right = detail::pattern_of(b);
  ProductCost cost;
  cost.entries_in = static_cast<double>(left.entries + (&a == &b ? 0 : right.entries));
  const bool shapes_match =
      (options.transpose_a ? a.rows : a.cols) == (options.transpose_b ? b.cols : b.rows);
  if (!shapes_match || left.entries == 0 || right.entries == 0) return cost;
  if (!options.transpose_b) {
    cost.products = products_with_rows(left, options.transpose_a, right);
  } else {
    cost.products = options.transpose_a ? products_with_rows(right, false, left)
                                        : products_by_columns(left, right);
  }
  const bool is_plain = !options.transpose_a && !options.transpose_b;
  const double positions = static_cast<double>(options.transpose_a ? a.cols : a.rows) *
                           (options.transpose_b ? b.rows : b.cols);
  const double share =
      is_plain && cost.products > few_products ? entries_per_product(left, right) : 0.5;
  cost.entries = cost.entries_out = std::min(share * cost.products, positions);
  if (options.most_kept > 0) {
    cost.entries_out = std::min(cost.entries, static_cast<double>(options.most_kept));
    cost.entries = (cost.entries + 7 * cost.entries_out) / 8;  // The others are never sorted.
  }
  // Transposing an entry takes the CPU about as long as making one.
  cost.entries += static_cast<double>((options.transpose_a ? left.entries : 0) +
                                      (options.transpose_b ? right.entries : 0));
  return cost;
}

template ProductCost estimate_product(const Csr<double>&, const Csr<double>&, const CostOptions&);
template ProductCost estimate_product(const Csr<float>&, const Csr<float>&, const CostOptions&);

ProductCost estimate_galerkin(const Csr<double>& a, const Csr<double>& p) {
  // The CPU makes one pass where a product makes two, but there is R (A P) as well.
  ProductCost cost = estimate_product(a, p);
  cost.entries_out = cost.entries / 8;
  cost.entries /= 2;
  cost.entries_in += static_cast<double>(p.entries());
  cost.launches = 2;
  return cost;
}

ProductCost estimate_clustering(const Csr<double>& similarities) {
  // Some tens of iterations, of which the second and third are far heavier than the first.
  const ProductCost first = estimate_product(similarities, similarities);
  return {.products = 50 * first.products,
          .entries = 10 * first.entries,
          .entries_in = first.entries_in,
          .entries_out = static_cast<double>(similarities.rows),
          .launches = 60};
}

bool is_faster_on_gpu(const ProductCost& cost, int threads) {
  // Seconds, as measured on an H200 and its host.
  constexpr double cpu_product = 1e-9;
  constexpr double cpu_entry = 17e-9;
  constexpr double waking_threads = 200e-6;
  constexpr double gpu_launch = 350e-6;
  constexpr double gpu_product = 0.01e-9;
  constexpr double products_a_thread = 1 << 15;
  static std::atomic<double> forgone = 0;

  const double busy =
      std::clamp<double>(cost.products / cost.launches / products_a_thread, 1, threads);
  const double on_cpu =
      (cost.products * cpu_product + cost.entries * cpu_entry) / std::pow(busy, 0.8) +
      (busy > 1 ? waking_threads : 0);
  const double on_gpu = cost.launches * gpu_launch + cost.products * gpu_product +
                        seconds_to_copy(cost.entries_in * sizeof(Index)) +
                        seconds_to_copy(cost.entries_in * sizeof(double)) +
                        seconds_to_copy(cost.entries_out * (sizeof(Index) + sizeof(double)));
  if (on_gpu >= on_cpu) return false;
  return (forgone += on_cpu - on_gpu) >= seconds_to_start_gpu();
}

}  // namespace yoke::spgemm
