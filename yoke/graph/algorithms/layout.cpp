#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/graph/algorithms/barnes_hut.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/layout.hpp>
#include <yoke/graph/transform.hpp>

/// ForceAtlas2 (Jacomy, Venturini, Heymann and Bastian, "ForceAtlas2, a continuous graph layout
/// algorithm for handy network visualization designed for the Gephi software", PLoS ONE 2014).
///
/// A vertex's mass is its degree plus one. Vertices repel by the product of their masses over their
/// distance, and edges pull by their length. A vertex slows down when the force on it swings.
///
/// The motion is chaotic, so one different rounding would end in another picture. Therefore every
/// sum whose order varies is taken in fixed point, and the build fuses no multiplication and
/// addition.
namespace yoke::graph::detail {

struct alignas(16) PlanePoint {
  double x = 0;
  double y = 0;
};

YOKE_FN inline double length_of(double x, double y) { return std::sqrt(x * x + y * y); }

/// Two sums in fixed point.
struct FixedPair {
  std::int64_t first = 0;
  std::int64_t second = 0;

  YOKE_FN static FixedPair of(double a, double b, double scale) {
    return {static_cast<std::int64_t>(a * scale), static_cast<std::int64_t>(b * scale)};
  }
  YOKE_FN FixedPair operator+(const FixedPair& other) const {
    return {first + other.first, second + other.second};
  }
};

/// The scale at which so many terms of at most this size can be summed in fixed point.
YOKE_FN inline double fixed_scale(double terms, double largest) {
  return 0x1p61 / (std::max(terms, 1.0) * std::max(largest, 1e-100));
}

/// The paper's adaptive speed, which is as high as the vertices' swinging allows.
struct LayoutSpeed {
  double speed = 1;
  double efficiency = 1;

  void adapt(double vertices, double swing, double traction) {
    if (swing == 0 || traction == 0) return;
    constexpr double least_efficiency = 0.05;
    const double guess = 0.05 * std::sqrt(vertices);
    double jitter =
        std::max(std::sqrt(guess), std::min(10.0, guess * traction / (vertices * vertices)));
    // In the first iteration the swing is twice the traction, and rounding must not decide.
    if (swing > 2.001 * traction) {
      if (efficiency > least_efficiency) efficiency *= 0.5;
      jitter = std::max(jitter, 1.0);
    }
    const double target = jitter * efficiency * traction / swing;
    if (swing <= jitter * traction) {
      if (speed < 1000) efficiency *= 1.3;
    } else if (efficiency > least_efficiency) {
      efficiency *= 0.7;
    }
    speed = std::min({target, 1.5 * speed, 1e6});
  }
};

/// What the functions of a layout capture. All vertices are within `*radius` of both axes.
struct LayoutView {
  Vertex vertices;
  PlanePoint* place;
  PlanePoint* force;
  PlanePoint* repulsion;
  PlanePoint* unrest;  ///< The swing and the traction, times the mass.
  Vertex* mass;
  ScalarView<double> radius;

  [[nodiscard]] YOKE_FN double grid_steps_per_unit() const {
    return ((1 << grid_bits) - 1) / (2 * std::max(*radius, 1e-100));
  }
  [[nodiscard]] YOKE_FN Offset on_grid(double coordinate) const {
    return static_cast<Offset>((coordinate + *radius) * grid_steps_per_unit());
  }
};

template <class Engine>
struct ForceAtlas {
  ForceAtlas(Engine& graph_engine, const LayoutOptions& chosen)
      : engine(graph_engine), options(chosen) {}

  Engine& engine;
  const LayoutOptions& options;
  Vertex size = engine.graph().vertices();
  Buffer<PlanePoint> points{engine.device(), 4 * Offset{size}, PlanePoint{}};
  Buffer<Vertex> masses{engine.device(), size};
  Buffer<std::uint64_t> keys{engine.device(), size};
  Buffer<Vertex> order{engine.device(), size};  ///< The vertices along the Z-order curve.
  Buffer<Offset> moments{engine.device(), 3 * Offset{size} + 1, 0};
  Buffer<Cell> cells{engine.device(), 2 * Offset{size}};
  Scalar<double, combine::Max> radius = engine.scalar(0.0, combine::max);
  Scalar<double, combine::Max> most_unrest = engine.scalar(0.0, combine::max);
  Scalar<FixedPair, combine::Sum> totals = engine.scalar(FixedPair{}, combine::sum);
  LayoutView view{size,
                  points.data(),
                  points.data() + size,
                  points.data() + 2 * Offset{size},
                  points.data() + 3 * Offset{size},
                  masses.data(),
                  radius.view()};
  /// Weights are divided by the largest, so that they cannot overflow. 0 if they do not count.
  double largest_weight = options.weighted ? engine.graph().storage().summary.max_weight : 0;
  double pull = 1;  ///< That of the heaviest edge.

