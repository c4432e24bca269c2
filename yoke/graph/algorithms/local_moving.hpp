#pragma once

#include <cstdint>

#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/algorithms/modularity.hpp>
#include <yoke/graph/by_key.hpp>
#include <yoke/graph/multigraph.hpp>
#include <yoke/graph/random.hpp>

/// Moving vertices to the neighbouring communities that raise modularity most, in parallel and yet
/// deterministically (after Gottesbüren and Hamann, Euro-Par 2022). A round is cut into random
/// batches. All the vertices of a batch choose from the same state, and then all move.
///
/// Consecutive vertices form a cell, which gives one of them to each batch. So a batch is listed
/// without a search, and vertices with close numbers, often neighbours, never move together.
namespace yoke::graph::detail {

/// Changes in modularity, as integers: no compiler can fuse their sums with the products.
struct Gains {
  int shift;      ///< A weight of 1 gains 2 to this power.
  double factor;  ///< The resolution over the total weight, in that unit.
  bool directed;

  Gains(const WeighedGraph& graph, double resolution)
      : shift(58 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(graph.total)))),
        factor(std::ldexp(std::min(resolution, 0x1p200), shift) / static_cast<double>(graph.total)),
        directed(graph.directed) {}

  /// What it gains to put together two sets of vertices with this weight between them.
  [[nodiscard]] YOKE_FN Weight of_joining(Weight between, const Volume& a, const Volume& b) const {
    return (between << shift) -
           (directed ? chance(a.in, b.out) + chance(a.out, b.in) : chance(a.in, b.in));
  }

 private:
  [[nodiscard]] YOKE_FN Weight chance(Weight a, Weight b) const {
    const double expected = static_cast<double>(a) * factor * static_cast<double>(b);
    return static_cast<Weight>(expected < 0x1p60 ? expected : 0x1p60);
  }
};

/// The best of some other communities for a vertex, and its weight to its own.
struct Offer {
  Weight gain;
  Weight to_own;
  Vertex community;
  std::uint32_t lot;  ///< It breaks ties, and differs among a vertex's offers.
};

struct BestOffer {
  template <class T>
  YOKE_FN static T identity() {
    return {combine::Max::identity<Weight>(), 0, no_vertex, 0};
  }
  YOKE_FN Offer operator()(const Offer& a, const Offer& b) const {
    Offer best = b.gain > a.gain || (b.gain == a.gain && b.lot > a.lot) ? b : a;
    best.to_own = a.to_own + b.to_own;
    return best;
  }
};

/// A move that the vertex of a cell has chosen.
struct Wish {
  Vertex vertex;
  Vertex community;
  std::uint32_t gain;   ///< In units of about 2^-30 of modularity, rounded up.
  std::uint32_t batch;  ///< In which it was made. Older wishes are void.
};

inline constexpr std::uint32_t no_batch = ~0U;

/// A change in modularity in the units of a Wish.
inline Offset gain_of(double modularity) { return static_cast<Offset>(modularity * 0x1p30); }

/// The state of one phase of moves, and the functions of its steps.
///
/// In Leiden's refinement, `communities` are the parts of the communities in `bounds`. Each starts
/// as one vertex, and has its name. Only a vertex that is still alone moves, and only to a part
/// that stays where it is, so every part is connected.
struct Mover {
  Vertex vertices;
  unsigned cell_bits;
  FixedPoint fixed;
  Gains gains;
  Random random;
  Volumes volumes;
  Volumes totals{};  ///< Of the communities.
  Vertex* communities = nullptr;
  const Vertex* bounds = nullptr;  ///< Only for a refinement.
  /// Otherwise: for each vertex, a community of its own to leave for, if nobody is in it.
  const Vertex* names = nullptr;
  std::uint8_t* waiting = nullptr;  ///< Whether a vertex is to choose when its batch comes.
  Vertex* choosers = nullptr;       ///< For each cell, its vertex in this batch, or no_vertex.
  Wish* wishes = nullptr;
  /// If the communities here are numbered anew, the names that they have in the whole graph.
  const Vertex* true_names = nullptr;

  /// A cell's vertex for a batch. The last cell's may not exist.
  [[nodiscard]] YOKE_FN Offset member_of(Offset cell, std::uint32_t batch) const {
    const auto round = static_cast<std::uint32_t>(random.bits(batch >> cell_bits));
    const Offset turn = batch + scramble(static_cast<Vertex>(cell) ^ round);
    return cell << cell_bits | (turn & ((Offset{1} << cell_bits) - 1));
  }

  /// Makes a cell's vertex for a batch its chooser, if that vertex is waiting.
  YOKE_FN void call_up(Offset cell, std::uint32_t batch) const {
    const Offset v = member_of(cell, batch);
    const bool waits = v < vertices && waiting[v] != 0;
    if (waits) waiting[v] = 0;
    choosers[cell] = waits ? static_cast<Vertex>(v) : no_vertex;
  }

  [[nodiscard]] YOKE_FN bool is_alone(Vertex v, Vertex community) const {
    const Volume joined = totals[community] - volumes[v];
    return joined.in + joined.out == 0;
  }

  [[nodiscard]] YOKE_FN Vertex chooser(Offset cell) const {
    const Vertex v = choosers[cell];
    if (v == no_vertex || bounds == nullptr) return v;
    return is_alone(v, v) ? v : no_vertex;
  }

  [[nodiscard]] YOKE_FN Keyed<Weight> link(const Edge& edge) const {
    const Vertex community = communities[edge.source];
    const bool barred = bounds != nullptr && bounds[edge.source] != bounds[edge.target];
    return {barred || edge.source == edge.target ? no_vertex : community, fixed(edge.weight)};
  }

