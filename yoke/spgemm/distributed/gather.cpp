#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include <yoke/spgemm/distributed/exchange.hpp>
#include <yoke/spgemm/distributed/gather.hpp>
#include <yoke/spgemm/driver/batches.hpp>

namespace yoke::spgemm::detail {
namespace {

constexpr std::size_t largest_batch = std::size_t{64} << 20;

}  // namespace

template <class Value>
void RowGatherer<Value>::gather(std::span<const Csr<Value>> pieces) {
  // Half of what is free is left to the sink.
  const std::size_t free = link_.device().host().memory().available();
  const std::size_t room = std::min(std::ranges::min(link_.all_gather(free)) / 2, largest_batch);
  for (int sender = 0; sender < link_.size(); ++sender) {
    if (sender == link_.rank()) {
      for (const Csr<Value>& piece : pieces) send_piece(piece, room);
    }
    while (transfer_batch(sender, {})) {
    }
  }
}

template <class Value>
void RowGatherer<Value>::send_piece(const Csr<Value>& piece, std::size_t room) {
  const Device host = link_.device().host();
  Buffer<Offset> downloaded;
  if (piece.offsets.device().is_cuda()) downloaded = piece.offsets.copy_to(host);
  const Buffer<Offset>& on_host = downloaded.empty() ? piece.offsets : downloaded;
  const Offset* const offsets = on_host.data();
  for (Index first = 0; first < piece.rows;) {
    const auto lasts = std::views::iota(first + 1, piece.rows);
    const auto too_many = std::ranges::partition_point(lasts, [&](Index last) {
      const Offset entries = offsets[last + 1] - offsets[first];
      return entries * entry_bytes<Value> + (last - first) * sizeof(Offset) <= room;
    });
    const RowRange rows{first, first + 1 + static_cast<Index>(too_many - lasts.begin())};
    transfer_batch(link_.rank(), copy_rows(piece, on_host, rows, host));
    first = rows.end;
  }
}

template <class Value>
bool RowGatherer<Value>::transfer_batch(int sender, Csr<Value> batch) {
  struct BatchSize {
    Offset rows;
    Offset entries;
  };
  const BatchSize size = link_.all_gather(BatchSize{batch.rows, batch.entries()})[sender];
  if (size.rows == 0) return false;
  const Device host = link_.device().host();
  const bool is_first = link_.rank() == 0;
  if (sender != 0) {
    Exchange exchange;
    if (is_first) {
      batch = {static_cast<Index>(size.rows), cols_, Buffer<Offset>(host, size.rows + 1),
               Buffer<Index>(host, size.entries), Buffer<Value>(host, size.entries)};
      exchange.receive(sender, batch.offsets.data(), batch.offsets.size());
      exchange.receive(sender, batch, {0, size.entries}, true);
    } else if (link_.rank() == sender) {
      exchange.send(0, batch.offsets.data(), batch.offsets.size());
      exchange.send(0, batch, {0, size.entries}, true);
    }
    exchange.run(host, link_);
  }
  batch.integers = integers_;
  if (is_first) sink_(next_row_, batch);
  next_row_ += static_cast<Index>(size.rows);
  return true;
}

template <class Value>
void RowGatherer<Value>::finish() {
  if (link_.rank() != 0 || next_row_ > 0) return;
  sink_(0, {0, cols_, Buffer<Offset>(link_.device().host(), 1, 0), {}, {}, integers_});
}

template class RowGatherer<double>;
template class RowGatherer<float>;

}  // namespace yoke::spgemm::detail