  /// Scatters the vertices over a square with about a unit of area for each unit of mass.
  void start() {
    const LayoutView at = view;
    const Adjacency lists = engine.edges().out;
    const double side = std::sqrt(static_cast<double>(size + lists.arcs));
    const double scale = fixed_scale(static_cast<double>(lists.arcs), 1);
    const double largest = largest_weight;
    const std::uint64_t seed = options.seed;
    const auto weigh = [=] YOKE_FN(Edge edge) {
      if (edge.source == edge.target) return FixedPair{};
      return FixedPair{1, FixedPair::of(0, largest > 0 ? edge.weight / largest : 1, scale).second};
    };
    const auto scatter = [=] YOKE_FN(Vertex v, FixedPair sums) {
      const std::uint64_t bits = yoke::detail::mix(v, seed);
      at.place[v] = {(static_cast<double>(bits >> 32) * 0x1p-32 - 0.5) * side,
                     (static_cast<double>(bits & 0xFFFFFFFF) * 0x1p-32 - 0.5) * side};
      at.mass[v] = static_cast<Vertex>(sums.first) + 1;
      return sums;
    };
    engine.run(gather(engine.vertices(), combine::sum, weigh, scatter).into(totals));
    const FixedPair sums = totals.value();
    if (largest > 0 && sums.second > 0)
      pull = static_cast<double>(sums.first) * scale / static_cast<double>(sums.second);
  }

  /// Moves each vertex along its force, and gives it the key of its new place.
  void move(double speed) {
    const LayoutView at = view;
    std::uint64_t* const key = keys.data();
    Vertex* const vertex = order.data();
    const auto shift = [=] YOKE_FN(Vertex v) {
      const double factor = speed / (1 + std::sqrt(speed * at.unrest[v].x));
      const PlanePoint to{at.place[v].x + factor * at.force[v].x,
                          at.place[v].y + factor * at.force[v].y};
      at.place[v] = to;
      return std::max(std::abs(to.x), std::abs(to.y));
    };
    const auto locate = [=] YOKE_FN(Vertex v) {
      key[v] = z_order(at.on_grid(at.place[v].x), at.on_grid(at.place[v].y));
      vertex[v] = v;
    };
    engine.run(compute(engine.vertices(), shift).into(radius), compute(engine.vertices(), locate));
  }

  void repel() {
    sort_pairs(keys, order, 2 * key_bits);
    const LayoutView at = view;
    const Vertex* const vertex = order.data();
    Offset* const moment = moments.data();
    engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex rank) {
      const Vertex v = vertex[rank];
      moment[rank] = at.mass[v];
      moment[Offset{at.vertices} + rank] = at.mass[v] * at.on_grid(at.place[v].x);
      moment[2 * Offset{at.vertices} + rank] = at.mass[v] * at.on_grid(at.place[v].y);
    }));
    exclusive_sum(moments);

    const BarnesHutTree tree{size, keys.data(), moment, cells.data(),
                             static_cast<float>(options.theta)};
    const double strength = options.scaling_ratio;
    // Neighbours along the curve open nearly the same cells, which suits caches and warps.
    const auto push = [=] YOKE_FN(Vertex rank) {
      const Vertex v = vertex[rank];
      const Repulsion field = tree.repulsion(rank);
      const double factor = strength * at.mass[v] * at.grid_steps_per_unit();
      at.repulsion[v] = {factor * field.x, factor * field.y};
    };
    engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex rank) { tree.build(rank); }),
               compute(engine.vertices(), push));
  }

  /// Adds attraction and gravity. Returns the total swing and the total traction.
  PlanePoint attract() {
    const LayoutView at = view;
    const double scale = fixed_scale(static_cast<double>(size), 2 * radius.value());
    const double unit = pull / scale;
    const double largest = largest_weight;
    const double gravity = options.gravity;
    const bool is_strong = options.strong_gravity;
    const auto most = most_unrest.view();

    const auto along_edge = [=] YOKE_FN(Edge edge) {
      const PlanePoint from = at.place[edge.source];
      const PlanePoint to = at.place[edge.target];
      return FixedPair::of(from.x - to.x, from.y - to.y,
                           largest > 0 ? edge.weight / largest * scale : scale);
    };
    const auto add_up = [=] YOKE_FN(Vertex v, FixedPair pulled) {
      const PlanePoint here = at.place[v];
      const double distance = is_strong ? 1 : length_of(here.x, here.y);
      const double inwards = distance > 0 ? gravity * at.mass[v] / distance : 0;
      const PlanePoint before = at.force[v];
      const PlanePoint now{
          at.repulsion[v].x + unit * static_cast<double>(pulled.first) - inwards * here.x,
          at.repulsion[v].y + unit * static_cast<double>(pulled.second) - inwards * here.y};
      at.force[v] = now;
      at.unrest[v] = {at.mass[v] * length_of(now.x - before.x, now.y - before.y),
                      at.mass[v] * length_of(now.x + before.x, now.y + before.y) / 2};
      return std::max(at.unrest[v].x, at.unrest[v].y);
    };
    const auto unrest = [=] YOKE_FN(Vertex v) {
      return FixedPair::of(at.unrest[v].x, at.unrest[v].y, fixed_scale(at.vertices, *most));
    };
    engine.run(gather(engine.vertices(), combine::sum, along_edge, add_up).into(most_unrest),
               compute(engine.vertices(), unrest).into(totals));
    const FixedPair sums = totals.value();
    const double unrest_scale = fixed_scale(size, most_unrest.value());
    return {static_cast<double>(sums.first) / unrest_scale,
            static_cast<double>(sums.second) / unrest_scale};
  }

  LayoutResult result() {
    LayoutResult places{{engine.device(), size}, {engine.device(), size}};
    const PlanePoint* const place = view.place;
    double* const x = places.x.data();
    double* const y = places.y.data();
    engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
      x[v] = place[v].x;
      y[v] = place[v].y;
    }));
    return places;
  }
};

