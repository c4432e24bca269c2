#include <algorithm>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include <yoke/spgemm/backend/short_rows.hpp>
#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/table.cuh>

// A group of lanes takes a row, and one row of B at a time. Its hash table has a key for each
// column, as the few columns of a coarse grid gain nothing from tiles. No row is binned.
namespace yoke::spgemm::detail {
namespace gpu {
namespace {

constexpr unsigned threads = 128;
/// A longer row of A would keep its lanes busy for long after the others.
constexpr Index longest_row_of_a = 4096;

/// `Value` is `char` in the symbolic phase.
template <class Value>
struct ShortRows {
  CsrPattern a;
  CsrPattern b;
  OperandValues<Value> values;
  unsigned lanes;
  unsigned slots;  ///< A power of 2.

  [[nodiscard]] __device__ Offset row() const {
    return (Offset{blockIdx.x} * threads + threadIdx.x) >> (__ffs(lanes) - 1);
  }
  [[nodiscard]] __device__ unsigned rank() const { return threadIdx.x & (lanes - 1); }
  [[nodiscard]] __device__ unsigned group() const { return threadIdx.x >> (__ffs(lanes) - 1); }
  [[nodiscard]] __device__ EntrySpan entries() const {
    return row() < a.rows ? row_of(a.offsets, static_cast<Index>(row())) : EntrySpan{};
  }
};

/// The slot of a column, which is claimed if the column is new; `nowhere` if there is none.
__device__ Index slot_of(Index* keys, unsigned slots, Index column) {
  unsigned slot = __umulhi(column * 0x9E3779B1U, slots);
#pragma unroll 1
  for (unsigned probes = slots; probes > 0; --probes, slot = (slot + 1) & (slots - 1)) {
    Index found = *static_cast<volatile Index*>(keys + slot);
    if (found == no_key) found = atomicCAS(keys + slot, no_key, column);
    if (found == column || found == no_key) return slot;
  }
  return nowhere;
}

/// Calls `use(position in B, scale)` for each product of the lanes' row. Returns false, in the
/// whole warp, soon after any such call has.
template <class Value, class Use>
__device__ bool walk(const ShortRows<Value>& rows, Use use) {
  const EntrySpan entries = rows.entries();
  const Index longest = __reduce_max_sync(all_lanes, entries.size());
  const unsigned first_lane = lane() - rows.rank();
  bool fits = longest <= longest_row_of_a;
  for (Index done = 0; done < longest && __all_sync(all_lanes, fits); done += rows.lanes) {
    uint2 own{};
    Value own_scale{};
    if (const Offset e = entries.begin + done + rows.rank(); e < entries.end) {
      const EntrySpan span = row_of(rows.b.offsets, __ldg(rows.a.columns + e));
      own = {static_cast<unsigned>(span.begin), static_cast<unsigned>(span.end)};
      if constexpr (!std::is_same_v<Value, char>) own_scale = __ldg(rows.values.a + e);
    }
    for (unsigned source = 0; source < std::min(rows.lanes, longest - done); ++source) {
      const uint2 span = shuffle(own, first_lane + source);
      Value scale{};
      if constexpr (!std::is_same_v<Value, char>) scale = shuffle(own_scale, first_lane + source);
#pragma unroll 1
      for (unsigned e = span.x + rows.rank(); e < span.y && fits; e += rows.lanes) {
        fits = use(e, scale);
      }
      __syncwarp();
    }
  }
  return __all_sync(all_lanes, fits);
}

/// Writes each row's length, and raises `longest` to it, or to `unlimited` if it does not fit.
__global__ void __launch_bounds__(threads)
    count_kernel(const __grid_constant__ ShortRows<char> rows, Offset* lengths, Index* longest) {
  const Index longest_so_far = shuffle(__ldcv(longest), 0);
  if (longest_so_far == unlimited) return;
  Index* const keys = reinterpret_cast<Index*>(shared_memory()) + rows.group() * rows.slots;
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) keys[i] = no_key;
  __syncwarp();
  const bool fits = walk(rows, [&](unsigned e, char) {
    return slot_of(keys, rows.slots, __ldg(rows.b.columns + e)) != nowhere;
  });
  Index length = 0;
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) length += keys[i] != no_key;
  length = group_reduce(length, [](Index x, Index y) { return x + y; }, rows.lanes);
  if (rows.rank() == 0 && rows.row() < rows.a.rows) lengths[rows.row()] = length;
  length = fits ? __reduce_max_sync(all_lanes, length) : unlimited;
  if (lane() == 0 && length > longest_so_far) atomicMax(longest, length);
}

/// A row's shared memory has its sums, its keys, and a list of the keys.
template <class Value>
__global__ void __launch_bounds__(threads)
    fill_kernel(const __grid_constant__ ShortRows<Value> rows, RowsOut<Value> out) {
  auto* const sums = reinterpret_cast<Value*>(
      shared_memory() + rows.group() * rows.slots * (sizeof(Value) + 2 * sizeof(Index)));
  auto* const keys = reinterpret_cast<Index*>(sums + rows.slots);
  Index* const listed = keys + rows.slots;
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) {
    sums[i] = 0;
    keys[i] = listed[i] = no_key;
  }
  __syncwarp();
  walk(rows, [&](unsigned e, Value scale) {
    const Value value = __ldg(rows.values.b + e);
    sums[slot_of(keys, rows.slots, __ldg(rows.b.columns + e))] += scale * value;
    return true;
  });

