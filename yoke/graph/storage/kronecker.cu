#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include <cub/device/device_select.cuh>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/draws.hpp>
#include <yoke/core/detail/hash.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/graph/storage/kronecker.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/storage/summary.hpp>

namespace yoke::graph::detail {
namespace {

namespace draws = yoke::detail::draws;
using yoke::detail::activate;
using yoke::detail::check_cuda;
using yoke::detail::mix;

/// What CUDA's atomic functions take.
using DegreeCounter = unsigned long long;  // NOLINT(google-runtime-int)

/// An arc's source, above the `scale` bits of its target.
using ArcKey = std::uint64_t;

/// The numbers that one thread takes, of those below any bound.
__device__ Offset first_item() { return Offset{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ Offset item_stride() { return Offset{gridDim.x} * blockDim.x; }

template <class... Parameters, class... Arguments>
void launch(const Device& gpu, void (*kernel)(Parameters...), Arguments... arguments) {
  const yoke::detail::CudaContext context = activate(gpu);
  kernel<<<context.multiprocessors * 16, 256, 0, context.stream>>>(arguments...);
  check_cuda(cudaGetLastError(), "making a Kronecker graph");
}

/// Calls one of CUB's functions twice: to size its scratch memory, and to run.
template <class Call>
void run_cub(const Device& gpu, Call call) {
  cudaStream_t stream = activate(gpu).stream;
  std::size_t bytes = 0;
  check_cuda(call(nullptr, bytes, stream), "sorting a Kronecker graph");
  Buffer<std::byte> scratch(gpu, std::max<std::size_t>(bytes, 1));
  check_cuda(call(scratch.data(), bytes, stream), "sorting a Kronecker graph");
}

__global__ void hash_ids(Offset count, std::uint64_t* hashes, Vertex* ids) {
  for (Offset id = first_item(); id < count; id += item_stride()) {
    hashes[id] = mix(id, draws::stream::shuffle);
    ids[id] = static_cast<Vertex>(id);
  }
}

/// As draws::shuffled_ids.
Buffer<Vertex> shuffled_ids(Offset count, const Device& gpu) {
  Buffer<std::uint64_t> hashes(gpu, count);
  Buffer<Vertex> ids(gpu, count);
  launch(gpu, hash_ids, count, hashes.data(), ids.data());
  sort_pairs(hashes, ids);
  return ids;
}

/// The rows from `first` up to `end`, in a graph whose ids are `shuffled`.
struct ArcBatch {
  unsigned scale;
  const Vertex* shuffled;
  Offset first;
  Offset end;

  [[nodiscard]] __device__ draws::Position ends_of(Offset draw) const {
    return draws::kronecker_draw(scale, draw, shuffled);
  }
};

/// Counts the batch's arcs in `found`, and lists as many as there is room for.
__global__ void draw_arcs(ArcBatch batch, ArcKey* keys, Offset room, DegreeCounter* found) {
  const auto offer = [&](Vertex source, Vertex target) {
    if (source == target || source < batch.first || source >= batch.end) return;
    const Offset place = atomicAdd(found, DegreeCounter{1});
    if (place < room) keys[place] = ArcKey{source} << batch.scale | target;
  };
  const Offset count = kronecker_draws_per_vertex << batch.scale;
  for (Offset draw = first_item(); draw < count; draw += item_stride()) {
    const draws::Position ends = batch.ends_of(draw);
    offer(ends.row, ends.column);
    offer(ends.column, ends.row);
  }
}

/// The batch's arcs in any order, with repeats.
Buffer<ArcKey> drawn_arcs(const ArcBatch& batch, const Device& gpu) {
  // The shuffle spreads the hubs, so a large batch is close to the mean and is drawn only once.
  const Offset mean = 2 * kronecker_draws_per_vertex * (batch.end - batch.first);
  for (Offset room = mean + mean / 8;;) {
    Buffer<ArcKey> keys(gpu, room);
    Buffer<DegreeCounter> found(gpu, 1, DegreeCounter{0});
    launch(gpu, draw_arcs, batch, keys.data(), room, found.data());
    room = found.get(0);
    if (room > keys.size()) continue;
    keys.resize(room);
    return keys;
  }
}

Buffer<ArcKey> sort_without_repeats(Buffer<ArcKey> keys, unsigned scale, const Device& gpu) {
  if (keys.empty()) return keys;
  const auto count = static_cast<std::int64_t>(keys.size());
  sort_keys(keys, static_cast<int>(2 * scale));
  Buffer<ArcKey> spare(gpu, keys.size());
  Buffer<std::int64_t> distinct(gpu, 1);
  run_cub(gpu, [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Unique(scratch, bytes, keys.data(), spare.data(), distinct.data(),
                                     count, stream);
  });
  spare.resize(distinct.get(0));
  return spare;
}

/// Appends the batch's sorted arcs to the `done` that are in `columns`. It also writes the offset
/// that ends its last row.
__global__ void append_arcs(ArcBatch batch, const ArcKey* keys, Offset count, Offset done,
                            Offset* offsets, Vertex* columns) {
  const ArcKey target_bits = (ArcKey{1} << batch.scale) - 1;
  for (Offset i = first_item(); i < count; i += item_stride()) {
    columns[done + i] = static_cast<Vertex>(keys[i] & target_bits);
  }
  for (Offset row = batch.first + first_item(); row <= batch.end; row += item_stride()) {
    Offset low = 0;
    for (Offset high = count; low < high;) {
      const Offset middle = (low + high) / 2;
      if (keys[middle] >> batch.scale < row) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    offsets[row] = done + low;
  }
}

Csr<double> draw_matrix(unsigned scale, Offset batch_rows, const Device& gpu) {
  const Vertex vertices = Vertex{1} << scale;
  // Room for every draw both ways. In a large graph, loops and repeats leave only 2% unused.
  Csr<double> matrix{vertices, vertices, Buffer<Offset>(gpu, Offset{vertices} + 1),
                     Buffer<Vertex>(gpu, 2 * kronecker_draws_per_vertex * vertices),
                     Buffer<double>(gpu, 0)};
  const Buffer<Vertex> shuffled = shuffled_ids(vertices, gpu);
  Offset done = 0;
  for (Offset first = 0; first < vertices; first += batch_rows) {
    const ArcBatch batch{scale, shuffled.data(), first,
                         std::min<Offset>(first + batch_rows, vertices)};
    const Buffer<ArcKey> keys = sort_without_repeats(drawn_arcs(batch, gpu), scale, gpu);
    launch(gpu, append_arcs, batch, keys.data(), keys.size(), done, matrix.offsets.data(),
           matrix.columns.data());
    done += keys.size();
  }
  matrix.columns.resize(done);
  return matrix;
}

}  // namespace

Graph kronecker_on_gpu(unsigned scale, const Device& gpu, Offset batch_rows) {
  Csr<double> matrix = draw_matrix(scale, batch_rows, gpu);
  // It is symmetric by construction, so it is measured as if that needed no check.
  RowStatistics all = row_statistics(matrix, 0, /*directed=*/true, gpu.threads());
  all.summary.directed = false;
  return Graph(std::make_shared<Storage>(unsplit(std::move(matrix), all, gpu)));
}

}  // namespace yoke::graph::detail
