#include <utility>

#include <yoke/spgemm/distributed/packing.hpp>

namespace yoke::spgemm::detail {
namespace packing {

using yoke::detail::Entries;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;
using yoke::detail::Ranks;

template <class Loops, class T>
void add_to_each(const Loops& loops, const T* from, Offset size, T amount, T* to) {
  loops.for_each(Indices{size}, [=] YOKE_FN(Offset i) { to[i] = from[i] + amount; });
}

template <class Loops>
std::vector<Offset> values_at(const Loops& loops, const Offset* values,
                              const std::vector<Offset>& places) {
  Buffer<Offset> found(loops.device(), places);
  Offset* const items = found.data();
  loops.for_each(Indices{found.size()}, [=] YOKE_FN(Offset i) { items[i] = values[items[i]]; });
  return found.to_vector();
}

template <class Loops>
Buffer<Index> row_lengths(const Loops& loops, const Offset* offsets, Index rows) {
  Buffer<Index> result(loops.device(), rows);
  Index* const lengths = result.data();
  loops.for_each(Indices{rows}, [=] YOKE_FN(Offset row) {
    lengths[row] = static_cast<Index>(offsets[row + 1] - offsets[row]);
  });
  return result;
}

template <class Loops>
Buffer<Offset> offsets_from_lengths(const Loops& loops, const Index* lengths, const Index* listed,
                                    Offset rows) {
  Buffer<Offset> result(loops.device(), rows + 1);
  Offset* const offsets = result.data();
  loops.for_each(Indices{rows + 1}, [=] YOKE_FN(Offset i) {
    offsets[i] = i == rows ? 0 : lengths[listed == nullptr ? i : listed[i]];
  });
  loops.device().backend().exclusive_sum(offsets, result.size());
  return result;
}

template <class Loops>
Selection rows_named(const Loops& loops, Index all_rows, std::span<const Index> some,
                     std::span<const Index> more) {
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(loops.device(), all_rows);
  std::uint64_t* const words = bitmap.data();
  for (const std::span<const Index> run : {some, more}) {
    const Index* const named = run.data();
    loops.for_each(Indices{run.size()},
                   [=] YOKE_FN(Offset i) { yoke::detail::include(words, named[i]); });
  }
  return selection_of(loops, std::move(bitmap));
}

template <class Loops>
Buffer<Index> list_of(const Loops& loops, const Selection& rows) {
  return members_of(loops, rows);
}

template <class Loops>
Buffer<Index> places_among(const Loops& loops, Ranks rows, const Index* columns, Offset size) {
  Buffer<Index> result = room_to_fill<Index>(loops.device(), size);
  Index* const places = result.data();
  loops.for_each(Indices{size},
                 [=] YOKE_FN(Offset i) { places[i] = static_cast<Index>(rows.rank(columns[i])); });
  return result;
}

template <class Loops>
std::vector<ListCut> cuts_at(const Loops& loops, const Selection& rows, const Index* list,
                             const Offset* offsets, const std::vector<Index>& starts) {
  const Buffer<Index> on_device(loops.device(), starts);
  Buffer<ListCut> result(loops.device(), starts.size());
  const Index* const at = on_device.data();
  ListCut* const cuts = result.data();
  const Ranks ranks = rows.ranks();
  const Offset count = rows.count;
  loops.for_each(Indices{starts.size()}, [=] YOKE_FN(Offset i) {
    const Offset place = ranks.rank(at[i]);
    cuts[i] = {offsets[place], static_cast<Index>(place), place > 0 ? list[place - 1] : 0,
               place < count ? list[place] : 0};
  });
  return result.to_vector();
}

template <class Loops, class Value>
Buffer<Offset> pack_rows(const Loops& loops, const Csr<Value>& matrix, Index first,
                         std::span<const Index> listed, PackedEntries<Value> to) {
  const auto count = static_cast<Index>(listed.size());
  const Index* const rows = listed.data();
  const Offset* const starts = matrix.offsets.data();
  Buffer<Offset> result(loops.device(), Offset{count} + 1);
  Offset* const offsets = result.data();
  loops.for_each(Indices{result.size()}, [=] YOKE_FN(Offset i) {
    offsets[i] = i == count ? 0 : starts[rows[i] - first + 1] - starts[rows[i] - first];
  });
  loops.device().backend().exclusive_sum(offsets, result.size());

  const Index* const columns = matrix.columns.data();
  const Value* const values = matrix.values.data();
  loops.for_each(Entries{offsets, count, to.count}, [=] YOKE_FN(Index i, Offset entry) {
    const Offset from = starts[rows[i] - first] + (entry - offsets[i]);
    to.columns[entry] = columns[from];
    if (to.values != nullptr) to.values[entry] = values[from];
  });
  return result;
}

template <class Loops, class Value>
Csr<Value> join_layers(const Loops& loops, const Csr<Value>& stack, Index layers) {
  const Device& device = loops.device();
  const Index rows = stack.rows / layers;
  Buffer<Index> order(device, stack.rows);
  Index* const listed = order.data();
  loops.for_each(Indices{stack.rows}, [=] YOKE_FN(Offset i) {
    listed[i] = static_cast<Index>(i % layers * rows + i / layers);
  });
  Csr<Value> joined{rows, stack.cols, Buffer<Offset>(device, Offset{rows} + 1),
                    room_to_fill<Index>(device, stack.entries()),
                    room_to_fill<Value>(device, stack.values.size())};
  const Buffer<Offset> of_pieces = packing::pack_rows(
      loops, stack, 0, {listed, order.size()},
      PackedEntries<Value>{joined.columns.data(), joined.values.data(), joined.entries()});
  const Offset* const pieces = of_pieces.data();
  Offset* const offsets = joined.offsets.data();
  loops.for_each(Indices{joined.offsets.size()},
                 [=] YOKE_FN(Offset row) { offsets[row] = pieces[row * layers]; });
  return joined;
}

YOKE_GPU_INSTANCE void add_to_each(const GpuLoops&, const Index*, Offset, Index, Index*);
YOKE_GPU_INSTANCE void add_to_each(const GpuLoops&, const Offset*, Offset, Offset, Offset*);
YOKE_GPU_INSTANCE std::vector<Offset> values_at(const GpuLoops&, const Offset*,
                                                const std::vector<Offset>&);
YOKE_GPU_INSTANCE Buffer<Index> row_lengths(const GpuLoops&, const Offset*, Index);
YOKE_GPU_INSTANCE Buffer<Offset> offsets_from_lengths(const GpuLoops&, const Index*, const Index*,
                                                      Offset);
YOKE_GPU_INSTANCE Selection rows_named(const GpuLoops&, Index, std::span<const Index>,
                                       std::span<const Index>);
YOKE_GPU_INSTANCE Buffer<Index> list_of(const GpuLoops&, const Selection&);
YOKE_GPU_INSTANCE Buffer<Index> places_among(const GpuLoops&, Ranks, const Index*, Offset);
YOKE_GPU_INSTANCE std::vector<ListCut> cuts_at(const GpuLoops&, const Selection&, const Index*,
                                               const Offset*, const std::vector<Index>&);
YOKE_GPU_INSTANCE Buffer<Offset> pack_rows(const GpuLoops&, const Csr<double>&, Index,
                                           std::span<const Index>, PackedEntries<double>);
YOKE_GPU_INSTANCE Buffer<Offset> pack_rows(const GpuLoops&, const Csr<float>&, Index,
                                           std::span<const Index>, PackedEntries<float>);
YOKE_GPU_INSTANCE Csr<double> join_layers(const GpuLoops&, const Csr<double>&, Index);
YOKE_GPU_INSTANCE Csr<float> join_layers(const GpuLoops&, const Csr<float>&, Index);

}  // namespace packing

#ifndef __CUDACC__
using yoke::detail::with_loops;

template <class T>
void add_to_each(const Device& device, std::span<const T> from, T amount, T* to) {
  with_loops(device, [&](const auto& loops) {
    packing::add_to_each(loops, from.data(), from.size(), amount, to);
  });
}

std::vector<Offset> values_at(const Device& device, const Offset* values,
                              const std::vector<Offset>& places) {
  return with_loops(device,
                    [&](const auto& loops) { return packing::values_at(loops, values, places); });
}

Buffer<Index> row_lengths(const Device& device, const Offset* offsets, Index rows) {
  return with_loops(device,
                    [&](const auto& loops) { return packing::row_lengths(loops, offsets, rows); });
}

Buffer<Offset> offsets_from_lengths(const Device& device, const Index* lengths, const Index* listed,
                                    Offset rows) {
  return with_loops(device, [&](const auto& loops) {
    return packing::offsets_from_lengths(loops, lengths, listed, rows);
  });
}

Selection rows_named(const Device& device, Index all_rows, std::span<const Index> some,
                     std::span<const Index> more) {
  return with_loops(
      device, [&](const auto& loops) { return packing::rows_named(loops, all_rows, some, more); });
}

Buffer<Index> list_of(const Selection& rows) {
  return with_loops(rows.words.device(),
                    [&](const auto& loops) { return packing::list_of(loops, rows); });
}

Buffer<Index> places_among(const Selection& rows, std::span<const Index> columns) {
  return with_loops(rows.words.device(), [&](const auto& loops) {
    return packing::places_among(loops, rows.ranks(), columns.data(), columns.size());
  });
}

std::vector<ListCut> cuts_at(const Selection& rows, const Index* list, const Offset* offsets,
                             const std::vector<Index>& starts) {
  return with_loops(rows.words.device(), [&](const auto& loops) {
    return packing::cuts_at(loops, rows, list, offsets, starts);
  });
}

template <class Value>
Buffer<Offset> pack_rows(const Device& device, const Csr<Value>& matrix, Index first,
                         std::span<const Index> listed, PackedEntries<Value> to) {
  return with_loops(device, [&](const auto& loops) {
    return packing::pack_rows(loops, matrix, first, listed, to);
  });
}

template <class Value>
Csr<Value> join_layers(const Device& device, const Csr<Value>& stack, Index layers) {
  return with_loops(device,
                    [&](const auto& loops) { return packing::join_layers(loops, stack, layers); });
}

template void add_to_each(const Device&, std::span<const Index>, Index, Index*);
template void add_to_each(const Device&, std::span<const Offset>, Offset, Offset*);
template Buffer<Offset> pack_rows(const Device&, const Csr<double>&, Index, std::span<const Index>,
                                  PackedEntries<double>);
template Buffer<Offset> pack_rows(const Device&, const Csr<float>&, Index, std::span<const Index>,
                                  PackedEntries<float>);
template Csr<double> join_layers(const Device&, const Csr<double>&, Index);
template Csr<float> join_layers(const Device&, const Csr<float>&, Index);
#endif

}  // namespace yoke::spgemm::detail
