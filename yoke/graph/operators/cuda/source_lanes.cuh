#pragma once

#include <algorithm>

#include <yoke/core/detail/warp.cuh>
#include <yoke/graph/combine.hpp>
#include <yoke/graph/operators/cuda/source_lanes.hpp>

/// The kernels' side of source_lanes.hpp.
namespace yoke::graph::detail::gpu {

using namespace yoke::detail::warp;  // NOLINT(google-build-using-namespace)

/// What a tile has of one vertex's list.
struct ListPiece {
  Offset first_cell;  ///< Of the group.
  unsigned group;
  Vertex vertex;
  LaneMask mask;
  Offset begin;
  Offset end;
  bool is_first;  ///< Whether it has the vertex's own unit.

  [[nodiscard]] __device__ bool has_lane() const { return (mask >> lane() & 1) != 0; }
  /// Where this lane's value for a vertex is.
  [[nodiscard]] __device__ Offset place_of(Vertex v) const {
    return (first_cell + v) * warp_size + lane();
  }
};

/// The vertex that has a unit. The lanes share the search.
__device__ inline Offset vertex_at_unit(const Tiling& tiling, Offset unit) {
  Offset low = 0;
  for (Offset high = tiling.vertices; high - low > 1;) {
    const Offset step = (high - low + warp_size - 1) / warp_size;
    const Offset probe = low + lane() * step;
    low += step * (__popc(ballot(probe < high && tiling.lists.offsets[probe] + probe <= unit)) - 1);
    high = std::min(high, low + step);
  }
  return low;
}

/// Calls `body(ListPiece)` in all lanes, for each vertex of this warp's tile that is in `level`.
template <class Body>
__device__ void for_each_piece(const Tiling& tiling, const LaneMask* level, Body body) {
  const Offset warp = Offset{blockIdx.x} * block_warps() + warp_in_block();
  const auto group = static_cast<unsigned>(warp / tiling.tiles);
  if (group >= tiling.groups) return;
  const Offset begin = warp % tiling.tiles * tiling.tile_units;
  const Offset end = begin + tiling.tile_units;
  const Offset first_cell = Offset{group} * tiling.vertices;
  const Offset* const offsets = tiling.lists.offsets;
  for (Offset base = vertex_at_unit(tiling, begin);; base += warp_size) {
    const Offset v = base + lane();
    const Offset first_arc = v < tiling.vertices ? offsets[v] : end;
    const bool inside = first_arc + v < end;
    const LaneMask mask = inside ? level[first_cell + v] : 0;
    const bool is_first = first_arc + v >= begin;
    const Offset from = is_first ? first_arc : begin - v - 1;
    const Offset to = mask != 0 ? std::min(offsets[v + 1], end - v - 1) : 0;
    const unsigned firsts = ballot(is_first);
    for (unsigned todo = ballot(mask != 0); todo != 0; todo &= todo - 1) {
      const unsigned owner = __ffs(static_cast<int>(todo)) - 1;
      body(ListPiece{first_cell, group, static_cast<Vertex>(base + owner), shuffle(mask, owner),
                     shuffle(from, owner), shuffle(to, owner), (firsts >> owner & 1) != 0});
    }
    if (ballot(inside) != all_lanes) return;
  }
}

/// Each lane's sum of `values` over the piece's neighbours that its source has in `level`. All
/// lanes call `each(arc, value)` for the arcs at which any has one.
template <class Each>
__device__ double sum_in_lanes(const Adjacency& lists, const ListPiece& piece,
                               const LaneMask* level, const double* values, Each each) {
  // A load from memory takes so long that several must be under way at once.
  constexpr unsigned at_once = 4;
  double sum = 0;
  for (Offset base = piece.begin; base < piece.end; base += warp_size) {
    const bool has_arc = base + lane() < piece.end;
    const Vertex neighbour = has_arc ? lists.neighbours[base + lane()] : 0;
    const LaneMask common = has_arc ? level[piece.first_cell + neighbour] & piece.mask : 0;
    for (unsigned todo = ballot(common != 0); todo != 0;) {
      double terms[at_once];
      int owners[at_once];
#pragma unroll
      for (unsigned i = 0; i < at_once; ++i) {
        owners[i] = __ffs(static_cast<int>(todo)) - 1;
        const LaneMask lanes = shuffle(common, owners[i] & (warp_size - 1));
        const Vertex w = shuffle(neighbour, owners[i] & (warp_size - 1));
        terms[i] = todo != 0 && (lanes >> lane() & 1) != 0 ? values[piece.place_of(w)] : 0;
        todo &= todo - 1;
      }
#pragma unroll
      for (unsigned i = 0; i < at_once; ++i) {
        sum += terms[i];
        if (owners[i] >= 0) each(base + owners[i], terms[i]);
      }
    }
  }
  return sum;
}

/// One level of a batch, and the next.
struct LaneLevel {
  const SearchStart* starts;
  Depth depth;
  const LaneMask* members;
  const LaneMask* successors;
};

/// Adds what the lanes hold to one place.
__device__ inline void add_lanes(double* place, double value) {
  const double total = group_reduce(value, combine::Sum{});
  if (lane() == 0 && total != 0) atomicAdd(place, total);
}

/// A vertex's share is its demand over its count, plus its successors' shares. So the pieces of a
/// list can each add their part.
template <class Demand>
__global__ void __launch_bounds__(lane_block_threads)
    lane_flow_kernel(Tiling tiling, LaneLevel level, const double* paths, double* shares,
                     FlowRule<Demand> rule, double* flows) {
  for_each_piece(tiling, level.members, [&](const ListPiece& piece) {
    const Offset place = piece.place_of(piece.vertex);
    const double count = piece.has_lane() ? paths[place] : 0;
    const auto add_to_arc = [&](Offset arc, double share) {
      if (rule.at == FlowsAt::arcs) add_lanes(flows + arc, count * share);
    };
    const double sum =
        level.successors == nullptr
            ? 0
            : sum_in_lanes(tiling.lists, piece, level.successors, shares, add_to_arc);
    double counted = 0;
    if (piece.has_lane()) {
      const Route route =
          level.starts[piece.group * warp_size + lane()].route_to(piece.vertex, level.depth);
      const double ending = piece.is_first ? rule.demand_of(route) : 0;
      atomicAdd(shares + place, sum + ending / count);
      counted = rule.counted(route, count * sum, ending);
    }
    if (rule.at != FlowsAt::arcs) add_lanes(flows + piece.vertex, counted);
  });
}

template <class T, class Value>
__global__ void lane_sum_kernel(Vertex vertices, unsigned groups, LaneLevel level, Value value,
                                T* sums) {
  const Offset v = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  if (v >= vertices) return;
  T sum{};
  bool is_reached = false;
  for (Offset group = 0; group < groups; ++group) {
    for (LaneMask mask = level.members[group * vertices + v]; mask != 0; mask &= mask - 1) {
      const SearchStart start = level.starts[group * warp_size + __ffs(static_cast<int>(mask)) - 1];
      sum = sum + value(start.route_to(static_cast<Vertex>(v), level.depth));
      is_reached = true;
    }
  }
  if (is_reached) add_to(sums, v, sum);
}

}  // namespace yoke::graph::detail::gpu
