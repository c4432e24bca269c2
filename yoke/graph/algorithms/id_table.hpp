#pragma once

#include <algorithm>

#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/vertex_array.hpp>

namespace yoke::graph::detail {

/// A view of a hash set with linear probing, to which many threads may add at once. It lets a part
/// index the few ids that it meets without an array as long as the graph.
struct IdTable {
  Vertex* ids;  ///< no_vertex in an empty slot, of which there is always one.
  Vertex slots;

  explicit IdTable(Buffer<Vertex>& storage)
      : ids(storage.data()), slots(static_cast<Vertex>(storage.size())) {}

  /// Empty storage for up to so many ids.
  static Buffer<Vertex> storage_for(const Device& device, Offset count) {
    return {device, std::min<Offset>(count + count / 2 + 1, no_vertex), Vertex{no_vertex}};
  }

  /// The slot of an id, which is added if it is new.
  [[nodiscard]] YOKE_FN Vertex insert(Vertex id) const {
    for (Vertex slot = first_slot(id);; slot = next_slot(slot)) {
      Vertex found = atomic::peek(ids + slot);
      if (found == no_vertex) found = atomic::compare_and_swap(ids + slot, found, id);
      if (found == no_vertex || found == id) return slot;
    }
  }

  /// The slot of an id, or else an empty one.
  [[nodiscard]] YOKE_FN Vertex find(Vertex id) const {
    Vertex slot = first_slot(id);
    while (ids[slot] != id && ids[slot] != no_vertex) slot = next_slot(slot);
    return slot;
  }

 private:
  [[nodiscard]] YOKE_FN Vertex first_slot(Vertex id) const {
    return static_cast<Vertex>(Offset{scramble(id)} * slots >> 32);
  }
  [[nodiscard]] YOKE_FN Vertex next_slot(Vertex slot) const {
    return slot + 1 < slots ? slot + 1 : 0;
  }
};

}  // namespace yoke::graph::detail