  const unsigned group = all_lanes >> (warp_size - rows.lanes) << (lane() - rows.rank());
  unsigned count = 0;
  for (unsigned i = rows.rank(); i < rows.slots; i += rows.lanes) {
    const unsigned taken = ballot(keys[i] != no_key) & group;
    if (keys[i] != no_key) listed[count + rank_in(taken)] = keys[i];
    count += __popc(taken);
  }
  __syncwarp();
  for (unsigned i = rows.rank(); i < count; i += rows.lanes) {
    const Index column = listed[i];
    Offset place = out.offsets[rows.row()];
    for (unsigned j = 0; j < count; j += 4) {
      const uint4 four = *reinterpret_cast<const uint4*>(listed + j);
      place += (four.x < column) + (four.y < column) + (four.z < column) + (four.w < column);
    }
    out.columns[place] = column;
    out.values[place] = sums[slot_of(keys, rows.slots, column)];
  }
}

template <class Value, class... Arguments>
void launch(const Device& device, void (*kernel)(ShortRows<Value>, Arguments...),
            const ShortRows<Value>& rows, unsigned slot_bytes, Arguments... arguments) {
  const unsigned rows_a_block = threads / rows.lanes;
  kernel<<<blocks_for(rows.a.rows, rows_a_block), threads, rows_a_block * rows.slots * slot_bytes,
           yoke::detail::activate(device).stream>>>(rows, arguments...);
  check_cuda(cudaGetLastError(), "computing a Galerkin product");
}

}  // namespace
}  // namespace gpu

template <class Value>
std::optional<Csr<Value>> multiply_short_rows_on_cuda(const Csr<Value>& a, const Csr<Value>& b) {
  constexpr unsigned slots_a_lane = 8;
  if (b.entries() > max_dimension - gpu::warp_size) return std::nullopt;
  const Device& device = a.offsets.device();
  const CsrPattern left{a.offsets.data(), a.columns.data(), a.rows, a.cols, a.entries()};
  const CsrPattern right{b.offsets.data(), b.columns.data(), b.rows, b.cols, b.entries()};
  Csr<Value> c{a.rows, b.cols, Buffer<Offset>(device, std::size_t{a.rows} + 1, 0)};

  // The lanes of a row are about as many as a row of B has entries, or more for a larger table.
  auto lanes =
      static_cast<unsigned>(std::bit_ceil(std::clamp<Offset>(b.entries() / b.rows, 4, 32)));
  if (const char* t = std::getenv("TMP_LANES")) lanes = std::max<unsigned>(lanes, std::atoi(t));
  Index longest = gpu::unlimited;
  for (;; lanes *= 2) {
    if (lanes > gpu::warp_size) return std::nullopt;
    Buffer<Index> found(device, 1, 0);
    gpu::launch(device, gpu::count_kernel, {left, right, {}, lanes, slots_a_lane * lanes},
                sizeof(Index), c.offsets.data(), found.data());
    longest = found.get(0);
    if (longest != gpu::unlimited) break;
  }
  device.backend().exclusive_sum(c.offsets.data(), c.offsets.size());
  c.columns = Buffer<Index>(device, c.offsets.get(a.rows));
  c.values = Buffer<Value>(device, c.entries());
  const unsigned slots = std::bit_ceil(std::max(longest + longest / 8, lanes));
  gpu::launch(device, gpu::fill_kernel<Value>,
              {left, right, {a.values.data(), b.values.data()}, lanes, slots},
              sizeof(Value) + 2 * sizeof(Index),
              RowsOut<Value>{{0, a.rows}, c.offsets.data(), c.columns.data(), c.values.data()});
  return c;
}

template std::optional<Csr<double>> multiply_short_rows_on_cuda(const Csr<double>&,
                                                                const Csr<double>&);
template std::optional<Csr<float>> multiply_short_rows_on_cuda(const Csr<float>&,
                                                               const Csr<float>&);

}  // namespace yoke::spgemm::detail
