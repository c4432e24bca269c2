// A shortest path by a search from both ends (Pohl, 1971). The two sides take turns, and the one
// that has done less work goes next.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/labels.hpp>
#include <yoke/graph/algorithms/path_to_target.hpp>

namespace yoke::graph::detail {

inline constexpr double endless = std::numeric_limits<double>::infinity();

/// What the threads note in a turn. Each member has a cache line of its own.
struct TurnNotes {
  alignas(64) Tagged<double> meeting;  ///< The shortest path so far, and a vertex on it.
  alignas(64) Offset sampled_arcs;     ///< Counting every arc would take longer than visiting it.
  alignas(64) double nearest;          ///< The least length that the turn's last round started at.
};

template <class Length>
struct RelaxAndMeet {
  static constexpr Offset arcs_per_sample = 64;

  VertexView<Tagged<Length>> ours;
  VertexView<Tagged<Length>> theirs;
  TurnNotes* notes;
  std::uint32_t last_round;
  double radius;  ///< A vertex beyond it gets its label, but is not advanced.

  YOKE_FN bool operator()(Edge edge, Step step) const {
    const Length so_far = length_of(ours[edge.source]);
    if (edge.index % arcs_per_sample == 0) atomic::add(&notes->sampled_arcs, Offset{1});
    if (step.index == last_round) atomic::lower<double>(&notes->nearest, so_far);
    const Length length = so_far + static_cast<Length>(edge.weight);
    if (length > atomic::peek(&notes->meeting.value)) return false;
    if (!ours.lower(edge.target, {length, edge.source})) return false;
    if (const Length rest = length_of(theirs[edge.target]);
        rest != combine::Min::identity<Length>()) {
      const double whole = static_cast<double>(length) + rest;
      improve(&notes->meeting, {whole, edge.target}, std::less<Tagged<double>>());
    }
    return length <= radius;
  }
};

/// The search from one end. Its labels' tags lead back to that end.
template <class Length, class Engine>
class SearchSide {
 public:
  SearchSide(Engine& engine, std::span<const Vertex> ends, const Edges& edges)
      : engine_(engine),
        edges_(edges),
        frontier_(engine.frontier(ends)),
        labels_(engine.vertex_array(Tagged<Length>{combine::Min::identity<Length>(), no_vertex})) {
    label_sources<Length, true>(engine, labels_, ends);
  }

  [[nodiscard]] VertexView<Tagged<Length>> labels() { return labels_.view(); }
  [[nodiscard]] Offset work() const { return work_; }
  /// About how far all vertices are settled. The engine's order is too loose for this to be sure.
  [[nodiscard]] double reach() const { return reach_; }

  /// Turns grow with the search, so that a deep one has few. False if nothing is left to advance.
  bool take_turn(SearchSide& other, Buffer<TurnNotes>& notes, Tagged<double>& meeting) {
    const std::uint32_t rounds = 1 + rounds_ / 6;
    notes.set(0, {meeting, 0, endless});
    const bool goes_on = advance_by({labels(), other.labels(), notes.data(), rounds - 1, endless});
    const TurnNotes noted = notes.get(0);
    meeting = noted.meeting;
    rounds_ += rounds;
    work_ += noted.sampled_arcs;
    if (noted.nearest < endless) reach_ = noted.nearest;
    return goes_on;
  }

  /// Makes sure that every vertex within `radius` has been advanced with its final label.
  void settle(SearchSide& other, Buffer<TurnNotes>& notes, double radius) {
    const RelaxAndMeet<Length> relax{labels(), other.labels(), notes.data(), ~0U, radius};
    const auto is_within = [=] YOKE_FN(Vertex v) {
      const Length length = length_of(relax.ours[v]);
      return length != combine::Min::identity<Length>() && length <= relax.radius;
    };
    engine_.run(filter(engine_.vertices(), is_within).along(edges_).into(frontier_),
                advance(frontier_, relax).along(edges_));
    if (engine_.size(frontier_) > 0) advance_by(relax);
  }

  // nvcc wants the functions that hold lambdas to be public.

  bool advance_by(const RelaxAndMeet<Length>& relax) {
    const auto best = labels();
    const std::uint32_t last = relax.last_round;
    const auto distance = [=] YOKE_FN(Vertex v) { return length_of(best[v]); };
    const auto is_over = [=] YOKE_FN(Step step) { return step.index > last; };
    return engine_.loop(until(is_over),
                        advance(frontier_, relax).along(edges_).by_priority(distance),
                        until_empty(frontier_)) > last;
  }

