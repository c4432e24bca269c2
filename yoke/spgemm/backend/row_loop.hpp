#pragma once

#include <algorithm>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/backend/interface.hpp>

/// Loops over the rows of a matrix whose bodies are written once, for the CPU and for GPUs.
///
/// A body is a struct with `operator()(Index row, Lanes lanes)`, which all the lanes that share a
/// row call together. On a GPU they are a warp, and cuda/row_loops.cu lists the bodies.
namespace yoke::spgemm::detail {

struct Votes {
  unsigned before;  ///< From the lanes of lower rank.
  unsigned all;
};

/// On the CPU, one thread has the whole row.
struct OneLane {
  static constexpr unsigned size = 1;

  YOKE_FN static unsigned rank() { return 0; }
  template <class T>
  YOKE_FN static T sum(T value) {
    return value;
  }
  template <class T>
  YOKE_FN static T max(T value) {
    return value;
  }
  YOKE_FN static Votes vote(bool yes) { return {0, yes ? 1U : 0U}; }
  /// Makes what the lanes have written visible to each other.
  YOKE_FN static void synchronize() {}
};

template <class Body>
void for_each_row_on_cuda(const Device& device, Index rows, const Body& body);

template <class Body>
void for_each_row(const Device& device, Index rows, const Body& body) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return for_each_row_on_cuda(device, rows, body);
#endif
  const yoke::detail::Blocks blocks{rows, std::max<std::size_t>(rows / 1024, 256)};
  yoke::detail::for_each_task(device, blocks.count(), [&](std::size_t block) {
    for (std::size_t row = blocks.begin(block), end = blocks.end(block); row < end; ++row) {
      body(static_cast<Index>(row), OneLane{});
    }
  });
}

/// The prefix sum of the numbers that `count(lengths)`, a body, writes for each row.
template <class Count>
Buffer<Offset> offsets_by(const Device& device, Index rows, Count count) {
  Buffer<Offset> offsets(device, std::size_t{rows} + 1, 0);
  for_each_row(device, rows, count(offsets.data()));
  device.backend().exclusive_sum(offsets.data(), offsets.size());
  return offsets;
}

}  // namespace yoke::spgemm::detail
