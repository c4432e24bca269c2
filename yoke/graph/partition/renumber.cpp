#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/renumber.hpp>
#include <yoke/graph/partition/runs.hpp>

namespace yoke::graph::detail {
namespace {

using yoke::detail::for_each_index;

/// In a part's table of numbers: a neighbour that is yet to be given one.
constexpr Vertex wanted = 0;

Offset padded(Offset count) { return (count + 31) / 32 * 32; }

void mark_neighbours(const Csr<double>& lists, std::span<Vertex> numbers, const Device& host) {
  namespace atomic = yoke::detail::atomic;
  for_each_index(host, lists.entries(), [=, neighbours = lists.columns.data()](Offset arc) {
    // Reading first leaves a hub's cache line shared among the threads.
    Vertex* const number = &numbers[neighbours[arc]];
    if (atomic::peek(number) != wanted) atomic::poke(number, wanted);
  });
}

/// Numbers the owned vertices and the marked ones, and fills in `ghost_starts` and `ids`.
HaloMap assign_numbers(std::span<Vertex> numbers, std::span<const Owner> owners,
                       const Communicator& link) {
  // Run 0 has the owned vertices, and run p + 1 the ghosts from part p.
  const auto for_each_member = [&, self = link.rank()](auto visit) {
    for (Vertex v = 0; v < owners.size(); ++v) {
      if (owners[v] == self) {
        visit(v, 0);
      } else if (numbers[v] == wanted) {
        visit(v, owners[v] + 1);
      }
    }
  };
  std::vector<Offset> lengths(link.size() + 1);
  for_each_member([&](Vertex, int run) { ++lengths[run]; });
  std::ranges::transform(lengths, lengths.begin(), padded);
  std::vector<Offset> next = starts_of(lengths);
  if (next.back() > max_dimension) {
    throw InputError(
        fmt::format("part {} would need {} numbers for its vertices and ghosts, and has {}",
                    link.rank(), next.back(), max_dimension));
  }

  HaloMap halo;
  halo.ghost_starts.assign(next.begin() + 1, next.end());
  halo.ids = Buffer<Vertex>(link.device().host(), next.back(), no_vertex);
  for_each_member([&, ids = halo.ids.data()](Vertex v, int run) {
    numbers[v] = static_cast<Vertex>(next[run]++);
    ids[numbers[v]] = v;
  });
  return halo;
}

/// Tells each part which of its vertices are ghosts here, and learns the same from it.
void find_shared(HaloMap& halo, std::span<const Vertex> numbers, Communicator& link) {
  const std::vector<Offset> ghost_starts(halo.ghost_starts.begin(), halo.ghost_starts.end());
  Runs<Vertex> shared = all_to_all_runs(halo.ids.data(), ghost_starts, link);
  for (Vertex& v : shared.elements.span()) v = v == no_vertex ? no_vertex : numbers[v];
  halo.shared_starts = std::move(shared.starts);
  halo.shared = std::move(shared.elements);
}

/// One vertex's arcs, in new numbers but in the order of the old.
struct List {
  std::span<Vertex> neighbours;
  std::span<double> weights;  ///< Empty if there are none.

  /// Enough where each part owns a run of ids, as only the owned neighbours are then out of place.
  void bring_owned_forward(Vertex owned) const {
    const auto is_owned = [owned](Vertex v) { return v < owned; };
    const auto first = std::ranges::find_if(neighbours, is_owned);
    const auto last = std::find_if_not(first, neighbours.end(), is_owned);
    const auto rotate = [from = first - neighbours.begin(),
                         to = last - neighbours.begin()](auto all) {
      if (!all.empty()) std::rotate(all.begin(), all.begin() + from, all.begin() + to);
    };
    rotate(neighbours);
    rotate(weights);
  }

  void sort(std::vector<std::pair<Vertex, double>>& arcs) const {
    if (weights.empty()) {
      std::ranges::sort(neighbours);
      return;
    }
    arcs.resize(neighbours.size());
    for (std::size_t i = 0; i < arcs.size(); ++i) arcs[i] = {neighbours[i], weights[i]};
    std::ranges::sort(arcs, {}, &std::pair<Vertex, double>::first);
    for (std::size_t i = 0; i < arcs.size(); ++i) std::tie(neighbours[i], weights[i]) = arcs[i];
  }
};

/// Rewrites the owned vertices' lists, and adds empty ones up to `size`.
Lists renumber_lists(Csr<double> lists, std::span<const Vertex> numbers, Vertex size,
                     bool owned_in_runs, const Device& host) {
  const Vertex owned = lists.rows;
  const yoke::detail::Blocks blocks{owned, 1024};
  yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    std::vector<std::pair<Vertex, double>> scratch;
    for (std::size_t v = blocks.begin(block); v < blocks.end(block); ++v) {
      const Offset first = lists.offsets.data()[v];
      const Offset degree = lists.offsets.data()[v + 1] - first;
      List list{{lists.columns.data() + first, degree}, {}};
      if (!lists.values.empty()) list.weights = {lists.values.data() + first, degree};
      for (Vertex& neighbour : list.neighbours) neighbour = numbers[neighbour];
      if (owned_in_runs) {
        list.bring_owned_forward(owned);
      } else {
        list.sort(scratch);
      }
    }
  });
  lists.rows = lists.cols = size;
  lists.offsets.resize(std::size_t{size} + 1);
  std::ranges::fill(lists.offsets.span().subspan(owned), lists.entries());
  return lists_of(std::move(lists));
}

}  // namespace

Part renumber(Csr<double> out, std::optional<Csr<double>> in, std::span<const Owner> owners,
              Communicator& link) {
  const Device host = link.device().host();
  Buffer<Vertex> table(host, owners.size(), no_vertex);
  const std::span<Vertex> numbers = table.span();
  mark_neighbours(out, numbers, host);
  if (in) mark_neighbours(*in, numbers, host);

  Part part;
  part.owned = out.rows;
  part.halo = assign_numbers(numbers, owners, link);
  find_shared(part.halo, numbers, link);
  const bool in_runs = std::ranges::is_sorted(owners);
  part.halo.owned_in_runs = in_runs;

  const Vertex size = part.halo.ghost_starts.back();
  part.out = renumber_lists(std::move(out), numbers, size, in_runs, host);
  if (in) part.in = renumber_lists(std::move(*in), numbers, size, in_runs, host);
  return part;
}

}  // namespace yoke::graph::detail
