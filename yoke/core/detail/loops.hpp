#pragma once

// Loops over arrays that are written once for both processors. A source that uses them is compiled
// twice: by nvcc, for the instances that it marks with YOKE_GPU_INSTANCE, and by the host compiler
// for all else. That way the host compiler can inline the CPU's lambdas.
//
// A total is a struct whose default value is that of nothing, with `merge(other)`.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/core/detail/binary_search.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/portable.hpp>
#include <yoke/core/sort.hpp>

#ifdef __CUDACC__
#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/warp.cuh>
#define YOKE_GPU_INSTANCE template
#else
#define YOKE_GPU_INSTANCE extern template
#endif

namespace yoke::detail {

/// A loop's range, whose body is called with each number below `size`.
struct Indices {
  Offset size;
};

/// A loop's range, whose body is called with the row and the place of each entry of a matrix.
struct Entries {
  const Offset* offsets;
  Index rows;
  Offset size;

  /// The row of an entry, which is known to be from `low` to `high`.
  [[nodiscard]] YOKE_FN Index row_of(Offset entry, Index low, Index high) const {
    return static_cast<Index>(first_at_least(offsets + 1, low, high, entry + 1));
  }
};

/// A loop's range, whose body is called with each bit that is set in `size` words, and with how
/// many are set before it. `before` has that number for each word, and then the total.
struct SetBits {
  const std::uint64_t* words;
  const Offset* before;
  Offset size;
};

template <class Value>
Entries entries_in(const Csr<Value>& matrix) {
  return {matrix.offsets.data(), matrix.rows, matrix.entries()};
}

/// A total that is the first of the places merged into it.
struct First {
  static constexpr Offset none = ~Offset{0};
  Offset place = none;

  YOKE_FN void merge(const First& other) { place = other.place < place ? other.place : place; }
};

/// A total modulo 2^64.
struct Sum {
  std::uint64_t value = 0;

  YOKE_FN void merge(const Sum& other) { value += other.value; }
};

class CpuLoops {
 public:
  CpuLoops(const Device& host, int threads) : device_(host), threads_(threads) {}

  [[nodiscard]] const Device& device() const { return device_; }

  template <class Range, class Body>
  void for_each(Range range, Body body) const {
    const Blocks blocks = blocks_of(range.size);
    for_each_task(threads_, blocks.count(),
                  [&](std::size_t block) { walk(range, blocks, block, body); });
  }

  /// Calls `add(total, …)` over the range.
  template <class Total, class Range, class Add>
  [[nodiscard]] Total reduce(Range range, Add add) const {
    const Blocks blocks = blocks_of(range.size);
    std::vector<Total> totals(blocks.count());
    for_each_task(threads_, blocks.count(), [&](std::size_t block) {
      Total own;
      walk(range, blocks, block, [&own, add](auto... item) { add(own, item...); });
      totals[block] = own;
    });
    Total all;
    for (const Total& each : totals) all.merge(each);
    return all;
  }

  /// Sets bit i of the `size / 64 + 1` words to whether i is below `size` and passes the test.
  template <class Test>
  void mark(std::uint64_t* words, Offset size, Test test) const {
    const Blocks blocks{size / 64 + 1, 1024};
    for_each_task(threads_, blocks.count(), [&](std::size_t block) {
      walk(Indices{}, blocks, block, [=](Offset word) {
        std::uint64_t bits = 0;
        for (Offset i = 64 * word, end = std::min(i + 64, size); i < end; ++i) {
          bits |= std::uint64_t{test(i)} << i % 64;
        }
        words[word] = bits;
      });
    });
  }

 private:
  /// Long runs keep threads from faulting on the same huge page.
  static Blocks blocks_of(Offset size) { return {size, std::max<Offset>(size / 256, 1 << 14)}; }

  template <class Body>
  static void walk(Indices /*range*/, const Blocks& blocks, std::size_t block, Body body) {
    for (Offset i = blocks.begin(block), end = blocks.end(block); i < end; ++i) body(i);
  }

