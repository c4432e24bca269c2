#include <algorithm>
#include <bit>

#include <yoke/spgemm/backend/short_rows.hpp>
#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/table.cuh>

// A group of lanes takes a row, and one row of B at a time. Its hash table has a key for each
// column, as the few columns of a coarse grid gain nothing from tiles. There is no symbolic phase
// and no binning: each row is written to room for a full table, and the rows are then packed.
namespace yoke::spgemm::detail {
namespace gpu {
namespace {

constexpr unsigned threads = 128;
/// A longer row of A would keep its lanes busy for long after the others.
constexpr Index longest_row_of_a = 4096;

template <class Value>
struct ShortRows {
  CsrPattern a;
  CsrPattern b;
  OperandValues<Value> values;
  unsigned lanes;
  unsigned slots;  ///< A power of 2, and the distance between the rows of the padded result.
  Offset* lengths;
  Index* padded_columns;
  Value* padded_values;
  unsigned* overflowed;

  /// A row's shared memory has its sums and its keys. Neighbouring rows have much the same columns,
  /// and so use the same slots, which must lie in other banks.
  [[nodiscard]] YOKE_FN unsigned row_bytes() const {
    return slots * (sizeof(Value) + sizeof(Index)) + 16;
  }
  [[nodiscard]] __device__ unsigned rank() const { return threadIdx.x & (lanes - 1); }
  [[nodiscard]] __device__ unsigned group() const { return threadIdx.x >> (__ffs(lanes) - 1); }
  [[nodiscard]] __device__ Offset row() const {
    return (Offset{blockIdx.x} * threads + threadIdx.x) >> (__ffs(lanes) - 1);
  }
};

/// The slot of a column, which is claimed if the column is new; `nowhere` if there is none.
__device__ Index slot_of(Index* keys, unsigned slots, Index column) {
  unsigned slot = __umulhi(column * 0x9E3779B1U, slots);
  if (keys[slot] == column) return slot;
#pragma unroll 1
  for (unsigned probes = slots; probes > 0; --probes, slot = (slot + 1) & (slots - 1)) {
    const Index found = atomicCAS(keys + slot, no_key, column);
    if (found == column || found == no_key) return slot;
  }
  return nowhere;
}

/// Sums the products of the lanes' row. Returns false, in the whole warp, if a row does not fit.
template <class Value>
__device__ bool sum_row(const ShortRows<Value>& rows, Value* sums, Index* keys) {
  const EntrySpan entries = rows.row() < rows.a.rows
                                ? row_of(rows.a.offsets, static_cast<Index>(rows.row()))
                                : EntrySpan{};
  const Index longest = __reduce_max_sync(all_lanes, entries.size());
  const unsigned first_lane = lane() - rows.rank();
  bool fits = longest <= longest_row_of_a;
  for (Index done = 0; done < longest && __all_sync(all_lanes, fits); done += rows.lanes) {
    uint2 own{};
    Value own_scale = 0;
    if (const Offset e = entries.begin + done + rows.rank(); e < entries.end) {
      const EntrySpan span = row_of(rows.b.offsets, __ldg(rows.a.columns + e));
      own = {static_cast<unsigned>(span.begin), static_cast<unsigned>(span.end)};
      own_scale = __ldg(rows.values.a + e);
    }
    for (unsigned source = 0; source < std::min(rows.lanes, longest - done); ++source) {
      const uint2 span = shuffle(own, first_lane + source);
      const Value scale = shuffle(own_scale, first_lane + source);
#pragma unroll 1
      for (unsigned e = span.x + rows.rank(); e < span.y && fits; e += rows.lanes) {
        const Value value = __ldg(rows.values.b + e);
        const Index slot = slot_of(keys, rows.slots, __ldg(rows.b.columns + e));
        fits = slot != nowhere;
        if (fits) sums[slot] += scale * value;
      }
      __syncwarp();
    }
  }
  return __all_sync(all_lanes, fits);
}

template <class Value>
__global__ void __launch_bounds__(threads)
    short_rows_kernel(const __grid_constant__ ShortRows<Value> rows) {
  // This may read a stale 0 from the cache, which only wastes a row's work.
  if (__any_sync(all_lanes, *rows.overflowed != 0)) return;
  auto* const sums = reinterpret_cast<Value*>(shared_memory() + rows.group() * rows.row_bytes());
  auto* const keys = reinterpret_cast<Index*>(sums + rows.slots);
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) {
    sums[i] = 0;
    keys[i] = no_key;
  }
  __syncwarp();
  if (!sum_row(rows, sums, keys)) {
    *rows.overflowed = 1;
    return;
  }

