#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/core/portable.hpp>
#include <yoke/graph/edges.hpp>

/// The state of frontiers and their kin. It is plain data, so that a device loop can carry it.
namespace yoke::graph::detail {

using Word = std::uint32_t;
inline constexpr Vertex word_bits = 32;

YOKE_FN inline Word bit_of(Vertex v) { return Word{1} << (v % word_bits); }
YOKE_FN inline bool has_bit(const Word* bits, Vertex v) {
  return (bits[v / word_bits] & bit_of(v)) != 0;
}

/// The bits of a word that stand for vertices below `count`.
YOKE_FN inline Word bits_below(Offset word, Vertex count) {
  const Offset first = word * word_bits;
  if (first + word_bits <= count) return ~Word{0};
  return first < count ? bit_of(count) - 1 : 0;
}

template <class Body>
YOKE_FN void for_each_bit(Offset word, Word bits, Body body) {
  for (; bits != 0; bits &= bits - 1) {
#ifdef __CUDA_ARCH__
    const int bit = __ffs(static_cast<int>(bits)) - 1;
#else
    const int bit = __builtin_ctz(bits);
#endif
    body(static_cast<Vertex>(word * word_bits + bit));
  }
}

/// A number of vertices, and the sum of their degrees.
struct Counts {
  Offset vertices;
  Offset edges;

  YOKE_FN Counts operator+(const Counts& other) const {
    return {vertices + other.vertices, edges + other.edges};
  }
};

/// Vertices to work on, in a row.
struct Members {
  const Vertex* list;    ///< Null for 0, 1, 2 and so on.
  const Offset* starts;  ///< The sum of the degrees before each; null if that is not known.
  Counts counts;

  YOKE_FN Vertex operator[](Offset i) const {
    return list != nullptr ? list[i] : static_cast<Vertex>(i);
  }
};

/// A frontier as a step reads it, or as a step writes it.
struct FrontierBuffers {
  Word* bits;
  Vertex* list;
  Offset* starts;
};

/// The far pile of a frontier with priorities, and what steers its threshold.
struct Piles {
  Word* far;             ///< In parts, it also has the ghosts that an advance accepted.
  double threshold;      ///< The highest priority that is near.
  double width;          ///< How far the threshold moves at a time; 0 before the first step.
  Offset edges;          ///< Visited since it last moved,
  Offset steps;          ///< in this many steps.
  std::uint32_t misses;  ///< How many refills in a row found the next range of keys empty.
  bool in_use;           ///< False only if the far pile is surely empty.
};

/// The bitmap is the frontier. The list is a cache of it, made only when a step needs one, so a
/// list that runs out of room loses nothing.
struct FrontierState {
  FrontierBuffers current;
  FrontierBuffers next;
  std::uint8_t* marks;  ///< A byte a vertex for idempotent steps; all zero between steps.
  Offset capacity;      ///< Of each list.
  Offset wanted;        ///< The capacity that a step is waiting for.
  Counts counts;
  const Offset* measured;  ///< The offsets that gave the degrees; null if none has.
  bool listed;             ///< Whether the list is up to date. If so, `next.bits` is all zero.
  bool is_fresh;           ///< In parts, whether it still has the members that it was given.
  Counts seen;             ///< All frontiers that have been advanced since this one was filled.
  Piles piles;
};

struct EdgeFrontierState {
  Edge* current;
  Edge* next;
  Offset size;
  Offset capacity;
  Offset wanted;
};

struct Level {
  Offset begin;
  Counts counts;
  const Offset* measured;
};

struct LevelsState {
  Vertex* list;
  Offset* starts;
  Offset capacity;
  Offset wanted;
  Level top;
  Level* below;  ///< below[d] was on top when the depth was d.
  Offset depth;
  Offset depth_capacity;
};

/// The host's side of a set: its memory, and its state between loops.
template <class State>
class SetOwner {
 public:
  SetOwner() = default;
  SetOwner(const SetOwner&) = delete;
  SetOwner& operator=(const SetOwner&) = delete;
  virtual ~SetOwner() = default;

  /// Makes the room that the state asks for, if it asks for any.
  virtual void grow() = 0;

  State state{};
};

/// How a step names a set.
template <class State>
struct SetRef {
  SetOwner<State>* owner;
  std::uint32_t slot = 0;  ///< Where a device loop keeps its copy of the state.
};

using FrontierRef = SetRef<FrontierState>;
using EdgeFrontierRef = SetRef<EdgeFrontierState>;
using LevelsRef = SetRef<LevelsState>;

/// Every vertex that the part owns, and perhaps its ghosts.
struct AllRef {
  bool with_ghosts = false;
};

/// The numbers below a count, which need not be vertices.
struct IndexRange {
  Counts counts;

  YOKE_FN Offset operator[](Offset i) const { return i; }
};

}  // namespace yoke::graph::detail