  template <class Body>
  static void walk(Entries range, const Blocks& blocks, std::size_t block, Body body) {
    Offset entry = blocks.begin(block);
    const Offset end = blocks.end(block);
    for (Index row = range.row_of(entry, 0, range.rows - 1); entry < end; ++row) {
      for (const Offset stop = std::min(end, range.offsets[row + 1]); entry < stop; ++entry) {
        body(row, entry);
      }
    }
  }

  template <class Body>
  static void walk(SetBits range, const Blocks& blocks, std::size_t block, Body body) {
    Offset rank = range.before[blocks.begin(block)];
    for (Offset word = blocks.begin(block), end = blocks.end(block); word < end; ++word) {
      for (std::uint64_t bits = range.words[word]; bits != 0; bits &= bits - 1) {
        body(64 * word + std::countr_zero(bits), rank++);
      }
    }
  }

  Device device_;
  int threads_;
};

#ifdef __CUDACC__
namespace gpu_loops {

inline constexpr unsigned threads = 256;

__device__ inline Offset first_item() { return Offset{blockIdx.x} * threads + threadIdx.x; }
__device__ inline Offset item_stride() { return Offset{gridDim.x} * threads; }

template <class Body>
__device__ void walk(Indices range, Body body) {
  for (Offset i = first_item(); i < range.size; i += item_stride()) body(i);
}

/// A warp takes a tile of entries, and searches only among the rows that the tile spans.
template <class Body>
__device__ void walk(Entries range, Body body) {
  constexpr Offset tile = 32 * warp::warp_size;
  for (Offset begin = first_item() / warp::warp_size * tile; begin < range.size;
       begin += item_stride() / warp::warp_size * tile) {
    const Offset end = begin + tile < range.size ? begin + tile : range.size;
    const Index found = range.row_of(warp::lane() == 0 ? begin : end - 1, 0, range.rows - 1);
    Index row = warp::shuffle(found, 0);
    const Index last = warp::shuffle(found, 1);
    for (Offset entry = begin + warp::lane(); entry < end; entry += warp::warp_size) {
      if (range.offsets[row + 1] <= entry) row = range.row_of(entry, row + 1, last);
      body(row, entry);
    }
  }
}

/// A warp takes a word for each lane, and then deals their bits to its lanes in order. So
/// neighbouring lanes have neighbouring ranks, however sparse the bits are.
template <class Body>
__device__ void walk(SetBits range, Body body) {
  for (Offset first = first_item() - warp::lane(); first < range.size; first += item_stride()) {
    const bool has_word = first + warp::lane() < range.size;
    const std::uint64_t own = has_word ? range.words[first + warp::lane()] : 0;
    const unsigned end = warp::inclusive_sum<unsigned>(__popcll(own));
    const unsigned count = warp::shuffle(end, warp::warp_size - 1);
    const Offset first_rank = range.before[first];
    for (unsigned dealt = 0; dealt < count; dealt += warp::warp_size) {
      const unsigned rank = dealt + warp::lane();
      unsigned holder = 0;
      for (unsigned half = warp::warp_size / 2; half > 0; half /= 2) {
        if (warp::shuffle(end, holder + half - 1) <= rank) holder += half;
      }
      const std::uint64_t word = warp::shuffle(own, holder);
      const unsigned within = rank - (warp::shuffle(end, holder) - __popcll(word));
      const auto low = static_cast<unsigned>(word);
      const unsigned in_low = __popc(low);
      const bool is_low = within < in_low;
      const unsigned bit = warp::lane_ranked(is_low ? low : static_cast<unsigned>(word >> 32),
                                             is_low ? within : within - in_low);
      if (rank < count) body(64 * (first + holder) + (is_low ? 0 : 32) + bit, first_rank + rank);
    }
  }
}

template <class Range, class Body>
__global__ void for_each(Range range, Body body) {
  walk(range, body);
}

template <class Total, class Range, class Add>
__global__ void reduce(Range range, Add add, Total* of_blocks) {
  __shared__ unsigned char of_warps[threads / warp::warp_size][sizeof(Total)];
  Total own;
  walk(range, [&](auto... item) { add(own, item...); });
  own = warp::group_reduce(own, [](Total one, const Total& other) {
    one.merge(other);
    return one;
  });
  if (warp::lane() == 0) std::memcpy(of_warps[warp::warp_in_block()], &own, sizeof(Total));
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned i = 1; i < threads / warp::warp_size; ++i) {
    Total other;
    std::memcpy(static_cast<void*>(&other), of_warps[i], sizeof(Total));
    own.merge(other);
  }
  of_blocks[blockIdx.x] = own;
}

template <class Test>
__global__ void mark(std::uint64_t* words, Offset size, Test test) {
  for (Offset word = first_item() / warp::warp_size; word <= size / 64;
       word += item_stride() / warp::warp_size) {
    const Offset i = 64 * word + warp::lane();
    const bool low = i < size && test(i);
    const bool high = i + 32 < size && test(i + 32);
    const std::uint64_t bits = std::uint64_t{warp::ballot(high)} << 32 | warp::ballot(low);
    if (warp::lane() == 0) words[word] = bits;
  }
}

}  // namespace gpu_loops
#endif

