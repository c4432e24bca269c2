#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/random_walks.hpp>

/// Neighbour sampling without replacement. A vertex is sampled at most once, so it has one random
/// stream, and its neighbours do not depend on what else is in the batch.
namespace yoke::graph::detail {

/// Writes `count` distinct positions below `degree`, with every set as likely as any other.
YOKE_FN inline void draw_positions(Vertex degree, Offset count, Draws draws, Vertex* picks) {
  if (count * count > 16 * Offset{degree}) {  // Selection sampling passes over the list once.
    for (Vertex position = 0, found = 0; found < count; ++position) {
      if (draws.below(degree - position) < count - found) picks[found++] = position;
    }
    return;
  }
  for (Offset i = 0; i < count; ++i) {  // Floyd's method looks only at what it has picked.
    const auto last = static_cast<Vertex>(degree - count + i);
    const auto position = static_cast<Vertex>(draws.below(Offset{last} + 1));
    bool is_taken = false;
    for (Offset j = 0; j < i; ++j) is_taken |= picks[j] == position;
    picks[i] = is_taken ? last : position;
  }
}

/// The same in proportion to weights (Efraimidis and Spirakis, 2006). `keys` is room to work in.
YOKE_FN inline void draw_by_weight(const double* weights, Vertex degree, Offset count, Draws draws,
                                   Vertex* picks, double* keys) {
  TopVertices best(picks, keys, count);
  for (Vertex position = 0; position < degree; ++position) {
    if (weights[position] > 0)
      best.offer(position, std::log(1 - draws.uniform()) / weights[position]);
  }
}

/// One hop from `size` vertices, which are the first so many if `from` is null.
template <class Engine>
SampleResult sample_hop(Engine& engine, const Vertex* from, Offset size, std::size_t hop,
                        const SampleOptions& options) {
  const Device& device = engine.device();
  const Adjacency out = engine.edges().out;
  const bool weighted = options.weighted && out.weights != nullptr;
  const bool has_zeros = weighted && engine.graph().storage().summary.min_weight == 0;
  const Vertex fanout = options.fanouts[hop];
  const auto vertex = [=]
      YOKE_FN(Offset i) { return from != nullptr ? from[i] : static_cast<Vertex>(i); };
  Buffer<Offset> starts(device, size + 1, 0);
  Offset* const start = starts.data();
  engine.for_each(size, [=] YOKE_FN(Offset i) {
    Vertex open = out.degree(vertex(i));
    for (Offset arc = out.offsets[vertex(i)]; has_zeros && arc < out.offsets[vertex(i) + 1]; ++arc)
      open -= out.weights[arc] == 0 ? 1 : 0;
    start[i] = open < fanout ? open : fanout;
  });
  device.backend().exclusive_sum(start, size + 1);
  const Offset rows = starts.get(size);
  require_room(device, 36.0 * static_cast<double>(rows),
               "the " + std::to_string(rows) + " edges of hop " + std::to_string(hop + 1),
               "ask for smaller fan-outs, or give the starts in batches");

  Buffer<Vertex> positions(device, rows);
  Buffer<double> keys(device, weighted ? rows : 0);
  Vertex* const picks = positions.data();
  double* const key = keys.data();
  const Random random(options.seed);
  const auto draw = [=] YOKE_FN(Offset i) {
    const Vertex v = vertex(i);
    const Offset count = start[i + 1] - start[i];
    if (count == 0 || count == out.degree(v)) return;
    if (weighted) {
      draw_by_weight(out.weights + out.offsets[v], out.degree(v), count, {random.stream(v)},
                     picks + start[i], key + start[i]);
    } else {
      draw_positions(out.degree(v), count, {random.stream(v)}, picks + start[i]);
    }
  };
  engine.for_each(size, draw, 32);

  SampleResult result{
      {device, rows}, {device, rows}, {device, rows, static_cast<std::int64_t>(hop + 1)}};
  std::int64_t* const source = result.sources.data();
  std::int64_t* const target = result.targets.data();
  const auto write = [=] YOKE_FN(Offset row) {
    const Offset i = run_at(start, size, row);
    const Vertex v = vertex(i);
    const bool takes_all = start[i + 1] - start[i] == out.degree(v);
    source[row] = v;
    target[row] = out.begin(v)[takes_all ? row - start[i] : picks[row]];
  };
  engine.for_each(rows, write, 8);
  return result;
}

/// The vertices that some rows are the first to reach, in the order of those rows. For each vertex,
/// `first_row` has the first row that reached it, where these are numbered from `base`.
template <class Engine>
Buffer<Vertex> newly_reached(Engine& engine, const Buffer<std::int64_t>& targets,
                             VertexView<Offset> first_row, Offset base) {
  const Offset rows = targets.size();
  const std::int64_t* const target = targets.data();
  Buffer<Offset> ranks(engine.device(), rows + 1, 0);
  Offset* const rank = ranks.data();
  engine.for_each(rows, [=] YOKE_FN(Offset row) {
    first_row.lower(static_cast<Vertex>(target[row]), base + row);
  });
  engine.for_each(rows, [=] YOKE_FN(Offset row) {
    rank[row] = first_row[static_cast<Vertex>(target[row])] == base + row ? 1 : 0;
  });
  engine.device().backend().exclusive_sum(rank, rows + 1);
  Buffer<Vertex> reached(engine.device(), ranks.get(rows));
  Vertex* const vertex = reached.data();
  engine.for_each(rows, [=] YOKE_FN(Offset row) {
    if (rank[row + 1] != rank[row]) vertex[rank[row]] = static_cast<Vertex>(target[row]);
  });
  return reached;
}

template <class Engine>
SampleResult take_sample(Engine& engine, const SampleOptions& options) {
  engine.require_one_part("sample");
  if (options.starts.empty())  // No vertex is left for a second hop.
    return sample_hop(engine, nullptr, engine.graph().vertices(), 0, options);

  const Device& device = engine.device();
  auto first_rows = engine.vertex_array(~Offset{0});
  const std::vector<std::int64_t> starts(options.starts.begin(), options.starts.end());
  Buffer<Vertex> frontier =
      newly_reached(engine, Buffer<std::int64_t>(device, std::span(starts)), first_rows.view(), 0);
  Offset rows = starts.size();
  std::vector<SampleResult> hops;
  for (std::size_t hop = 0; !frontier.empty(); ++hop) {
    engine.report({"hops", hop, options.fanouts.size()});
    hops.push_back(sample_hop(engine, frontier.data(), frontier.size(), hop, options));
    if (hop + 1 == options.fanouts.size()) break;
    frontier = newly_reached(engine, hops.back().targets, first_rows.view(), rows);
    rows += hops.back().targets.size();
  }
  return {join_column(device, hops, &SampleResult::sources),
          join_column(device, hops, &SampleResult::targets),
          join_column(device, hops, &SampleResult::hops)};
}

}  // namespace yoke::graph::detail
