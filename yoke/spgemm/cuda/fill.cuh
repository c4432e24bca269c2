#pragma once

#include <yoke/spgemm/cuda/analysis.cuh>
#include <yoke/spgemm/cuda/order.cuh>
#include <yoke/spgemm/cuda/sort.cuh>
#include <yoke/spgemm/cuda/window.cuh>

/// The filling phase. But for the shortest rows, each kernel builds a row's pattern again, puts it
/// in order, and then adds each product at its final place: in shared memory for lanes, and in C
/// itself, through the L2 cache, for a block, whose rows can have any length.
namespace yoke::spgemm::detail::gpu {

template <class Value>
struct Filling {
  Problem problem;
  Factors<Value> factors;
  RowsOut<Value> out;
  bool deterministic;
};

/// An entry of B.
template <class Value>
struct Entry {
  Index column;
  Value value;
};

template <class Value>
__device__ Entry<Value> entry_of(const Filling<Value>& job, Offset e) {
  return {__ldg(job.problem.b.columns + e), __ldg(job.factors.b + e)};
}

/// A product's key is its column above its number, so equal columns keep the order of A's row.
template <class Semiring, unsigned Lanes, class Value>
__global__ void __launch_bounds__(max_threads)
    fill_with_sort(const __grid_constant__ GroupRows rows,
                   const __grid_constant__ Filling<Value> job) {
  constexpr unsigned capacity = ProductKeys<Lanes>::capacity;
  const LaneRow<Lanes> row(rows);
  Offset next = row.span_in(job.out.offsets).begin - __ldg(job.out.offsets);
  const ProductKeys<Lanes> keys(row);
  auto* const products = static_cast<Value*>(keys.end());
  struct Numbered {
    Entry<Value> entry;
    unsigned number;
  };
  row.template walk<true>(
      job.problem.a.columns, job.factors.a,
      row.span_in(job.problem.a.offsets + job.out.range.begin), job.problem.b.offsets,
      [&](unsigned e, unsigned number) { return Numbered{entry_of(job, e), number}; },
      [&](const Batch<Numbered, Value>& loaded) {
#pragma unroll
        for (unsigned k = 0; k < batch; ++k) {
          if (!loaded.has[k]) continue;
          const auto [entry, number] = loaded.items[k];
          keys[number] = entry.column * capacity + number;
          products[number] = Semiring::multiply(loaded.scales[k], entry.value);
        }
      });
  keys.sort();

  for (unsigned i = row.crew().rank; i < capacity && __any_sync(all_lanes, keys[i] != no_key);
       i += Lanes) {
    const Index column = keys[i] / capacity;
    const bool is_first = keys[i] != no_key && (i == 0 || keys[i - 1] / capacity != column);
    const unsigned firsts = row.vote(is_first);
    if (is_first) {
      Value sum = Semiring::add(Semiring::zero(), products[keys[i] % capacity]);
#pragma unroll 1
      for (unsigned j = i + 1; j < capacity && keys[j] / capacity == column; ++j) {
        sum = Semiring::add(sum, products[keys[j] % capacity]);
      }
      job.out.columns[next + rank_in(firsts)] = column;
      job.out.values[next + rank_in(firsts)] = sum;
    }
    next += __popc(firsts);
  }
}

/// Builds a row's pattern, and writes its columns.
template <unsigned Lanes, class Value>
__device__ void find_columns(const LaneRow<Lanes>& row, const Filling<Value>& job,
                             const TileTable& table, Index max_tiles, Span mine) {
  build_table<false>(row, job.problem, job.out.range.begin, table);
  order_table(row, table, max_tiles, job.out.columns + mine.begin, mine.size());
}

/// Computes a row's values, if its pattern is the table's with `shift` added to each column. False
/// in a lane that met a product with no place there.
template <class Semiring, unsigned Lanes, class Value>
__device__ bool find_values(const LaneRow<Lanes>& row, const Filling<Value>& job,
                            const TileTable& table, Index shift, Span mine) {
  const Problem& problem = job.problem;
  auto* const values = reinterpret_cast<Value*>(table.end());
  for (Index i = row.crew().rank; i < mine.size(); i += Lanes) values[i] = Semiring::zero();
  bool all_placed = true;
  row.template walk<false>(
      problem.a.columns, job.factors.a, row.span_in(problem.a.offsets + job.out.range.begin),
      problem.b.offsets, [&](unsigned e, unsigned) { return entry_of(job, e); },
      [&](const Batch<Entry<Value>, Value>& entries) {
        Index places[batch];
#pragma unroll
        for (unsigned k = 0; k < batch; ++k) places[k] = entries.items[k].column - shift;
        table.place(places);
#pragma unroll
        for (unsigned k = 0; k < batch && k < entries.size; ++k) {
          const Value value = entries.items[k].value;
          const Index place = entries.has[k] ? places[k] : nowhere;
          all_placed &= !entries.has[k] || place != nowhere;
          add_in_turn<Semiring>(values, place != nowhere, place,
                                Semiring::multiply(entries.scales[k], value), entries.turns);
        }
      });
  for (Index i = row.crew().rank; i < mine.size(); i += Lanes)
    write_once(job.out.values + mine.begin + i, values[i]);
  return all_placed;
}

/// Where a row is in the arrays of `out`.
template <unsigned Lanes, class Value>
__device__ Span span_in_result(const LaneRow<Lanes>& row, const RowsOut<Value>& out) {
  const Span span = row.span_in(out.offsets);
  const Offset first = __ldg(out.offsets);
  return {span.begin - first, span.end - first};
}

template <class Semiring, unsigned Lanes, class Value>
__global__ void __launch_bounds__(max_threads)
    fill_with_lanes(const __grid_constant__ GroupRows rows,
                    const __grid_constant__ Filling<Value> job) {
  const LaneRow<Lanes> row(rows);
  const Span mine = span_in_result(row, job.out);
  const TileTable table(row.memory(), rows.group.slots);
  find_columns(row, job, table, rows.group.most.tiles, mine);
  find_values<Semiring>(row, job, table, 0, mine);
}

/// The start of a row of A: its first column, and a hash of how far the next lie from that.
struct Outline {
  Index first;
  Index shape;
};

__device__ inline Outline outline_of(const Index* columns, Span row) {
  const Index column = __ldg(columns + std::min(row.begin + lane(), row.end - 1));
  const Index first = shuffle(column, 0);
  return {first, __reduce_add_sync(all_lanes, (column - first) * (column - first))};
}

/// On a grid, most rows have one pattern, moved along. So a warp takes a run of rows, and one that
/// looks like the *model*, whose pattern is in the table, is tried in that table. If it has as many
/// entries and all its products find a place, it has that pattern. If not, it is done afresh.
template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    fill_with_runs(const __grid_constant__ GroupRows rows,
                   const __grid_constant__ Filling<Value> job) {
  const Pattern& a = job.problem.a;
  const auto warp = static_cast<Index>(LaneRow<warp_size>::crew_number());
  const Offset first_row =
      Offset{warp / run_stride * rows.group.run} * run_stride + warp % run_stride;
  Span model{};
  Outline model_outline{};
  for (unsigned done = 0; done < rows.group.run;) {
    const LaneRow<warp_size> row(rows, first_row + done * run_stride);
    if (!row.exists()) return;
    const Span mine = span_in_result(row, job.out);
    const Outline outline = outline_of(a.columns, row.span_in(a.offsets + job.out.range.begin));
    const TileTable table(row.memory(), rows.group.slots);
    Index shift = 0;
    if (mine.size() == model.size() && outline.shape == model_outline.shape) {
      shift = outline.first - model_outline.first;
      for (Index i = lane(); i < mine.size(); i += warp_size)
        write_once(job.out.columns + mine.begin + i, job.out.columns[model.begin + i] + shift);
    } else {
      find_columns(row, job, table, rows.group.most.tiles, mine);
      model = mine;
      model_outline = outline;
    }
    if (__all_sync(all_lanes, find_values<Semiring>(row, job, table, shift, mine))) {
      ++done;
    } else {
      model = {};
    }
  }
}

/// Computes `count` values of a row from the parts of B's rows that `span_of` gives.
template <class Semiring, class Value, class SpanOf, class PlaceOf>
__device__ void add_products(const Filling<Value>& job, Index row, Value* values, Index count,
                             SpanOf span_of, PlaceOf place_of) {
  for (Offset i = threadIdx.x; i < count; i += blockDim.x) values[i] = Semiring::zero();
  walk_block(
      job.problem.a.columns, job.factors.a, row_of(job.problem.a.offsets, row), span_of,
      job.deterministic, [&](Offset e, Offset) { return entry_of(job, e); },
      [&](Entry<Value> entry, Value scale) {
        const Index place = place_of(entry.column);
        if (place == nowhere) return;
        add_to<Semiring>(values + place, Semiring::multiply(scale, entry.value), job.deterministic);
      });
}

template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    fill_with_hash(const __grid_constant__ GroupRows rows,
                   const __grid_constant__ Filling<Value> job) {
  const Index i = rows[blockIdx.x];
  const Index row = job.out.range.begin + i;
  const Span mine = row_of(job.out.offsets, i);
  const Offset start = mine.begin - __ldg(job.out.offsets);
  const TileTable table(shared_memory(), rows.group.slots);
  build_table(job.problem, row, table);
  order_table(table, job.out.columns + start);
  add_products<Semiring>(
      job, row, job.out.values + start, mine.size(),
      [&](Index k) { return row_of(job.problem.b.offsets, k); },
      [&](Index column) { return table.place_of(column); });
}

template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    fill_with_bitmap(const __grid_constant__ GroupRows rows,
                     const __grid_constant__ Filling<Value> job) {
  const Index i = rows[blockIdx.x];
  const Index row = job.out.range.begin + i;
  Offset start = __ldg(job.out.offsets + i) - __ldg(job.out.offsets);
  auto* const bitmap = reinterpret_cast<Bits*>(shared_memory());
  const RankedBitmap ranked(bitmap, rows.group.slots);
  for_each_window(job.problem, row, bitmap, rows.group.slots, [&](const Window& window) {
    apply_mask(job.problem, row, window, bitmap);
    const Index count = ranked.order(window.first, window.size, job.out.columns + start);
    add_products<Semiring>(
        job, row, job.out.values + start, count,
        [&](Index k) { return window.clip(TileRows::of(job.problem.b), k); },
        [&](Index column) { return ranked.place_of(column - window.first * tile_columns); });
    start += count;
  });
}

template <class Semiring, class Value>
auto fill_kernel(const Group& group) -> void (*)(GroupRows, Filling<Value>) {
  if (group.method == Method::bitmap) return fill_with_bitmap<Semiring, Value>;
  if (group.lanes == 0) return fill_with_hash<Semiring, Value>;
  if (group.run > 1) return fill_with_runs<Semiring, Value>;
  if (group.method == Method::hash) {
    return group.lanes == 8 ? fill_with_lanes<Semiring, 8, Value>
                            : fill_with_lanes<Semiring, 32, Value>;
  }
  if (group.lanes == 8) return fill_with_sort<Semiring, 8, Value>;
  return group.lanes == 16 ? fill_with_sort<Semiring, 16, Value>
                           : fill_with_sort<Semiring, 32, Value>;
}

template <class Semiring, class Value>
void fill(Analysis& any_analysis, Factors<Value> factors, RowsOut<Value> out, bool deterministic) {
  const auto& analysis = dynamic_cast<const CudaAnalysis&>(any_analysis);
  const Filling<Value> job{analysis.problem(), factors, out, deterministic};
  analysis.group(out.range).run([&](const GroupRows& rows, cudaStream_t stream) {
    launch_group(fill_kernel<Semiring, Value>(rows.group), rows, stream, job);
  });
}

}  // namespace yoke::spgemm::detail::gpu