template <class Engine>
LayoutResult force_atlas(Engine& engine, const LayoutOptions& options) {
  ForceAtlas<Engine> atlas(engine, options);
  atlas.start();
  atlas.move(0);
  LayoutSpeed pace;
  for (std::uint32_t done = 0; done < options.iterations && atlas.size > 0; ++done) {
    engine.report({"iterations", done, options.iterations});
    atlas.repel();
    const PlanePoint unrest = atlas.attract();
    pace.adapt(atlas.size, unrest.x, unrest.y);
    atlas.move(pace.speed);
  }
  return atlas.result();
}

YOKE_GPU_INSTANCE LayoutResult force_atlas(CudaEngine&, const LayoutOptions&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {
namespace {

constexpr double strongest_force = 1e6;
constexpr double widest_theta = 2;

void require_within(const char* name, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
}

}  // namespace

LayoutResult layout(const Graph& graph, const LayoutOptions& options) {
  require_within("scaling_ratio", options.scaling_ratio, 1 / strongest_force, strongest_force);
  require_within("gravity", options.gravity, 0, strongest_force);
  require_within("theta", options.theta, 0, widest_theta);
  // The tree numbers two cells for each vertex, and sums masses times coordinates in 63 bits.
  if (graph.vertices() >= Vertex{1} << 31 || graph.arcs() >= Offset{1} << 37)
    throw InputError("a layout can have fewer than 2^31 vertices and 2^37 arcs");
  if (graph.parts() > 1)
    throw InputError(
        "layout needs the whole graph, and cannot run on one that is split into parts");
  const Graph& given = options.weighted ? graph.with_strengths() : graph;
  if (const double least = given.storage().summary.min_weight; options.weighted && least < 0)
    throw InputError(
        fmt::format("a weighted layout needs weights of 0 or more, and one is {}", least));
  const Graph both_ways = given.directed() ? to_undirected(given) : given;
  const auto place = [&](auto& engine) { return detail::force_atlas(engine, options); };
  return run_linked(options.weighted ? both_ways.with_strengths() : both_ways, place, options.run);
}

namespace detail {

void register_layout(std::vector<Algorithm>& all) {
  Descriptor(layout,
             {.name = "layout",
              .summary = "places for a drawing, by ForceAtlas2",
              .details = "A place in the plane for each vertex, ignoring directions and loops. A "
                         "seed gives the same places on every device.",
              .method = "ForceAtlas2 (Jacomy, Venturini, Heymann and Bastian, PLoS ONE 2014), with "
                        "Barnes-Hut",
              .needs = {.weights = io::Weights::strengths,
                        .ignores_directions = true,
                        .whole_graph = true}})
      .parameter(&LayoutOptions::iterations, {"iterations", "run exactly so many iterations"})
      .parameter(&LayoutOptions::seed, {"seed", "picks the places to start from"})
      .parameter(&LayoutOptions::weighted, {"weighted", "use the edges' weights"})
      .parameter(&LayoutOptions::scaling_ratio, {"scaling_ratio", "how strongly vertices repel",
                                                 1 / strongest_force, strongest_force})
      .parameter(&LayoutOptions::gravity, {"gravity", "the pull to the centre", 0, strongest_force})
      .parameter(&LayoutOptions::strong_gravity,
                 {"strong_gravity", "gravity grows with the distance"})
      .parameter(&LayoutOptions::theta,
                 {"theta", "how coarse repulsion may be, where 0 is exact", 0, widest_theta})
      .column(&LayoutResult::x, {"x", Column::Kind::plain})
      .column(&LayoutResult::y, {"y", Column::Kind::plain})
      .cost([](double /*vertices*/, const LayoutOptions& o) { return 10.0 * o.iterations; })
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
