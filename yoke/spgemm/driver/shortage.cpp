#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/explained_shortage.hpp>
#include <yoke/spgemm/driver/shortage.hpp>

namespace yoke::spgemm::detail {
namespace {

/// Calls `visit(row, column)` for each entry of an operand as it enters the product. It takes
/// nothing from the budget, which has run out.
template <class Visit>
void for_each_entry(const Device& device, const GivenOperand& operand, Visit visit) {
  constexpr Offset at_once = 1 << 16;
  const CsrPattern& pattern = operand.pattern;
  std::vector<Offset> offsets(at_once + 1);
  std::vector<Index> columns(at_once);
  for (Offset first = 0; first < pattern.rows; first += at_once) {
    const Offset rows = std::min(at_once, pattern.rows - first);
    device.backend().copy(offsets.data(), pattern.offsets + first, (rows + 1) * sizeof(Offset));
    Offset row = 0;
    for (Offset start = offsets[0]; start < offsets[rows]; start += at_once) {
      const Offset count = std::min(at_once, offsets[rows] - start);
      device.backend().copy(columns.data(), pattern.columns + start, count * sizeof(Index));
      for (Offset i = 0; i < count; ++i) {
        while (offsets[row + 1] <= start + i) ++row;
        operand.is_transposed ? visit(columns[i], first + row) : visit(first + row, columns[i]);
      }
    }
  }
}

/// A bound on the entries of any one row of the product. Rows beyond the size of the tables share
/// counters, which can only raise it.
Offset longest_row(const Device& device, const GivenOperand& a, const GivenOperand& b) {
  constexpr Offset counters = 1 << 20;
  std::vector<Offset> lengths(counters);
  std::vector<Offset> products(counters);
  for_each_entry(device, b, [&](Offset row, Offset) { ++lengths[row % counters]; });
  for_each_entry(device, a, [&](Offset row, Offset inner) {
    products[row % counters] += lengths[inner % counters];
  });
  return std::min<Offset>(std::ranges::max(products),
                          b.is_transposed ? b.pattern.rows : b.pattern.cols);
}

/// What an operand takes to be transposed, or given ones, with a copy for the check of integers.
std::size_t operand_bytes(const Device& device, const GivenOperand& operand,
                          std::size_t value_bytes) {
  const CsrPattern& pattern = operand.pattern;
  if (!operand.is_transposed) return pattern.entries * value_bytes;
  // A GPU sorts between two sets of arrays.
  const std::size_t sorting = (sizeof(Index) + sizeof(Offset)) * (device.is_cuda() ? 2 : 1);
  return (std::size_t{pattern.cols} + 1) * sizeof(Offset) +
         pattern.entries * (sorting + sizeof(Index) + value_bytes);
}

}  // namespace

void explain_shortage(const OutOfMemory& error, const Device& device, GivenOperand a,
                      GivenOperand b, std::size_t value_bytes) {
  // An entry of the longest row is held before and after its pruning. Each CPU thread keeps a list
  // and a table that have grown with the rows it made.
  const std::size_t per_entry = 4 * (sizeof(Index) + value_bytes) +
                                (device.is_cuda() ? 0 : std::size_t{64} * device.threads());
  const std::size_t enough = operand_bytes(device, a, value_bytes) +
                             operand_bytes(device, b, value_bytes) +
                             longest_row(device, a, b) * per_entry + 4 * SymbolicPhase::fixed_bytes;
  if (enough <= error.needed()) throw error;
  throw yoke::detail::ExplainedShortage(
      fmt::format("{}; the whole run takes no more than --memory {}K", error.what(),
                  enough / 1024 + 1),
      error.needed());
}

}  // namespace yoke::spgemm::detail
