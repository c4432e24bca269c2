#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <yoke/spgemm/backend/magnitudes.hpp>
#include <yoke/spgemm/markov/steps.hpp>

namespace yoke::spgemm::detail::markov {
namespace {

Similarities view_of(const Csr<double>& rows) {
  return {{rows.offsets.data(), rows.columns.data(), rows.rows, rows.cols, rows.entries()},
          rows.values.empty() ? nullptr : rows.values.data()};
}

Csr<Chance> with_offsets(Index rows, Index cols, Buffer<Offset> offsets) {
  const Device device = offsets.device();
  const Offset entries = offsets.get(rows);
  return {rows, cols, std::move(offsets), {device, entries}, {device, entries}};
}

RowsOut<Chance> room_in(Csr<Chance>& walk) {
  return {{0, walk.rows}, walk.offsets.data(), walk.columns.data(), walk.values.data()};
}

/// The steps of the last walk that are likely enough to count, by the rule of `mcl`. A vertex with
/// such a step to itself is an attractor.
class LikelySteps {
 public:
  LikelySteps(const Device& host, std::span<const Offset> offsets, std::span<const Index> columns,
              std::span<const Chance> chances)
      : offsets_(offsets), columns_(columns), chances_(chances), bars_(host, offsets.size() - 1) {
    yoke::detail::for_each_index(host, bars_.size(), [&](std::size_t vertex) {
      double own = 0;
      double largest = 0;
      for (Offset e = offsets[vertex]; e < offsets[vertex + 1]; ++e) {
        if (columns[e] == vertex) own = chances[e];
        largest = std::max<double>(largest, chances[e]);
      }
      bars_.data()[vertex] = own < largest ? 0.999 * own + 0.001 * largest : own / 1.01;
    });
  }

  /// Calls `visit(from, to)` for each.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Index from = 0; from < bars_.size(); ++from) {
      for (Offset e = offsets_[from]; e < offsets_[from + 1]; ++e) {
        if (chances_[e] >= bars_.data()[from]) visit(from, columns_[e]);
      }
    }
  }

 private:
  std::span<const Offset> offsets_;
  std::span<const Index> columns_;
  std::span<const Chance> chances_;
  Buffer<double> bars_;
};

constexpr Index no_label = ~Index{0};

/// Labels each attractor with the least of those that likely steps join it to, and others with
/// `no_label`.
Buffer<Index> join_attractors(const Device& host, const LikelySteps& steps, Index vertices) {
  Buffer<Index> labels(host, vertices, no_label);
  Index* const parent = labels.data();
  steps.for_each([&](Index from, Index to) {
    if (from == to) parent[from] = from;
  });
  const auto root = [&](Index vertex) {
    while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
    return vertex;
  };
  steps.for_each([&](Index from, Index to) {
    if (parent[from] == no_label || parent[to] == no_label) return;
    const Index one = root(from);
    const Index other = root(to);
    parent[std::max(one, other)] = std::min(one, other);
  });
  for (Index vertex = 0; vertex < vertices; ++vertex) {
    if (parent[vertex] != no_label) parent[vertex] = parent[parent[vertex]];
  }
  return labels;
}

/// Renumbers labels from 0, from the most frequent, and then by their first vertices. Returns how
/// many there are.
Index number_by_size(const Device& host, std::span<Index> labels) {
  Buffer<Index> all_sizes(host, labels.size(), 0);
  Buffer<Index> in_use(host, labels.size());
  Index* const sizes = all_sizes.data();
  Index count = 0;
  for (const Index label : labels) {
    if (label != no_label && sizes[label]++ == 0) in_use.data()[count++] = label;
  }
  std::stable_sort(in_use.data(), in_use.data() + count,
                   [&](Index x, Index y) { return sizes[x] > sizes[y]; });
  for (Index i = 0; i < count; ++i) sizes[in_use.data()[i]] = i;
  for (Index& label : labels) label = label == no_label ? no_label : sizes[label];
  return count;
}

}  // namespace

bool are_similarities(const Csr<double>& rows) {
  const Device& device = rows.offsets.device();
  const Magnitudes values = MagnitudeScanner(device).values(rows.values.data(), rows.values.size());
  if (!std::isfinite(values.largest())) return false;
  if (values.has_negative == 0) return true;
  // Minus zero has a sign too, and is what -log(1) gives.
  const Buffer<double> on_host = rows.values.copy_to(device.host());
  return std::ranges::none_of(on_host.span(), [](double value) { return value < 0; });
}

Csr<Chance> first_walk(const Csr<double>& out_edges, const Csr<double>* in_edges,
                       Index first_vertex) {
  const Device& device = out_edges.offsets.device();
  StartRow start{view_of(out_edges), in_edges != nullptr ? view_of(*in_edges) : Similarities{},
                 first_vertex};
  Csr<Chance> walk = with_offsets(out_edges.rows, out_edges.cols,
                                  offsets_by(device, out_edges.rows, [&](Offset* lengths) {
                                    start.lengths = lengths;
                                    return start;
                                  }));
  start.out = room_in(walk);
  for_each_row(device, walk.rows, start);
  return walk;
}

Options<Chance> expansion_options(const MarkovOptions& options) {
  // The last bits of a sum can decide between two clusters, and must not vary from run to run.
  return {.keep_top = std::max(options.select, options.recover),
          .deterministic = true,
          .sufficient = {options.cutoff, options.recover_mass}};
}

double inflate(Csr<Chance>& rows, const MarkovOptions& options) {
  const Device device = rows.offsets.device();
  const WalkRows square{rows.offsets.data(), rows.columns.data(), rows.values.data()};
  Buffer<float> bars(device, rows.rows);
  const auto cut = [&](Offset* lengths) {
    return CutRow{square,
                  static_cast<float>(options.cutoff),
                  options.select,
                  options.recover,
                  options.recover_mass,
                  bars.data(),
                  lengths};
  };
  Csr<Chance> walk = with_offsets(rows.rows, rows.cols, offsets_by(device, rows.rows, cut));
  Buffer<double> chaos(device, rows.rows);
  for_each_row(device, rows.rows,
               InflateRow{square, bars.data(), options.inflation, room_in(walk), chaos.data()});
  rows = std::move(walk);
  return MagnitudeScanner(device).values(std::as_const(chaos).data(), chaos.size()).largest();
}

void find_clusters(const Device& host, std::span<const Offset> offsets,
                   std::span<const Index> columns, std::span<const Chance> chances,
                   MarkovClustering& result) {
  const auto vertices = static_cast<Index>(offsets.size() - 1);
  const LikelySteps steps(host, offsets, columns, chances);
  Buffer<Index> systems = join_attractors(host, steps, vertices);
  Index count = number_by_size(host, systems.span());

  // A vertex that leads to several systems of attractors joins the first, which is the largest.
  // In a walk that has converged, every step ends at an attractor, and one round finds them all.
  result.clusters = systems.copy_to(host);
  Index* const labels = result.clusters.data();
  for (bool changed = true; changed;) {
    changed = false;
    steps.for_each([&](Index from, Index to) {
      if (systems.data()[from] != no_label || labels[to] >= labels[from]) return;
      labels[from] = labels[to];
      changed = true;
    });
  }
  for (Index& label : result.clusters.span()) label = label == no_label ? count++ : label;
  result.count = number_by_size(host, result.clusters.span());
}

}  // namespace yoke::spgemm::detail::markov
