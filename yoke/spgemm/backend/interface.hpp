#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <yoke/core/buffer.hpp>
#include <yoke/core/portable.hpp>
#include <yoke/core/types.hpp>
#include <yoke/spgemm/complex.hpp>

/// The interface between a product's driver and its CPU and GPU back ends. A product has a symbolic
/// phase, which counts the entries of each row of C, and a numeric phase, which writes their
/// columns and values. All pointers are to the device's memory.
///
/// Semiring::of describes what the back ends require of a semiring type.
namespace yoke::spgemm::detail {

/// Where a matrix has entries. Each row's columns ascend and do not repeat.
struct CsrPattern {
  const Offset* offsets = nullptr;
  const Index* columns = nullptr;
  Index rows = 0;
  Index cols = 0;
  Offset entries = 0;

  [[nodiscard]] YOKE_FN Index length(Index row) const {
    return static_cast<Index>(offsets[row + 1] - offsets[row]);
  }
};

enum class Masking : std::uint8_t { none, plain, complement };

/// What decides the pattern of C = A B. Any transposing has been done.
struct OperandPatterns {
  CsrPattern a;
  CsrPattern b;
  CsrPattern mask;
  Masking masking = Masking::none;
  bool is_complex = false;  ///< Whether a GPU must leave room for values of 16 bytes.
};

/// The operands' values. Neither is null, unless its matrix has no entries.
template <class Value>
struct OperandValues {
  const Value* a;
  const Value* b;
};

struct RowRange {
  Index begin;
  Index end;

  [[nodiscard]] YOKE_FN Index size() const { return end - begin; }
};

struct RowCounts {
  Buffer<Offset> offsets;  ///< One more than the rows that were counted, from 0.
  Offset entries = 0;
  Offset products = 0;  ///< Of all those rows, whatever the mask.
};

/// Room for some rows of C. Row `range.begin + i` starts at `offsets[i] - offsets[0]`.
template <class Value>
struct RowsOut {
  RowRange range;
  const Offset* offsets;
  Index* columns;
  Value* values;
};

/// The symbolic phase on one device, and the state that the numeric phase needs from it. The
/// operands must outlive it.
class SymbolicPhase {
 public:
  /// An upper bound on the memory that both phases hold for each counted row, offsets included.
  static constexpr std::size_t bytes_per_row = 24;
  /// An upper bound on their other memory, once this object exists. It leaves out the accumulators
  /// of CPU threads.
  static constexpr std::size_t fixed_bytes = 16 << 10;

  SymbolicPhase() = default;
  SymbolicPhase(const SymbolicPhase&) = delete;
  SymbolicPhase& operator=(const SymbolicPhase&) = delete;
  virtual ~SymbolicPhase() = default;

  /// Counts the entries of some rows. Until the next call, the numeric phase can run on any range
  /// within them.
  virtual RowCounts count(RowRange rows) = 0;
};

/// What a plan keeps so that it can compute new values on a known pattern: a scatter map, or term
/// lists.
class ReuseData {
 public:
  ReuseData() = default;
  ReuseData(const ReuseData&) = delete;
  ReuseData& operator=(const ReuseData&) = delete;
  virtual ~ReuseData() = default;
};

/// For each entry of C, the terms of its sum: the positions in A and in B of the two values of each
/// product, in the order of A's columns.
struct TermListView {
  Index entries;
  const Offset* starts;
  const Index* in_a;
  const Index* in_b;
};

/// For Markov clustering: if the entries of a row that reach `cutoff` add up to `mass`, the caller
/// has no use for its other entries, and a kernel may drop them. A mass of 0 says nothing.
struct SufficientMass {
  double cutoff = 0;
  double mass = 0;
};

namespace gpu {
template <class Value>
struct SelectionArguments;
}

/// One semiring's code for one kind of processor. With `deterministic`, a row's bits depend on
/// nothing but the operands and the kind of processor.
template <class Value>
struct SemiringKernels {
  /// Writes the rows' columns, ascending, and their values.
  void (*numeric)(SymbolicPhase&, OperandValues<Value>, RowsOut<Value>,
                  bool deterministic) = nullptr;
  /// Writes all the values of `c` through a scatter map. The operands have the patterns that the
  /// map was built for, though perhaps at other addresses. Their mask is ignored.
  void (*numeric_reuse)(const ReuseData&, const OperandPatterns&, OperandValues<Value>,
                        CsrPattern c, Value* values, bool deterministic) = nullptr;
  /// Writes the sum of each entry's terms, with the same bits on every run.
  void (*sum_terms)(const Device&, TermListView, OperandValues<Value>, Value* values) = nullptr;

  // The fused product of selector.hpp.

  /// On the CPU, adds a row's products to `cells`, which has one for each column. Unless `touched`
  /// is null, it lists the cells that were empty there, and returns their number.
  Index (*accumulate)(const OperandPatterns&, OperandValues<Value>, Index row, Value* cells,
                      Index* touched) = nullptr;
  Value empty_cell{};
  /// On a GPU, starts the kernel.
  void (*select)(const Device&, const gpu::SelectionArguments<Value>&) = nullptr;
};

/// The GPU code of the semiring at this position in BuiltInSemirings.
template <class Value>
SemiringKernels<Value> built_in_cuda_kernels(std::size_t position);
template <>
SemiringKernels<Complex> built_in_cuda_kernels<Complex>(std::size_t position);

std::unique_ptr<SymbolicPhase> symbolic_phase_on_cuda(const Device& device,
                                                      const OperandPatterns& operands);

/// Builds the scatter map of `c`, the operands' whole product, which says where each scalar product
/// is added. Returns null if the map would take more than half of the available memory; the caller
/// must then run both phases again for each update.
std::unique_ptr<ReuseData> build_scatter_map_on_cuda(const Device& device,
                                                     const OperandPatterns& operands, CsrPattern c);

}  // namespace yoke::spgemm::detail