  // The entries move to the front of the table, and each then counts the smaller columns.
  const unsigned group = all_lanes >> (warp_size - rows.lanes) << (lane() - rows.rank());
  unsigned count = 0;
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) {
    const Index column = keys[i];
    const Value sum = sums[i];
    keys[i] = no_key;
    __syncwarp();
    const unsigned taken = ballot(column != no_key) & group;
    if (column != no_key) {
      keys[count + rank_in(taken)] = column;
      sums[count + rank_in(taken)] = sum;
    }
    count += __popc(taken);
  }
  __syncwarp();
  if (rows.rank() == 0 && count > 0) rows.lengths[rows.row()] = count;
  for (unsigned i = rows.rank(); i < count; i += rows.lanes) {
    const Index column = keys[i];
    Offset place = rows.row() * rows.slots;
    for (unsigned j = 0; j < count; j += 4) {
      const uint4 four = *reinterpret_cast<const uint4*>(keys + j);
      place += (four.x < column) + (four.y < column) + (four.z < column) + (four.w < column);
    }
    rows.padded_columns[place] = column;
    rows.padded_values[place] = sums[i];
  }
}

template <class Value>
__global__ void pack_rows_kernel(const __grid_constant__ ShortRows<Value> rows,
                                 RowsOut<Value> out) {
  if (rows.row() >= rows.a.rows) return;
  const EntrySpan span = row_of(out.offsets, static_cast<Index>(rows.row()));
  for (Index i = rows.rank(); i < span.size(); i += rows.lanes) {
    out.columns[span.begin + i] = rows.padded_columns[rows.row() * rows.slots + i];
    out.values[span.begin + i] = rows.padded_values[rows.row() * rows.slots + i];
  }
}

/// Nothing if some row has more entries than `slots`.
template <class Value>
std::optional<Csr<Value>> try_tables(const Csr<Value>& a, const Csr<Value>& b, unsigned lanes,
                                     unsigned slots) {
  const Device& device = a.offsets.device();
  Csr<Value> c{a.rows, b.cols, Buffer<Offset>(device, std::size_t{a.rows} + 1, 0)};
  Buffer<Index> columns(device, Offset{a.rows} * slots);
  Buffer<Value> values(device, columns.size());
  Buffer<unsigned> overflowed(device, 1, 0);
  ShortRows<Value> rows{{a.offsets.data(), a.columns.data(), a.rows, a.cols, a.entries()},
                        {b.offsets.data(), b.columns.data(), b.rows, b.cols, b.entries()},
                        {a.values.data(), b.values.data()},
                        lanes,
                        slots,
                        c.offsets.data(),
                        columns.data(),
                        values.data(),
                        overflowed.data()};
  cudaStream_t stream = yoke::detail::activate(device).stream;
  short_rows_kernel<<<blocks_for(a.rows, threads / lanes), threads,
                      threads / lanes * rows.row_bytes(), stream>>>(rows);
  check_cuda(cudaGetLastError(), "computing a Galerkin product");
  device.backend().exclusive_sum(c.offsets.data(), c.offsets.size());
  if (overflowed.get(0) != 0) return std::nullopt;

  c.columns = Buffer<Index>(device, c.offsets.get(a.rows));
  c.values = Buffer<Value>(device, c.entries());
  rows.lanes = std::max(lanes, 8U);
  pack_rows_kernel<<<blocks_for(a.rows, threads / rows.lanes), threads, 0, stream>>>(
      rows, {{0, a.rows}, c.offsets.data(), c.columns.data(), c.values.data()});
  check_cuda(cudaGetLastError(), "computing a Galerkin product");
  return c;
}

}  // namespace
}  // namespace gpu

template <class Value>
std::optional<Csr<Value>> multiply_short_rows_on_cuda(const Csr<Value>& a, const Csr<Value>& b) {
  constexpr unsigned most_slots = 256;
  constexpr unsigned slots_a_lane = 8;
  if (b.entries() > max_dimension - gpu::warp_size) return std::nullopt;
  // The lanes of a row are about as many as a row of B has entries, or more for a larger table.
  const auto lanes =
      static_cast<unsigned>(std::bit_ceil(std::clamp<Offset>(b.entries() / b.rows, 4, 32)));
  const std::size_t room = a.offsets.device().memory().available() / 3;
  for (unsigned slots = std::max(4 * lanes, 32U); slots <= most_slots; slots *= 2) {
    if (Offset{a.rows} * slots * (sizeof(Index) + sizeof(Value)) > room) break;
    if (auto c = gpu::try_tables(a, b, std::max(lanes, slots / slots_a_lane), slots)) return c;
  }
  return std::nullopt;
}

template std::optional<Csr<double>> multiply_short_rows_on_cuda(const Csr<double>&,
                                                                const Csr<double>&);
template std::optional<Csr<float>> multiply_short_rows_on_cuda(const Csr<float>&,
                                                               const Csr<float>&);

}  // namespace yoke::spgemm::detail
