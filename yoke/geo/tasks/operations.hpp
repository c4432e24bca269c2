#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

#include <yoke/geo/tasks/processor.hpp>
#include <yoke/geo/tasks/rounding.hpp>

/// What each kind of task does, for any processor and any format of its tiles.
namespace yoke::geo::detail {

/// What the tasks of one graph share within this process.
struct Ledger {
  // Set while no task runs.
  table::Lookup lookup{};
  Rounding rounding;

  /// Once the result is lost or unwanted, the tasks that are left do nothing.
  std::atomic<bool> abandoned = false;
  std::mutex mutex;
  std::exception_ptr failure;  ///< The first that a task threw.

  std::atomic<std::uint64_t> cpu_tasks = 0;
  std::atomic<std::uint64_t> gpu_tasks = 0;
  std::atomic<std::uint64_t> reduced_products = 0;
};

struct Operand {
  Matrix matrix;
  Note* note = nullptr;
  Stiffness stiffness;
};

inline constexpr std::size_t most_operands = 5;
/// Enough to unpack all operands of a product.
inline constexpr std::size_t scratch_tiles = 3;

struct Task {
  Processor& processor;
  Ledger& ledger;
  /// The first is the one that is written.
  std::array<Operand, most_operands> operands;
  Way way;
  /// Room for `scratch_tiles`, if the task was submitted with it.
  double* scratch;
};

namespace operations {

/// (tile, row points, column points, the correlation's coefficients)
void generate(const Task& task);
/// (diagonal tile), which ends as `doubles`, with its determinant in its note.
void factorise(const Task& task);
/// (b, diagonal tile): b = b L⁻ᵀ
void solve(const Task& task);
/// (inverse, diagonal tile): inverse = L⁻ᵀ
void invert(const Task& task);
/// (b, inverse): as `solve`, either way. If b is of `floats`, it ends as `halves`.
void multiply(const Task& task);
/// (c, a, b): c -= a bᵀ, in the least precision that will do; or back, c -= a b.
void update(const Task& task);
/// (c, row points, column points, coefficients, a): see Processor::subtract_correlations.
void regenerate(const Task& task);
/// (sums, a, b): as `update`, and one more column of the sums gains the squares of a's rows.
void gather(const Task& task);

}  // namespace operations
}  // namespace yoke::geo::detail
