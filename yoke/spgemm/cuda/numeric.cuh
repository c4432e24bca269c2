#pragma once

#include <yoke/spgemm/cuda/order.cuh>
#include <yoke/spgemm/cuda/sort.cuh>
#include <yoke/spgemm/cuda/symbolic.cuh>
#include <yoke/spgemm/cuda/window.cuh>

/// The numeric phase on a GPU. Except for the shortest rows, each kernel builds a row's pattern
/// again, sorts it, and then adds each product at its final place. Lanes add in shared memory. A
/// block, whose row can have any length, adds in C itself, through the L2 cache.
namespace yoke::spgemm::detail::gpu {

template <class Value>
struct NumericArguments {
  TiledProblem problem;
  OperandValues<Value> operand_values;
  RowsOut<Value> out;
  bool deterministic;
};

/// An entry of B.
template <class Value>
struct ColumnValue {
  Index column;
  Value value;
};

template <class Value>
__device__ ColumnValue<Value> entry_of(const NumericArguments<Value>& args, Offset e) {
  return {__ldg(args.problem.b.columns + e), read_only(args.operand_values.b + e)};
}

/// A product's key is its column above its number, so equal columns keep the order of A's row.
template <class Semiring, unsigned Lanes, class Value>
__global__ void __launch_bounds__(max_threads)
    numeric_with_sort(const __grid_constant__ BinnedRows rows,
                      const __grid_constant__ NumericArguments<Value> args) {
  constexpr unsigned capacity = ProductKeys<Lanes>::capacity;
  const LaneRow<Lanes> row(rows);
  const EntrySpan result = row.span_in(args.out.offsets);
  Offset next = result.begin - __ldg(args.out.offsets);
  const ProductKeys<Lanes> keys(row);
  auto* const products = static_cast<Value*>(keys.end());
  const unsigned rank = row.thread_group().rank;
  const LaneProducts mine =
      keys.share_out(row, args.problem, args.operand_values.a,
                     row.span_in(args.problem.a.offsets + args.out.range.begin));
  ColumnValue<Value> entries[keys_per_lane]{};
#pragma unroll
  for (unsigned k = 0; k < keys_per_lane; ++k) {
    if (mine.in_b[k] != no_key) entries[k] = entry_of(args, mine.in_b[k]);
  }
  // Going backwards, a product overwrites only an entry of A that all lanes have read.
  LaneKeys unsorted;
#pragma unroll
  for (unsigned k = keys_per_lane; k-- > 0;) {
    const unsigned number = k * Lanes + rank;
    const bool exists = number < mine.total;
    const Value scale = products[mine.first[k]];
    __syncwarp();
    if (exists) products[number] = Semiring::multiply(scale, entries[k].value);
    unsorted[k] = exists ? entries[k].column * capacity + number : no_key;
  }
  keys.store_sorted(unsorted);

  if (__all_sync(all_lanes, mine.total == result.size())) {  // No two products share a column.
#pragma unroll
    for (unsigned k = 0; k < keys_per_lane; ++k) {
      const unsigned i = k * Lanes + rank;
      if (i >= mine.total) continue;
      args.out.columns[next + i] = keys[i] / capacity;
      args.out.values[next + i] = Semiring::add(Semiring::zero(), products[keys[i] % capacity]);
    }
    return;
  }

  for (unsigned i = rank; i < capacity && __any_sync(all_lanes, keys[i] != no_key); i += Lanes) {
    const Index column = keys[i] / capacity;
    const bool is_first = keys[i] != no_key && (i == 0 || keys[i - 1] / capacity != column);
    const unsigned firsts = row.vote(is_first);
    if (is_first) {
      Value sum = Semiring::add(Semiring::zero(), products[keys[i] % capacity]);
#pragma unroll 1
      for (unsigned j = i + 1; j < capacity && keys[j] / capacity == column; ++j) {
        sum = Semiring::add(sum, products[keys[j] % capacity]);
      }
      args.out.columns[next + rank_in(firsts)] = column;
      args.out.values[next + rank_in(firsts)] = sum;
    }
    next += __popc(firsts);
  }
}

/// Builds a row's pattern, and writes its columns.
template <unsigned Lanes, class Value>
__device__ void find_columns(const LaneRow<Lanes>& row, const NumericArguments<Value>& args,
                             const TileTable& table, Index max_tiles, EntrySpan mine) {
  build_table<false>(row, args.problem, args.out.range.begin, table);
  order_table(row, table, max_tiles, args.out.columns + mine.begin, mine.size());
}

/// Computes a row's values, if its pattern is the table's with `shift` added to each column. False
/// in a lane that met a product with no place there.
template <class Semiring, unsigned Lanes, class Value>
__device__ bool find_values(const LaneRow<Lanes>& row, const NumericArguments<Value>& args,
                            const TileTable& table, Index shift, EntrySpan mine) {
  const TiledProblem& problem = args.problem;
  auto* const values = reinterpret_cast<Value*>(table.end());
  for (Index i = row.thread_group().rank; i < mine.size(); i += Lanes) values[i] = Semiring::zero();
  bool all_placed = true;
  row.template walk<false>(
      problem.a.columns, args.operand_values.a,
      row.span_in(problem.a.offsets + args.out.range.begin), problem.b.offsets,
      [&](unsigned e, unsigned) { return entry_of(args, e); },
      [&](const LoadBatch<ColumnValue<Value>, Value>& entries) {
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
  for (Index i = row.thread_group().rank; i < mine.size(); i += Lanes)
    write_once(args.out.values + mine.begin + i, values[i]);
  return all_placed;
}

/// Where a row is in the arrays of `out`.
template <unsigned Lanes, class Value>
__device__ EntrySpan span_in_result(const LaneRow<Lanes>& row, const RowsOut<Value>& out) {
  const EntrySpan span = row.span_in(out.offsets);
  const Offset first = __ldg(out.offsets);
  return {span.begin - first, span.end - first};
}

template <class Semiring, unsigned Lanes, class Value>
__global__ void __launch_bounds__(max_threads)
    numeric_with_lanes(const __grid_constant__ BinnedRows rows,
                       const __grid_constant__ NumericArguments<Value> args) {
  const LaneRow<Lanes> row(rows);
  const EntrySpan mine = span_in_result(row, args.out);
  const TileTable table(row.memory(), rows.bin.slots);
  find_columns(row, args, table, rows.bin.most.tiles, mine);
  find_values<Semiring>(row, args, table, 0, mine);
}

/// The start of a row of A: its first column, and a hash of how far the next lie from that.
struct RowSignature {
  Index first;
  Index shape;
};

__device__ inline RowSignature signature_of(const Index* columns, EntrySpan row) {
  const Index column = __ldg(columns + std::min(row.begin + lane(), row.end - 1));
  const Index first = shuffle(column, 0);
  return {first, __reduce_add_sync(all_lanes, (column - first) * (column - first))};
}

/// In a stencil matrix, most rows have the same pattern, shifted. So a warp takes a run of rows and
/// keeps the table of one of them, the model. A row with the model's signature is tried in that
/// table. If it has as many entries and all its products find a place, it has that pattern.
/// Otherwise its own table is built.
template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    numeric_with_runs(const __grid_constant__ BinnedRows rows,
                      const __grid_constant__ NumericArguments<Value> args) {
  const CsrPattern& a = args.problem.a;
  const auto warp = static_cast<Index>(LaneRow<warp_size>::thread_group_number());
  const Offset first_row =
      Offset{warp / run_stride * rows.bin.run} * run_stride + warp % run_stride;
  EntrySpan model{};
  RowSignature model_signature{};
  for (unsigned done = 0; done < rows.bin.run;) {
    const LaneRow<warp_size> row(rows, first_row + done * run_stride);
    if (!row.exists()) return;
    const EntrySpan mine = span_in_result(row, args.out);
    const RowSignature signature =
        signature_of(a.columns, row.span_in(a.offsets + args.out.range.begin));
    const TileTable table(row.memory(), rows.bin.slots);
    Index shift = 0;
    if (mine.size() == model.size() && signature.shape == model_signature.shape) {
      shift = signature.first - model_signature.first;
      for (Index i = lane(); i < mine.size(); i += warp_size)
        write_once(args.out.columns + mine.begin + i, args.out.columns[model.begin + i] + shift);
    } else {
      find_columns(row, args, table, rows.bin.most.tiles, mine);
      model = mine;
      model_signature = signature;
    }
    if (__all_sync(all_lanes, find_values<Semiring>(row, args, table, shift, mine))) {
      ++done;
    } else {
      model = {};
    }
  }
}

/// Computes `count` values of a row from the parts of B's rows that `span_of` gives.
template <class Semiring, class Value, class SpanOf, class PlaceOf>
__device__ void add_products(const NumericArguments<Value>& args, Index row, Value* values,
                             Index count, SpanOf span_of, PlaceOf place_of) {
  for (Offset i = threadIdx.x; i < count; i += blockDim.x) values[i] = Semiring::zero();
  walk_block(
      args.problem.a.columns, args.operand_values.a, row_of(args.problem.a.offsets, row), span_of,
      args.deterministic, [&](Offset e, Offset) { return entry_of(args, e); },
      [&](ColumnValue<Value> entry, Value scale) {
        const Index place = place_of(entry.column);
        if (place == nowhere) return;
        add_to<Semiring>(values + place, Semiring::multiply(scale, entry.value),
                         args.deterministic);
      });
}

template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    numeric_with_hash(const __grid_constant__ BinnedRows rows,
                      const __grid_constant__ NumericArguments<Value> args) {
  const Index i = rows[blockIdx.x];
  const Index row = args.out.range.begin + i;
  const EntrySpan mine = row_of(args.out.offsets, i);
  const Offset start = mine.begin - __ldg(args.out.offsets);
  const TileTable table(shared_memory(), rows.bin.slots);
  build_table(args.problem, row, table);
  order_table(table, args.out.columns + start);
  add_products<Semiring>(
      args, row, args.out.values + start, mine.size(),
      [&](Index k) { return row_of(args.problem.b.offsets, k); },
      [&](Index column) { return table.place_of(column); });
}

template <class Semiring, class Value>
__global__ void __launch_bounds__(max_threads)
    numeric_with_bitmap(const __grid_constant__ BinnedRows rows,
                        const __grid_constant__ NumericArguments<Value> args) {
  const Index i = rows[blockIdx.x];
  const Index row = args.out.range.begin + i;
  Offset start = __ldg(args.out.offsets + i) - __ldg(args.out.offsets);
  auto* const bitmap = reinterpret_cast<TileBits*>(shared_memory());
  const RankedBitmap ranked(bitmap, rows.bin.slots);
  for_each_window(args.problem, row, bitmap, rows.bin.slots, [&](const Window& window) {
    apply_mask(args.problem, row, window, bitmap);
    const Index count = ranked.order(window.first, window.size, args.out.columns + start);
    add_products<Semiring>(
        args, row, args.out.values + start, count,
        [&](Index k) { return window.clip(TileRows::of(args.problem.b), k); },
        [&](Index column) { return ranked.place_of(column - window.first * tile_columns); });
    start += count;
  });
}

template <class Semiring, class Value>
auto numeric_kernel(const RowBin& bin) -> void (*)(BinnedRows, NumericArguments<Value>) {
  if (bin.method == AccumulatorKind::bitmap) return numeric_with_bitmap<Semiring, Value>;
  if (bin.lanes == 0) return numeric_with_hash<Semiring, Value>;
  if (bin.run > 1) return numeric_with_runs<Semiring, Value>;
  if (bin.method == AccumulatorKind::hash) {
    return bin.lanes == 8 ? numeric_with_lanes<Semiring, 8, Value>
                          : numeric_with_lanes<Semiring, 32, Value>;
  }
  if (bin.lanes == 8) return numeric_with_sort<Semiring, 8, Value>;
  return bin.lanes == 16 ? numeric_with_sort<Semiring, 16, Value>
                         : numeric_with_sort<Semiring, 32, Value>;
}

template <class Semiring, class Value>
void numeric(SymbolicPhase& any_symbolic, OperandValues<Value> operand_values, RowsOut<Value> out,
             bool deterministic) {
  const auto& symbolic = dynamic_cast<const CudaSymbolicPhase&>(any_symbolic);
  const NumericArguments<Value> args{symbolic.problem(), operand_values, out, deterministic};
  symbolic.bin(out.range).run([&](const BinnedRows& rows, cudaStream_t stream) {
    launch_bin(numeric_kernel<Semiring, Value>(rows.bin), rows, stream, args);
  });
}

}  // namespace yoke::spgemm::detail::gpu
