#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/io/arrays/entry_totals.hpp>
#include <yoke/io/arrays/room.hpp>
#include <yoke/io/formats/into_arcs.hpp>

namespace yoke::io {
namespace detail {
namespace {

using yoke::detail::borrowed;
using yoke::detail::bring_to;

Coo copy_of(const Coo& entries, const Device& device) {
  return {entries.rows, entries.cols, entries.row_of.copy_to(device),
          entries.column_of.copy_to(device), entries.values.copy_to(device)};
}

/// Moves a list to the device if that has room to sort it, and otherwise to the host.
void place_for_sorting(Coo& entries, bool mirror, bool gives_values, const Device& device) {
  const auto bytes_elsewhere = [&]<class T>(const Buffer<T>& array) {
    return array.empty() || array.device() == device ? 0 : array.size() * sizeof(T);
  };
  const std::size_t slots = entries.row_of.size() * (mirror ? 2 : 1);
  const std::size_t result = slots * (gives_values ? 12 : 4) + sizeof(Offset) * entries.rows;
  const std::size_t bytes = bytes_elsewhere(entries.row_of) + bytes_elsewhere(entries.column_of) +
                            bytes_elsewhere(entries.values) + result + result / 4;
  bring_to(with_room_for(bytes, device), entries.row_of, entries.column_of, entries.values);
}

/// Brings equal hashes to one part, in the order of the file.
Buffer<RunHash> deal_runs(Buffer<RunHash> runs, const ReaderGroup& readers) {
  if (readers.is_alone()) return runs;
  std::vector<std::string> piles(readers->size());
  for (const RunHash& run : runs.span()) {
    if (run.hash != 0)
      piles[(run.hash >> 40) % piles.size()].append(reinterpret_cast<const char*>(&run),
                                                    sizeof run);
  }
  const auto dealt = readers->all_to_all_joined<std::string>(piles);
  Buffer<RunHash> own(readers.host(), dealt.size() / sizeof(RunHash));
  std::ranges::copy(dealt, reinterpret_cast<char*>(own.data()));
  return own;
}

/// Summing counts rows twice if they were pasted twice, so that needs the user's say.
void refuse_pasted_rows(const std::string& name, const Coo& entries, const ReaderGroup& readers) {
  constexpr std::size_t bytes_an_edge = sizeof(RunHash) + 3 * sizeof(Offset);
  const Device device = holder_of(entries, readers.host());
  if (with_room_for(bytes_an_edge * entries.values.size(), device) != device) {
    return refuse_pasted_rows(name, copy_of(entries, readers.host()), readers);
  }
  const Offset before = readers->exclusive_scan(entries.row_of.size()).before;
  const Buffer<RunHash> runs = deal_runs(hash_runs(entries, before, device), readers);
  const Offset first = std::ranges::min(readers->all_gather(first_repeated_run(runs, device)));
  if (first == no_repeated_run) return;
  throw InputError(
      name, fmt::format(
                "edges {} to {} of the list come again later, in the same order and with the same "
                "weights, as if they were pasted twice; give --repeats sum if each row counts, "
                "or --repeats max to count each edge once",
                first + 1, first + pasted_run));
}

bool lists_loops(const Coo& entries, const ReaderGroup& readers) {
  const EntryCounts sides = count_sides(entries, holder_of(entries, readers.host()));
  return readers->any(sides.above + sides.below < entries.row_of.size());
}

/// Sums of the same weights in two orders can differ in the last bit; this makes them agree.
RowBlock<double> made_symmetric(RowBlock<double> arcs, const ReaderGroup& readers) {
  Csr<double>& own = arcs.rows;
  const Device device = own.offsets.device();
  Coo entries{own.cols, own.cols,
              device.is_cuda() ? yoke::detail::entry_rows(own)
                               : yoke::detail::rows_of_entries(arcs, readers->rank()),
              std::move(own.columns), std::move(own.values)};
  place_for_sorting(entries, /*mirror=*/true, /*gives_values=*/true, device);
  return readers.compress(std::move(entries), {Repeats::min, true});
}

void merge_by(Repeats repeats, Coo entries, Mirroring mirroring, const ReaderGroup& readers,
              GraphShare& graph) {
  const Offset listed = readers->sum(entries.row_of.size());
  const bool mirror = mirroring == Mirroring::one_way;
  const bool has_loops = mirror && lists_loops(entries, readers);
  const bool sums_weights = repeats == Repeats::sum && readers->any(!entries.values.empty());
  graph.arcs = readers.compress(std::move(entries), {repeats, mirror});
  graph.all_arcs = readers->sum(graph.arcs.rows.entries());
  graph.weighted = readers->any(!graph.arcs.rows.values.empty());
  const Offset loops =
      has_loops ? readers->sum(count_diagonal(graph.arcs.rows, graph.arcs.starts[readers->rank()]))
                : 0;
  graph.file.merged_edges = listed - (mirror ? (graph.all_arcs + loops) / 2 : graph.all_arcs);
  graph.file.repeats = repeats;
  if (mirroring == Mirroring::both_ways && sums_weights && graph.file.merged_edges > 0) {
    graph.arcs = made_symmetric(std::move(graph.arcs), readers);
  }
}

/// A list that may never be needed again stays on a GPU only if it takes little of what is left.
Coo kept_for_later(Coo list, const Device& device) {
  const Device keeper = with_room_for(16 * bytes_of(list), holder_of(list, device.host()));
  if (list.row_of.is_borrowed() || list.column_of.is_borrowed() || list.values.is_borrowed()) {
    return copy_of(list, keeper);
  }
  bring_to(keeper, list.row_of, list.column_of, list.values);
  return list;
}

/// Merges for paths now, and keeps a list that has repeats, so that they can be summed later.
void merge_for_either_use(const std::string& name, Coo entries, Mirroring mirroring,
                          const Device& device, GraphShare& graph) {
  const Device holder = holder_of(entries, device.host());
  merge_by(Repeats::min,
           {entries.rows, entries.cols, borrowed(entries.row_of, holder),
            borrowed(entries.column_of, holder), borrowed(entries.values, holder)},
           mirroring, device, graph);
  // Entries that were in order, and so have no repeats, have lent their arrays to the rows.
  Csr<double>& rows = graph.arcs.rows;
  const auto own = [&]<class T>(Buffer<T>& array, Buffer<T>& lender) {
    if (!array.is_borrowed()) return;
    array = lender.is_borrowed() ? lender.copy_to(holder) : std::move(lender).move_to(holder);
  };
  own(rows.columns, entries.column_of);
  own(rows.values, entries.values);
  if (graph.file.merged_edges == 0) return;

  const auto list = std::make_shared<const Coo>(kept_for_later(std::move(entries), device));
  graph.file.arcs.summed = [=, as_read = fingerprint_of(rows)](std::uint64_t fingerprint) {
    if (fingerprint != as_read) return std::optional<Csr<double>>();
    GraphShare sums;
    sort_into_arcs(name, copy_of(*list, with_room_for(bytes_of(*list), device)), mirroring,
                   std::nullopt, Weights::strengths, device, device, sums);
    return std::optional(std::move(sums.arcs.rows));
  };
}

}  // namespace

void sort_into_arcs(const std::string& name, Coo entries, Mirroring mirroring,
                    std::optional<Repeats> repeats, Weights weights, const ReaderGroup& readers,
                    const Device& device, GraphShare& graph) {
  if (weights == Weights::ignore) {
    entries.values = {};
    repeats = Repeats::min;
  }
  const bool sums = !repeats && (weights == Weights::strengths || weights == Weights::amounts);
  place_for_sorting(
      entries, mirroring == Mirroring::one_way,
      !entries.values.empty() || sums || repeats == Repeats::sum || repeats == Repeats::count,
      device);
  // Mirroring a list that has both directions already would count every edge twice.
  if (mirroring == Mirroring::one_way && lists_both_ways(entries, readers)) {
    mirroring = Mirroring::both_ways;
    if (repeats == Repeats::sum || repeats == Repeats::count) {
      graph.file.warnings.push_back(
          name +
          ": every edge is listed in both directions with equal weights, so each such pair "
          "counts as one edge, and not as a repeat");
    }
  }
  graph.file.directed = mirroring == Mirroring::directed;
  if (sums) {
    refuse_pasted_rows(name, entries, readers);
    repeats = Repeats::sum;
  }
  if (!repeats && weights == Weights::keep && readers.is_alone()) {
    return merge_for_either_use(name, std::move(entries), mirroring, device, graph);
  }
  merge_by(repeats.value_or(Repeats::min), std::move(entries), mirroring, readers, graph);
}

GraphFile whole_file(GraphShare share) {
  static_cast<Csr<double>&>(share.file.arcs) = std::move(share.arcs.rows);
  return std::move(share.file);
}

}  // namespace detail

std::uint64_t Arcs::fingerprint() const { return detail::fingerprint_of(*this); }

Arcs arcs_of_edges(Coo edges, const Device& device, const ArcsOptions& options) {
  const std::size_t size = edges.row_of.size();
  if (edges.column_of.size() != size || (!edges.values.empty() && edges.values.size() != size)) {
    throw InputError(
        "a list of edges needs a target for each source, and a weight for each or none");
  }
  GraphShare share;
  detail::sort_into_arcs(
      "the edges", std::move(edges),
      options.directed ? detail::Mirroring::directed : detail::Mirroring::one_way, options.repeats,
      Weights::keep, device, device, share);
  return std::move(detail::whole_file(std::move(share)).arcs);
}

}  // namespace yoke::io
