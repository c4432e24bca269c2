#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/renumber.hpp>
#include <yoke/graph/partition/runs.hpp>
#include <yoke/graph/partition/vertex_set.hpp>

namespace yoke::graph::detail {
namespace {

Offset padded(Offset count) { return (count + 31) / 32 * 32; }

/// A part's numbers for the vertices that it meets. They are in runs: run 0 has the owned vertices,
/// and run p + 1 the ghosts from part p.
class LocalNumbers {
 public:
  /// Fills in the halo's `ghost_starts` and `ids`.
  LocalNumbers(VertexSet met, const Owners& owners, HaloMap& halo, Communicator& link)
      : met_(std::move(met)), self_(link.rank()) {
    if (owners.run_starts().empty()) {
      number_one_by_one(owners.of(met_.members(), link).span(), halo, link);
    } else {
      number_by_runs(owners.run_starts(), halo, link);
    }
  }

  /// Replaces the graph's numbers by the part's.
  void translate(std::span<Vertex> list) const {
    met_.find_places(list);
    if (owner_at_) {
      for (Vertex& v : list) v += shifts_[(*owner_at_)(v)];
    } else {
      for (Vertex& v : list) v = numbers_.data()[v];
    }
  }

 private:
  /// From how many of the vertices each part owns. Returns the first number for each part's.
  std::vector<Offset> lay_out(const std::vector<Offset>& counts, HaloMap& halo,
                              const Communicator& link) const {
    std::vector<Offset> lengths{padded(counts[self_])};
    for (int p = 0; p < link.size(); ++p) lengths.push_back(p == self_ ? 0 : padded(counts[p]));
    std::vector<Offset> starts = starts_of(lengths);
    if (starts.back() > max_dimension) {
      throw InputError(
          fmt::format("part {} would need {} numbers for its vertices and ghosts, and has {}",
                      self_, starts.back(), max_dimension));
    }
    starts.erase(starts.begin());
    halo.ghost_starts.assign(starts.begin(), starts.end());
    halo.ids = Buffer<Vertex>(link.device().host(), starts.back(), no_vertex);
    starts[self_] = 0;
    return starts;
  }

  void number_one_by_one(std::span<const Owner> owners, HaloMap& halo, const Communicator& link) {
    std::vector<Offset> counts(link.size());
    for (const Owner owner : owners) ++counts[owner];
    std::vector<Offset> next = lay_out(counts, halo, link);
    const std::span<const Vertex> members = met_.members();
    numbers_ = Buffer<Vertex>(link.device().host(), members.size());
    for (std::size_t place = 0; place < members.size(); ++place) {
      const Offset number = next[owners[place]]++;
      numbers_.data()[place] = static_cast<Vertex>(number);
      halo.ids.data()[number] = members[place];
    }
  }

  /// Each part's vertices are then together in the set too, so no table is needed.
  void number_by_runs(std::span<const Index> run_starts, HaloMap& halo, const Communicator& link) {
    const std::span<const Vertex> members = met_.members();
    std::vector<Offset> places{0};
    std::vector<Offset> counts;
    for (const Index end : run_starts.subspan(1)) {
      places.push_back(std::ranges::lower_bound(members, end) - members.begin());
      counts.push_back(places.back() - places.end()[-2]);
    }
    const std::vector<Offset> firsts = lay_out(counts, halo, link);
    for (int p = 0; p < link.size(); ++p) {
      std::ranges::copy(members.subspan(places[p], counts[p]), halo.ids.data() + firsts[p]);
      shifts_.push_back(static_cast<Vertex>(firsts[p] - places[p]));
    }
    owner_at_.emplace(places);
  }

  VertexSet met_;
  int self_;
  Buffer<Vertex> numbers_;  ///< For each place in the set; or else:
  std::optional<RunFinder> owner_at_;
  std::vector<Vertex> shifts_;  ///< For each owner, from a place to a number, modulo 2^32.
};

/// Tells each part which of its vertices are ghosts here, and learns the same from it.
void find_shared(HaloMap& halo, const LocalNumbers& numbers, Communicator& link) {
  const std::vector<Offset> ghost_starts(halo.ghost_starts.begin(), halo.ghost_starts.end());
  Runs<Vertex> shared = all_to_all_runs(halo.ids.data(), ghost_starts, link);
  yoke::detail::for_each_task(link.device().host(), link.size(), [&](std::size_t p) {
    Vertex* const first = shared.elements.data() + shared.starts[p];
    Vertex* const end = shared.elements.data() + shared.starts[p + 1];
    numbers.translate({first, std::lower_bound(first, end, no_vertex)});
  });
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
};

/// Each run's numbers ascend in a list already, so a counting sort by the run puts it in order.
class ListSorter {
 public:
  explicit ListSorter(const std::vector<Vertex>& run_starts)
      : run_of_(run_starts), next_(run_starts.size()) {}

