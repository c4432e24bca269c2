#pragma once

#include <utility>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/portable.hpp>
#include <yoke/graph/types.hpp>

/// Results that have a run of rows for each vertex, and are made a batch at a time.
namespace yoke::graph::detail {

/// The last of `size` runs that starts at or before a place.
YOKE_FN inline Offset run_at(const Offset* starts, Offset size, Offset place) {
  Offset low = 0;
  for (; size > 1; size -= size / 2) low += starts[low + size / 2] <= place ? size / 2 : 0;
  return low;
}

/// One column of all the batches, which give it up.
template <class Batch, class T>
Buffer<T> join_column(const Device& device, std::vector<Batch>& batches,
                      Buffer<T> Batch::* column) {
  if (batches.size() == 1) return std::move(batches.front().*column);
  Offset size = 0;
  for (const Batch& batch : batches) size += (batch.*column).size();
  Buffer<T> whole(device, size);
  T* next = whole.data();
  for (Batch& batch : batches) {
    const Buffer<T> piece = std::move(batch.*column);
    device.backend().copy(next, piece.data(), piece.size() * sizeof(T));
    next += piece.size();
  }
  return whole;
}

/// Keeps the `capacity` vertices with the highest scores, and of equal ones the smallest, in two
/// arrays. They are a heap with the worst on top.
class TopVertices {
 public:
  YOKE_FN TopVertices(Vertex* vertices, double* scores, Offset capacity)
      : vertices_(vertices), scores_(scores), capacity_(capacity) {}

  YOKE_FN void offer(Vertex vertex, double score) {
    if (size_ == capacity_) {
      if (is_worse(0, vertex, score)) sink(vertex, score);
      return;
    }
    Offset hole = size_++;
    for (; hole > 0 && !is_worse((hole - 1) / 2, vertex, score); hole = (hole - 1) / 2)
      put(hole, vertices_[(hole - 1) / 2], scores_[(hole - 1) / 2]);
    put(hole, vertex, score);
  }

  /// Puts the best first. Nothing may be offered after this.
  YOKE_FN void sort() {
    while (size_ > 1) {
      const Vertex vertex = vertices_[--size_];
      const double score = scores_[size_];
      put(size_, vertices_[0], scores_[0]);
      sink(vertex, score);
    }
  }

 private:
  [[nodiscard]] YOKE_FN bool is_worse(Offset place, Vertex vertex, double score) const {
    return scores_[place] < score || (scores_[place] == score && vertices_[place] > vertex);
  }

  YOKE_FN void put(Offset place, Vertex vertex, double score) {
    vertices_[place] = vertex;
    scores_[place] = score;
  }

  /// Replaces the top.
  YOKE_FN void sink(Vertex vertex, double score) {
    Offset hole = 0;
    for (Offset child = 1; child < size_; child = 2 * hole + 1) {
      if (child + 1 < size_ && is_worse(child + 1, vertices_[child], scores_[child])) ++child;
      if (!is_worse(child, vertex, score)) break;
      put(hole, vertices_[child], scores_[child]);
      hole = child;
    }
    put(hole, vertex, score);
  }

  Vertex* vertices_;
  double* scores_;
  Offset capacity_;
  Offset size_ = 0;
};

}  // namespace yoke::graph::detail
