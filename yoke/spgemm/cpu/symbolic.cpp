#include <yoke/spgemm/cpu/symbolic.hpp>

namespace yoke::spgemm::detail::cpu {
namespace {

/// Bitmaps are used only if they are small compared with the free memory and with the operands, so
/// that a wide but nearly empty matrix stays cheap.
bool suits_bitmaps(const Device& host, const OperandPatterns& operands) {
  constexpr std::size_t always_cheap = 256 << 10;
  const std::size_t bytes = Bitmap::bytes(operands.b.cols);
  return operands.masking != Masking::plain &&
         bytes * host.threads() <= host.memory().available() / 8 &&
         bytes <= always_cheap + operands.a.entries + operands.b.entries;
}

/// Marks are used only while they stay in a core's cache, and are small beside the operands.
bool suits_slots(const Device& host, const OperandPatterns& operands) {
  constexpr Index widest = 1 << 20;
  const Index cols = operands.b.cols;
  return operands.masking == Masking::none && cols <= widest && cols <= operands.a.entries &&
         cols * sizeof(Index) * host.threads() <= host.memory().available() / 16;
}

}  // namespace

CpuSymbolicPhase::CpuSymbolicPhase(const Device& host, const OperandPatterns& operands)
    : host_(host),
      operands_(operands),
      with_bitmaps_(suits_bitmaps(host, operands)),
      tiles_(with_bitmaps_ ? tile_if_worthwhile(host, operands) : std::nullopt),
      with_slots_(!tiles_ && suits_slots(host, operands)),
      finders_(host.threads()) {}

ColumnFinder& CpuSymbolicPhase::finder() {
  std::optional<ColumnFinder>& own = finders_[yoke::detail::worker()];
  if (!own) own.emplace(host_, operands_, tiles_ ? &*tiles_ : nullptr, with_bitmaps_, with_slots_);
  return *own;
}

void CpuSymbolicPhase::count_products(RowRange rows) {
  work_ = {};
  work_ = Buffer<Offset>(host_, std::size_t{rows.size()} + 1);
  first_counted_ = rows.begin;
  for_each_chunk(host_, rows, operands_.a.offsets + rows.begin, [&](RowRange chunk) {
    for (Index row = chunk.begin; row < chunk.end; ++row) {
      Offset products = 0;
      for (const Index inner : columns_of(operands_.a, row)) products += operands_.b.length(inner);
      work_.data()[row - rows.begin] = products;
    }
  });
  work_.set(rows.size(), 0);
  host_.backend().exclusive_sum(work_.data(), work_.size());
}

RowCounts CpuSymbolicPhase::count(RowRange rows) {
  count_products(rows);
  Buffer<Offset> offsets(host_, work_.size());
  for_each_chunk(host_, rows, work(rows), [&](RowRange chunk) {
    ColumnFinder& own = finder();
    for (Index row = chunk.begin; row < chunk.end; ++row) {
      const Offset* const before = work({row, row});
      offsets.data()[row - rows.begin] = own.count(row, before[1] - before[0]);
    }
  });
  offsets.set(rows.size(), 0);
  host_.backend().exclusive_sum(offsets.data(), offsets.size());
  const Offset entries = offsets.get(rows.size());
  return {std::move(offsets), entries, work_.get(rows.size())};
}

}  // namespace yoke::spgemm::detail::cpu