  /// Lots are drawn by the whole graph's numbers for the vertex and the community.
  [[nodiscard]] YOKE_FN Offer offer(const KeyTotal<Weight>& link, Vertex id) const {
    const Vertex name = true_names != nullptr ? true_names[link.key] : link.key;
    const bool own = link.key == communities[link.vertex];
    const Weight gain = gains.of_joining(link.total, volumes[link.vertex], totals[link.key]);
    const auto salt = static_cast<std::uint32_t>(random.bits(id));
    return {own ? combine::Max::identity<Weight>() : gain, own ? link.total : 0, link.key,
            (name ^ salt) * 0x9E3779B1U};
  }

  /// Says whether the vertex's neighbours are to be told.
  [[nodiscard]] YOKE_FN bool choose(Vertex v, Offer best, std::uint32_t batch) const {
    const Weight stay =
        gains.of_joining(best.to_own, volumes[v], totals[communities[v]] - volumes[v]);
    if (stay < 0 && best.gain < 0 && totals[names[v]].in + totals[names[v]].out == 0)
      best = {.gain = 0, .community = names[v]};
    if (best.gain <= stay) return false;
    const auto gain =
        static_cast<std::uint32_t>(std::min<Weight>((best.gain - stay) >> 27, 1U << 31) + 1);
    wishes[v >> cell_bits] = {v, best.community, gain, batch};
    return bounds == nullptr;
  }

  YOKE_FN void tell(const Edge& edge) const {
    // Writing only once keeps the cache line shared.
    if (atomic::peek(waiting + edge.source) == 0 &&
        communities[edge.source] != wishes[edge.target >> cell_bits].community)
      atomic::poke<std::uint8_t>(waiting + edge.source, 1);
  }

  /// In a refinement, whether `v` must wait to join a vertex that has a wish too. Of two that
  /// choose each other, the first stays.
  YOKE_FN static bool must_wait(Vertex v, Vertex target, Vertex their_target) {
    return their_target != v || v < target;
  }

  /// Grants a cell's wish. It returns the gain, or in a refinement, the gain that has to wait.
  [[nodiscard]] YOKE_FN Offset move(Offset cell, std::uint32_t batch) const {
    const Wish wish = wishes[cell];
    if (wish.batch != batch) return 0;
    if (bounds != nullptr) {
      const Wish theirs = wishes[wish.community >> cell_bits];
      if (theirs.batch == batch && theirs.vertex == wish.community &&
          must_wait(wish.vertex, theirs.vertex, theirs.community)) {
        waiting[wish.vertex] = 1;
        return theirs.community != wish.vertex ? wish.gain : 0;
      }
    }
    totals.add(communities[wish.vertex], Volume{} - volumes[wish.vertex]);
    totals.add(wish.community, volumes[wish.vertex]);
    communities[wish.vertex] = wish.community;
    return bounds == nullptr ? wish.gain : 0;
  }
};

/// Runs rounds until one changes modularity by no more than about `tolerance`, and returns how many
/// that took.
template <class Engine>
std::uint32_t move_vertices(Engine& engine, const KeyTables& tables, Mover mover,
                            std::uint32_t most_rounds, double tolerance) {
  const Device& device = engine.device();
  const std::uint32_t batches = 1U << mover.cell_bits;
  const Offset cells = (Offset{mover.vertices} + batches - 1) / batches;
  Buffer<std::uint8_t> waiting(device, mover.vertices);
  Buffer<Vertex> choosers(device, cells);
  Buffer<Wish> wishes(device, cells);
  mover.waiting = waiting.data();
  mover.choosers = choosers.data();
  mover.wishes = wishes.data();
  const Adjacency lists = tables.lists();
  const auto start = [=] YOKE_FN(Offset cell) {
    for (Offset v = cell * batches; v < (cell + 1) * batches && v < mover.vertices; ++v)
      mover.waiting[v] = lists.degree(static_cast<Vertex>(v)) > 0 ? 1 : 0;
    mover.wishes[cell].batch = no_batch;
    mover.call_up(cell, 0);
  };
  engine.for_each(cells, start, batches);

  auto gained = engine.scalar(Offset{0}, combine::sum);
  const auto in_round = gained.view();
  const Offset enough = gain_of(tolerance);
  const auto chooser = [=] YOKE_FN(Offset cell) { return mover.chooser(cell); };
  const auto link = [=] YOKE_FN(Edge edge) { return mover.link(edge); };
  const auto offer = [=]
      YOKE_FN(KeyTotal<Weight> total) { return mover.offer(total, total.vertex); };
  const auto choose = [=]
      YOKE_FN(Vertex v, Offer best, Step step) { return mover.choose(v, best, step.index); };
  const auto tell = [=] YOKE_FN(Edge edge) { mover.tell(edge); };
  const auto move = [=] YOKE_FN(Offset cell, Step step) {
    const Offset gain = mover.move(cell, step.index);
    mover.call_up(cell, step.index + 1);
    return gain + (cell == 0 && step.index % batches != 0 ? *in_round : 0);
  };
  const auto is_done = [=] YOKE_FN(Step step) {
    const std::uint32_t done = step.index + 1;
    return done % batches == 0 && (*in_round <= enough || done / batches == most_rounds);
  };
  const std::uint32_t last = engine.loop(
      gather_by_key(Indices(cells), tables, combine::sum, link, BestOffer{}, offer, choose)
          .at(chooser)
          .then(tell),
      compute(Indices(cells), move).into(gained), until(is_done));
  return (last + 1) / batches;
}

}  // namespace yoke::graph::detail
