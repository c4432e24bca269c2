#include <bit>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/io/arrays/entry_totals.hpp>

namespace yoke::io::detail {
namespace totals {

using yoke::detail::bits_of;
using yoke::detail::First;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;
using yoke::detail::mix;
using yoke::detail::Sum;

struct SideCounts : EntryCounts {
  YOKE_FN void merge(const SideCounts& other) {
    above += other.above;
    below += other.below;
  }
};

template <class Loops>
EntryCounts count_sides(const Loops& loops, const Coo& entries) {
  const Index* const rows = entries.row_of.data();
  const Index* const columns = entries.column_of.data();
  const auto count = [=] YOKE_FN(SideCounts & counts, Offset i) {
    counts.above += Offset{rows[i] < columns[i]};
    counts.below += Offset{rows[i] > columns[i]};
  };
  const auto all = loops.template reduce<SideCounts>(Indices{entries.row_of.size()}, count);
  return {all.above, all.below};
}

template <class Loops>
std::uint64_t asymmetry_of(const Loops& loops, const Coo& entries) {
  const Index* const rows = entries.row_of.data();
  const Index* const columns = entries.column_of.data();
  const double* const values = entries.values.empty() ? nullptr : entries.values.data();
  const auto add = [=] YOKE_FN(Sum & sum, Offset i) {
    sum.value +=
        yoke::detail::signed_hash(rows[i], columns[i], values != nullptr ? values[i] : 1.0);
  };
  return loops.template reduce<Sum>(Indices{entries.row_of.size()}, add).value;
}

template <class Loops>
Offset count_diagonal(const Loops& loops, const Csr<double>& rows, Index first_row) {
  const Offset* const starts = rows.offsets.data();
  const Index* const columns = rows.columns.data();
  const auto count = [=] YOKE_FN(Sum & sum, Offset row) {
    const auto own = static_cast<Index>(first_row + row);
    const Offset at = yoke::detail::first_at_least(columns, starts[row], starts[row + 1], own);
    sum.value += Offset{at < starts[row + 1] && columns[at] == own};
  };
  return loops.template reduce<Sum>(Indices{rows.rows}, count).value;
}

template <class Loops>
std::uint64_t fingerprint_of(const Loops& loops, const Csr<double>& matrix) {
  const Index* const columns = matrix.columns.data();
  const double* const values = matrix.values.empty() ? nullptr : matrix.values.data();
  const auto add = [=] YOKE_FN(Sum & sum, Offset i) {
    sum.value += (2 * i + 1) * (columns[i] + (values != nullptr ? mix(bits_of(values[i])) : 0));
  };
  return loops.template reduce<Sum>(Indices{matrix.entries()}, add).value;
}

template <class Loops>
Buffer<RunHash> hash_runs(const Loops& loops, const Coo& entries, Offset before) {
  const std::size_t size = entries.values.size();
  Buffer<RunHash> runs(loops.device(), size < pasted_run ? 0 : size - pasted_run + 1);
  RunHash* const hashes = runs.data();
  const Index* const rows = entries.row_of.data();
  const Index* const columns = entries.column_of.data();
  const double* const weights = entries.values.data();
  loops.for_each(Indices{runs.size()}, [=] YOKE_FN(Offset first) {
    std::uint64_t hash = 0;
    bool has_weights = false;
    bool has_repeat = false;
    for (Offset i = first; i < first + pasted_run; ++i) {
      const Offset other = i == first ? first + pasted_run - 1 : i - 1;
      hash = mix(mix(hash + (Offset{rows[i]} << 32 | columns[i])) + bits_of(weights[i]));
      has_weights |= weights[i] != 1;
      has_repeat |= rows[i] == rows[other] && columns[i] == columns[other];
    }
    hashes[first] = {has_weights && !has_repeat ? hash : 0, before + first};
  });
  return runs;
}

/// A hash table keeps one run of each hash.
template <class Loops>
Offset first_repeated_run(const Loops& loops, const Buffer<RunHash>& all) {
  Buffer<Offset> slots(loops.device(), std::bit_ceil(all.size() * 3 / 2 + 1), Offset{First::none});
  Offset* const table = slots.data();
  const Offset mask = slots.size() - 1;
  const RunHash* const runs = all.data();
  const auto insert = [=] YOKE_FN(First & first, Offset i) {
    for (std::uint64_t probe = runs[i].hash; runs[i].hash != 0; ++probe) {
      const Offset held =
          yoke::detail::atomic::compare_and_swap(table + (probe & mask), First::none, i);
      if (held == First::none) return;
      if (runs[held].hash != runs[i].hash) continue;
      first.merge({runs[held].first_edge});
      first.merge({runs[i].first_edge});
      return;
    }
  };
  return loops.template reduce<First>(Indices{all.size()}, insert).place;
}

YOKE_GPU_INSTANCE EntryCounts count_sides(const GpuLoops&, const Coo&);
YOKE_GPU_INSTANCE std::uint64_t asymmetry_of(const GpuLoops&, const Coo&);
YOKE_GPU_INSTANCE Offset count_diagonal(const GpuLoops&, const Csr<double>&, Index);
YOKE_GPU_INSTANCE std::uint64_t fingerprint_of(const GpuLoops&, const Csr<double>&);
YOKE_GPU_INSTANCE Buffer<RunHash> hash_runs(const GpuLoops&, const Coo&, Offset);
YOKE_GPU_INSTANCE Offset first_repeated_run(const GpuLoops&, const Buffer<RunHash>&);

}  // namespace totals

#ifndef __CUDACC__
using yoke::detail::with_loops;

EntryCounts count_sides(const Coo& entries, const Device& device) {
  return with_loops(device, [&](const auto& loops) { return totals::count_sides(loops, entries); });
}

std::uint64_t asymmetry_of(const Coo& entries, const Device& device) {
  return with_loops(device,
                    [&](const auto& loops) { return totals::asymmetry_of(loops, entries); });
}

Offset count_diagonal(const Csr<double>& rows, Index first_row) {
  return with_loops(rows.offsets.device(), [&](const auto& loops) {
    return totals::count_diagonal(loops, rows, first_row);
  });
}

std::uint64_t fingerprint_of(const Csr<double>& matrix) {
  if (matrix.columns.empty()) return 0;
  const Device& device = matrix.columns.device();
  // The graph refuses such a matrix, but only after it has asked for this.
  if (!matrix.values.empty() && (matrix.values.size() != matrix.entries() ||
                                 matrix.values.device().name() != device.name())) {
    return 0;
  }
  return with_loops(device,
                    [&](const auto& loops) { return totals::fingerprint_of(loops, matrix); });
}

Buffer<RunHash> hash_runs(const Coo& entries, Offset before, const Device& device) {
  return with_loops(device,
                    [&](const auto& loops) { return totals::hash_runs(loops, entries, before); });
}

Offset first_repeated_run(const Buffer<RunHash>& runs, const Device& device) {
  static_assert(no_repeated_run == yoke::detail::First::none);
  return with_loops(device,
                    [&](const auto& loops) { return totals::first_repeated_run(loops, runs); });
}
#endif

}  // namespace yoke::io::detail