 private:
  Engine& engine_;
  Edges edges_;
  Frontier frontier_;
  VertexArray<Tagged<Length>> labels_;
  std::uint32_t rounds_ = 0;
  Offset work_ = 0;
  double reach_ = 0;
};

/// Writes the path through `meeting`, and the distances along it, on one thread.
template <class Length>
struct TracePath {
  VertexView<Tagged<Length>> from_source;
  VertexView<Tagged<Length>> to_target;
  Tagged<double> meeting;
  Adjacency out;
  Vertex* size;
  Vertex* path;
  double* distances;

  YOKE_FN void operator()(Offset /*only*/) const {
    // Over weights of 0 the two halves may cross, so they are joined as near the source as can be.
    Vertex middle = meeting.tag;
    Vertex count = 0;
    for (Vertex v = middle;; v = from_source[v].tag, ++count) {
      const Tagged<Length> rest = to_target[v];
      if (rest.tag != no_vertex &&
          static_cast<double>(from_source[v].value) + rest.value <= meeting.value) {
        middle = v;
        count = 0;
      }
      if (from_source[v].tag == v) break;
    }
    for (Vertex v = middle, i = count + 1; i-- > 0; v = from_source[v].tag) path[i] = v;
    for (Vertex v = middle; to_target[v].tag != v; path[++count] = v) v = to_target[v].tag;
    *size = count + 1;

    // The sums are taken from the source, and so round as those of a whole search do.
    double length = distances[path[0]] = 0;
    for (Vertex i = 1; i <= count; ++i) {
      length += out.weight(out.find(path[i - 1], path[i]));
      distances[path[i]] = length;
    }
  }
};

template <class Length, class Engine>
SsspResult meet_halfway(Engine& engine, std::span<const Vertex> sources, Vertex target,
                        double cutoff) {
  const Device& device = engine.device();
  SearchSide<Length, Engine> forward(engine, sources, engine.edges());
  SearchSide<Length, Engine> backward(engine, {&target, 1}, engine.edges().reversed());
  Buffer<TurnNotes> notes(device, 1);
  // A sum of two halves may round up past a cutoff that the path itself keeps to.
  Tagged<double> meeting{std::nextafter(cutoff * (1 + 1e-9), endless), no_vertex};
  if (std::ranges::count(sources, target) > 0) meeting = {0, target};

  bool goes_on = meeting.tag == no_vertex;
  while (goes_on && forward.reach() + backward.reach() < meeting.value) {
    goes_on = forward.work() < backward.work() ? forward.take_turn(backward, notes, meeting)
                                               : backward.take_turn(forward, notes, meeting);
  }
  if (goes_on) {
    // Any shorter path has an arc from within the one radius to within the other.
    const double radius = std::min(forward.reach(), meeting.value);
    forward.settle(backward, notes, radius);
    backward.settle(forward, notes, meeting.value - radius);
    meeting = notes.get(0).meeting;
  }

  const Vertex vertices = engine.graph().vertices();
  SsspResult result{Buffer<double>(device, vertices, std::numeric_limits<double>::quiet_NaN())};
  if (meeting.tag != no_vertex) {
    Buffer<Vertex> size(device, 1);
    Buffer<Vertex> path(device, vertices);
    engine.for_each(
        1, TracePath<Length>{forward.labels(), backward.labels(), meeting, engine.edges().out,
                             size.data(), path.data(), result.distances.data()});
    path.resize(size.get(0));
    if (result.distances.get(target) <= cutoff)
      return {std::move(result.distances), {}, path.to_vector()};
    result.distances.fill(std::numeric_limits<double>::quiet_NaN());
  }
  result.distances.set(target, endless);
  return result;
}

template <class Engine>
SsspResult search_from_both_ends(Engine& engine, std::span<const Vertex> sources, Vertex target,
                                 double cutoff) {
  return lengths_fit_32_bits(engine.graph())
             ? meet_halfway<std::uint32_t>(engine, sources, target, cutoff)
             : meet_halfway<double>(engine, sources, target, cutoff);
}

YOKE_GPU_INSTANCE SsspResult search_from_both_ends(CudaEngine&, std::span<const Vertex>, Vertex,
                                                   double);

#ifndef __CUDACC__
SsspResult path_to_target(const Graph& graph, std::span<const Vertex> sources, Vertex target,
                          double cutoff, const RunOptions& run) {
  const auto search = [&](auto& engine) {
    return search_from_both_ends(engine, sources, target, cutoff);
  };
  return run_linked(graph, search, run);
}
#endif

}  // namespace yoke::graph::detail
