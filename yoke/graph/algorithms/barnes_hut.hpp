#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include <yoke/core/portable.hpp>
#include <yoke/graph/types.hpp>

/// Repulsion among bodies in a plane, in which a distant cell of them acts as one body (Barnes and
/// Hut, "A hierarchical O(N log N) force-calculation algorithm", Nature 1986).
///
/// The bodies are sorted along a Z-order curve, so that every cell is a run of them. Each cell then
/// finds its own run, independently of the others (Karras, "Maximizing parallelism in the
/// construction of BVHs, octrees, and k-d trees", HPG 2012), and its centre of mass is a difference
/// of prefix sums. Those are sums of integers, so no rounding depends on the processor.
namespace yoke::graph::detail {

/// A body's coordinates are whole numbers of this many bits, which a float holds exactly.
inline constexpr int grid_bits = 24;
/// The highest of them that make its key. Bodies with the same key are split by their rank.
inline constexpr int key_bits = 20;

/// The bits of `half` in the even places of a word.
YOKE_FN inline std::uint64_t spread_bits(std::uint64_t half) {
  half = (half | half << 16) & 0x0000FFFF0000FFFF;
  half = (half | half << 8) & 0x00FF00FF00FF00FF;
  half = (half | half << 4) & 0x0F0F0F0F0F0F0F0F;
  half = (half | half << 2) & 0x3333333333333333;
  return (half | half << 1) & 0x5555555555555555;
}

YOKE_FN inline std::uint64_t z_order(std::uint64_t x, std::uint64_t y) {
  return spread_bits(x >> (grid_bits - key_bits)) << 1 | spread_bits(y >> (grid_bits - key_bits));
}

struct Repulsion {
  float x = 0;
  float y = 0;
};

/// A run of bodies, or one body.
struct alignas(16) Cell {
  float x;
  float y;
  float mass;
  float reach;  ///< The square of the distance within which it must be opened.
  Vertex first;
  Vertex last;
  Vertex child;  ///< The first of its two.
  Vertex next;   ///< The cell that starts after `last`, or no_vertex.
};

/// A view of the arrays. Cell 2i is body i, and cell 2i + 1 is the run that starts or ends there.
struct BarnesHutTree {
  Vertex bodies;
  const std::uint64_t* keys;
  /// Prefix sums over the bodies of mass, then of mass times x, and then of mass times y.
  const Offset* moments;
  Cell* cells;
  float theta;

  YOKE_FN void build(Vertex i) const {
    cells[2 * i] = cell_of(i, i);
    if (i + 1 == bodies) return;
    // The run extends towards the neighbour that is more alike, for as long as it stays so.
    const std::int64_t way =
        likeness(i, std::int64_t{i} + 1) > likeness(i, std::int64_t{i} - 1) ? 1 : -1;
    const Vertex end = farthest(i, way, likeness(i, i - way));
    const Vertex first = std::min(i, end);
    const Vertex last = std::max(i, end);
    const int shared = likeness(first, last);
    const Vertex split = farthest(first, 1, shared);

    Cell cell = cell_of(first, last);
    const int halvings = std::min(shared - (64 - 2 * key_bits), 2 * key_bits) / 2;
    const auto width = static_cast<float>(1 << (grid_bits - halvings));
    cell.reach = theta > 0 ? width * width / (theta * theta) : 0x1p100F;
    cell.child = 2 * split + (split == first ? 0 : 1);
    cells[2 * i + 1] = cell;
  }

  /// The sum over the other bodies of their mass over their distance, directed away from them.
  [[nodiscard]] YOKE_FN Repulsion repulsion(Vertex i) const {
    const Cell self = cells[2 * i];
    Repulsion total;
    for (Vertex at = bodies > 1 ? 1 : no_vertex; at != no_vertex;) {
      const Cell cell = cells[at];
      const float dx = self.x - cell.x;
      const float dy = self.y - cell.y;
      const float square = dx * dx + dy * dy;
      if (at % 2 == 1 && (square < cell.reach || i - cell.first <= cell.last - cell.first)) {
        at = cell.child;
        continue;
      }
      // Whatever is nearer than one step of the grid is at the body's own place.
      const float push = cell.mass / std::max(square, 1.0F);
      total.x += dx * push;
      total.y += dy * push;
      at = cell.next;
    }
    return total;
  }

#ifndef __CUDACC__
  static constexpr Vertex lanes = 8;