  void sort(const List& list) {
    const std::size_t size = list.neighbours.size();
    if (size < 2) return;
    places_.resize(size);
    // With many runs and few neighbours, it is quicker to count the lesser neighbours of each.
    if (size * size <= next_.size() + 4 * size) {
      for (std::size_t i = 0; i < size; ++i) {
        const auto is_less = [v = list.neighbours[i]](Vertex other) { return other < v; };
        places_[i] = static_cast<Vertex>(std::ranges::count_if(list.neighbours, is_less));
      }
    } else {
      std::ranges::fill(next_, 0);
      for (std::size_t i = 0; i < size; ++i) {
        places_[i] = static_cast<Vertex>(run_of_(list.neighbours[i]));
        ++next_[places_[i]];
      }
      std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), Vertex{0});
      for (Vertex& place : places_) place = next_[place]++;
    }
    move_to_places(list.neighbours, neighbours_);
    move_to_places(list.weights, weights_);
  }

 private:
  template <class T>
  void move_to_places(std::span<T> items, std::vector<T>& copy) const {
    copy.assign(items.begin(), items.end());
    for (std::size_t i = 0; i < copy.size(); ++i) items[places_[i]] = copy[i];
  }

  RunFinder run_of_;
  std::vector<Vertex> next_;
  std::vector<Vertex> places_;
  std::vector<Vertex> neighbours_;
  std::vector<double> weights_;
};

/// Rewrites the owned vertices' lists, and adds empty ones for the ghosts.
Lists renumber_lists(Csr<double> lists, const LocalNumbers& numbers, const HaloMap& halo,
                     const Device& host) {
  const Vertex owned = lists.rows;
  const Vertex size = halo.ghost_starts.back();
  std::vector<Vertex> run_starts = halo.ghost_starts;
  run_starts.insert(run_starts.begin(), 0);
  const Offset* const offsets = lists.offsets.data();
  Vertex* const neighbours = lists.columns.data();
  const yoke::detail::Blocks blocks{owned, 1024};
  yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    // In one long loop, the misses of the cache overlap.
    numbers.translate(
        {neighbours + offsets[blocks.begin(block)], neighbours + offsets[blocks.end(block)]});
    ListSorter sorter(run_starts);
    for (std::size_t v = blocks.begin(block); v < blocks.end(block); ++v) {
      const Offset degree = offsets[v + 1] - offsets[v];
      List list{{neighbours + offsets[v], degree}, {}};
      if (!lists.values.empty()) list.weights = {lists.values.data() + offsets[v], degree};
      if (halo.owned_in_runs) {
        list.bring_owned_forward(owned);
      } else {
        sorter.sort(list);
      }
    }
  });
  lists.rows = lists.cols = size;
  lists.offsets.resize(std::size_t{size} + 1);
  std::ranges::fill(lists.offsets.span().subspan(owned), lists.entries());
  return lists_of(std::move(lists));
}

}  // namespace

Part renumber(Buffer<Vertex> owned, Csr<double> out, std::optional<Csr<double>> in,
              const Owners& owners, Communicator& link) {
  const Device host = link.device().host();
  std::vector<std::span<const Vertex>> lists{owned.span(), out.columns.span()};
  if (in) lists.emplace_back(in->columns.span());
  VertexSet met(lists, out.cols, host);
  owned = {};

  Part part;
  part.owned = out.rows;
  part.halo.owned_in_runs = !owners.run_starts().empty();
  const LocalNumbers numbers(std::move(met), owners, part.halo, link);
  find_shared(part.halo, numbers, link);
  part.out = renumber_lists(std::move(out), numbers, part.halo, host);
  if (in) part.in = renumber_lists(std::move(*in), numbers, part.halo, host);
  return part;
}

}  // namespace yoke::graph::detail
