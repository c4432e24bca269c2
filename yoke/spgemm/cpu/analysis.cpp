#include <yoke/spgemm/cpu/analysis.hpp>

namespace yoke::spgemm::detail::cpu {
namespace {

/// A bitmap must be small beside the memory, and beside the operands: width alone may cost nothing.
bool suits_bitmaps(const Device& host, const Operands& operands) {
  constexpr std::size_t always_cheap = 256 << 10;
  const std::size_t bytes = Bitmap::bytes(operands.b.cols);
  return operands.masking != Masking::plain &&
         bytes * host.threads() <= host.memory().available() / 8 &&
         bytes <= always_cheap + operands.a.entries + operands.b.entries;
}

}  // namespace

HostAnalysis::HostAnalysis(const Device& host, const Operands& operands)
    : host_(host),
      operands_(operands),
      with_bitmaps_(suits_bitmaps(host, operands)),
      tiles_(with_bitmaps_ ? tile_if_worthwhile(host, operands) : std::nullopt),
      finders_(host.threads()) {}

ColumnFinder& HostAnalysis::finder() {
  std::optional<ColumnFinder>& own = finders_[yoke::detail::worker()];
  if (!own) own.emplace(host_, operands_, tiles_ ? &*tiles_ : nullptr, with_bitmaps_);
  return *own;
}

void HostAnalysis::count_products(RowRange rows) {
  work_ = {};
  work_ = Buffer<Offset>(host_, std::size_t{rows.size()} + 1);
  first_counted_ = rows.begin;
  for_each_share(host_, rows, operands_.a.offsets + rows.begin, [&](RowRange share) {
    for (Index row = share.begin; row < share.end; ++row) {
      Offset products = 0;
      for (const Index inner : columns_of(operands_.a, row)) products += operands_.b.length(inner);
      work_.data()[row - rows.begin] = products;
    }
  });
  work_.set(rows.size(), 0);
  host_.backend().exclusive_sum(work_.data(), work_.size());
}

Counts HostAnalysis::count(RowRange rows) {
  count_products(rows);
  Buffer<Offset> offsets(host_, work_.size());
  for_each_share(host_, rows, work(rows), [&](RowRange share) {
    ColumnFinder& own = finder();
    for (Index row = share.begin; row < share.end; ++row) {
      offsets.data()[row - rows.begin] = own.count(row);
    }
  });
  offsets.set(rows.size(), 0);
  host_.backend().exclusive_sum(offsets.data(), offsets.size());
  const Offset entries = offsets.get(rows.size());
  return {std::move(offsets), entries, work_.get(rows.size())};
}

}  // namespace yoke::spgemm::detail::cpu