  /// The same sums, to the last bit, for the bodies from `first` on. They walk the tree together,
  /// as a warp does, so that a CPU uses its vectors and mispredicts one branch for all of them.
  [[nodiscard]] std::array<Repulsion, lanes> repulsions(Vertex first) const {
    using Floats = float __attribute__((vector_size(16)));
    using Numbers = Vertex __attribute__((vector_size(16)));
    constexpr Vertex width = 4;
    struct Group {
      Floats x, y, total_x, total_y;
      Numbers body, at;
    };
    const Vertex root = bodies > 1 ? 1 : no_vertex;
    const auto group_from = [&, this](Vertex start) {
      const Numbers wanted = Numbers{0, 1, 2, 3} + start;
      const Numbers body = wanted < bodies ? wanted : bodies - 1;
      const auto own = [&, this](int lane) { return cells[2 * body[lane]]; };
      return Group{.x = {own(0).x, own(1).x, own(2).x, own(3).x},
                   .y = {own(0).y, own(1).y, own(2).y, own(3).y},
                   .body = body,
                   .at = Numbers{} + root};
    };
    Group groups[] = {group_from(first), group_from(first + width)};
    for (Vertex at = root; at != no_vertex;) {
      const Cell cell = cells[at];
      const int has_children = at % 2 == 1 ? -1 : 0;
      decltype(Floats{} < 0) any_opens{};
      for (auto& group : groups) {
        const Floats dx = group.x - cell.x;
        const Floats dy = group.y - cell.y;
        const Floats square = dx * dx + dy * dy;
        const auto is_near =
            (square < cell.reach) | (group.body - cell.first <= cell.last - cell.first);
        const auto opens = (group.at == at) & is_near & has_children;
        const auto takes = (group.at == at) & ~opens;
        const Floats push = takes ? cell.mass / (square < 1 ? 1.0F : square) : 0.0F;
        group.total_x += dx * push;
        group.total_y += dy * push;
        group.at = opens ? cell.child : takes ? cell.next : group.at;
        any_opens |= opens;
      }
      const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(any_opens);
      at = (halves[0] | halves[1]) != 0 ? cell.child : cell.next;
    }
    std::array<Repulsion, lanes> totals;
    for (Vertex lane = 0; lane < lanes; ++lane)
      totals[lane] = {groups[lane / width].total_x[lane % width],
                      groups[lane / width].total_y[lane % width]};
    return totals;
  }
#endif

 private:
  YOKE_FN static int leading_zeros(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __clzll(static_cast<long long>(bits));
#else
    return __builtin_clzll(bits);
#endif
  }

  /// How many leading bits two bodies share, of their keys and then their ranks; -1 past the ends.
  [[nodiscard]] YOKE_FN int likeness(Vertex i, std::int64_t j) const {
    if (j < 0 || j >= bodies) return -1;
    const std::uint64_t difference = keys[i] ^ keys[j];
    return difference != 0 ? leading_zeros(difference)
                           : 64 + leading_zeros(i ^ static_cast<std::uint64_t>(j));
  }

  /// The last body in one direction that shares more than `bits` with body i.
  [[nodiscard]] YOKE_FN Vertex farthest(Vertex i, std::int64_t way, int bits) const {
    std::int64_t stride = 1;
    while (likeness(i, i + stride * way) > bits) stride *= 2;
    std::int64_t length = stride / 2;
    for (stride /= 4; stride > 0; stride /= 2) {
      if (likeness(i, i + (length + stride) * way) > bits) length += stride;
    }
    return static_cast<Vertex>(i + length * way);
  }

  [[nodiscard]] YOKE_FN Cell cell_of(Vertex first, Vertex last) const {
    const auto sum = [&, this](Offset moment) {
      const Offset* const sums = moments + moment * bodies;
      return static_cast<double>(static_cast<std::int64_t>(sums[Offset{last} + 1] - sums[first]));
    };
    const Vertex after = last + 1;
    const bool starts_run =
        after < bodies && likeness(after, std::int64_t{after} + 1) > likeness(after, last);
    return {static_cast<float>(sum(1) / sum(0)),
            static_cast<float>(sum(2) / sum(0)),
            static_cast<float>(sum(0)),
            0,
            first,
            last,
            no_vertex,
            after == bodies ? no_vertex : 2 * after + (starts_run ? 1 : 0)};
  }
};

}  // namespace yoke::graph::detail
