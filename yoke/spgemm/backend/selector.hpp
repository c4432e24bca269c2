#pragma once

#include <memory>

#include <yoke/spgemm/backend/prune.hpp>
#include <yoke/spgemm/backend/row_loop.hpp>

/// Pruning that is fused into the product. A row is summed in an accumulator, and only the entries
/// that stay are taken from there, so it needs no symbolic phase and is never sorted or stored
/// whole. Its terms are added in the order of A's columns, on every processor.
namespace yoke::spgemm::detail {

struct CountProducts {
  CsrPattern a;
  CsrPattern b;
  Offset* counts;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    Offset count = 0;
    for (Offset e = a.offsets[row] + lanes.rank(); e < a.offsets[row + 1]; e += Lanes::size) {
      count += b.length(a.columns[e]);
    }
    count = lanes.sum(count);
    if (lanes.rank() == 0) counts[row] = count;
  }
};

/// For each row of A B, and for its end, the number of scalar products in the rows before it.
inline Buffer<Offset> products_before(const Device& device, CsrPattern a, CsrPattern b) {
  return offsets_by(device, a.rows, [&](Offset* counts) { return CountProducts{a, b, counts}; });
}

template <class Value>
struct SelectionProblem {
  Device device;
  OperandPatterns operands;  ///< Their mask, if any, is a complement.
  OperandValues<Value> values;
  SemiringKernels<Value> kernels;
  Pruning<Value> rule;
  const Offset* work;  ///< As products_before gives it.
  Offset products;
};

template <class Value>
class Selector {
 public:
  Selector() = default;
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;
  virtual ~Selector() = default;

  /// Computes the pruned rows from `first` on, as many as fit in about `room` bytes. Throws
  /// OutOfMemory if it cannot finish one. The result's `cols` is not set.
  virtual Csr<Value> rows_from(Index first, std::size_t room) = 0;
};

// These return null where the two phases and a separate pruning would be faster or smaller.

template <class Value>
std::unique_ptr<Selector<Value>> selector_on_cpu(const SelectionProblem<Value>& problem);
template <class Value>
std::unique_ptr<Selector<Value>> selector_on_cuda(const SelectionProblem<Value>& problem);

}  // namespace yoke::spgemm::detail