/// As CpuLoops. Only nvcc can compile a call of one of its loops.
class GpuLoops {
 public:
  explicit GpuLoops(const Device& gpu) : device_(gpu) {}

  [[nodiscard]] const Device& device() const { return device_; }

#ifdef __CUDACC__
  template <class Range, class Body>
  void for_each(Range range, Body body) const {
    if (range.size == 0) return;
    launch(gpu_loops::for_each<Range, Body>, blocks_for(range.size), range, body);
  }

  template <class Total, class Range, class Add>
  [[nodiscard]] Total reduce(Range range, Add add) const {
    Total all;
    if (range.size == 0) return all;
    const unsigned blocks = blocks_for(range.size);
    Buffer<Total> totals(device_, blocks);
    launch(gpu_loops::reduce<Total, Range, Add>, blocks, range, add, totals.data());
    for (const Total& each : totals.to_vector()) all.merge(each);
    return all;
  }

  template <class Test>
  void mark(std::uint64_t* words, Offset size, Test test) const {
    launch(gpu_loops::mark<Test>, blocks_for(size), words, size, test);
  }

 private:
  [[nodiscard]] unsigned blocks_for(Offset size) const {
    const Offset most = Offset{16} * activate(device_).multiprocessors;
    return static_cast<unsigned>(std::min(size / gpu_loops::threads + 1, most));
  }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, unsigned blocks, Arguments... arguments) const {
    kernel<<<blocks, gpu_loops::threads, 0, device_.cuda_stream()>>>(arguments...);
    check_cuda(cudaGetLastError(), "running a loop");
  }
#endif

 private:  // NOLINT(readability-redundant-access-specifiers)
  Device device_;
};

/// Returns `call(loops)` with the loops of a device. On the CPU, `threads` overrides its own.
template <class Call>
auto with_loops(const Device& device, Call call, int threads = 0) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return call(GpuLoops(device));
#endif
  return call(CpuLoops(device, threads > 0 ? threads : device.threads()));
}

/// The same memory, for a call that takes a buffer but only reads it.
template <class T>
Buffer<T> borrowed(const Buffer<T>& buffer, const Device& device) {
  // NOLINTNEXTLINE(*-const-cast)
  return Buffer<T>::borrow(device, const_cast<T*>(buffer.data()), buffer.size());
}

/// Moves the buffers that a device's loops could not read: for the CPU those on a GPU, and for a
/// GPU all but its own.
template <class... T>
void bring_to(const Device& device, Buffer<T>&... buffers) {
  const auto bring = [&](auto& buffer) {
    if (!buffer.empty() && !device.is_cuda() && !buffer.device().is_cuda()) return;
    buffer = std::move(buffer).move_to(device);
  };
  (bring(buffers), ...);
}

}  // namespace yoke::detail
