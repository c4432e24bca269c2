#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/convert.hpp>
#include <yoke/spgemm/distributed/exchange.hpp>
#include <yoke/spgemm/distributed/packing.hpp>
#include <yoke/spgemm/distributed/transpose.hpp>

namespace yoke::spgemm::detail {
namespace {

/// Sorting takes two copies of an entry's column and origin. Joining takes two of the entry.
constexpr std::size_t bytes_per_entry = 24;
/// A length, a place in a list, and offsets before and after the rows are joined.
constexpr std::size_t bytes_per_row = 32;
/// The rows of the transpose are weighed in about so many groups, and divided between groups.
constexpr Offset groups = 2048;

RowBlock<double> in_double(const RowBlock<float>& block, const Device& host) {
  const Csr<float>& rows = block.rows;
  Buffer<double> values(host, rows.values.size());
  yoke::detail::for_each_index(host, values.size(),
                               [&](std::size_t i) { values.data()[i] = rows.values.data()[i]; });
  return {block.starts,
          {rows.rows, rows.cols, rows.offsets.copy_to(host), rows.columns.copy_to(host),
           std::move(values)}};
}

template <class Value>
RowBlock<Value> transposed_on_hosts(const RowBlock<Value>& block, Communicator& link) {
  if constexpr (std::is_same_v<Value, double>) {
    return yoke::detail::transpose_shared(block, link);
  } else {
    auto [starts, rows] =
        yoke::detail::transpose_shared(in_double(block, link.device().host()), link);
    return {std::move(starts), to_single(std::move(rows))};
  }
}

bool all_have_room(Offset rows, Offset entries, Communicator& link) {
  const std::size_t bytes = rows * bytes_per_row + entries * bytes_per_entry;
  return !link.any(rows >= std::numeric_limits<Index>::max() ||
                   bytes > link.device().memory().available() / 2);
}

/// How the rows of a transpose are divided, so that parts get about as many rows and entries.
class Slabs {
 public:
  /// `offsets` are those of the transpose of this part's own rows.
  Slabs(const Buffer<Offset>& offsets, Communicator& link) {
    const Offset rows = offsets.size() - 1;
    for (Offset row = 0; row < rows; row += rows / groups + 1) firsts_.push_back(row);
    firsts_.push_back(rows);
    before_ = link.all_gather_v(values_at(link.device(), offsets.data(), firsts_));
    std::vector<Offset> weights = firsts_;
    for (std::size_t i = 0; i < before_.size(); ++i) weights[i % weights.size()] += before_[i];
    for (int part = 0; part < link.size(); ++part) {
      const Offset share = weights.back() * part / link.size();
      cuts_.push_back(std::ranges::lower_bound(weights, share) - weights.begin());
    }
    cuts_.push_back(firsts_.size() - 1);
  }

  /// The first row of a part's slab. That of one more part is the number of rows.
  [[nodiscard]] Index start(int part) const { return static_cast<Index>(firsts_[cuts_[part]]); }
  /// The entries that `sender` has in the slabs before a part's.
  [[nodiscard]] Offset entries_before(int part, int sender) const {
    return before_[sender * firsts_.size() + cuts_[part]];
  }
  [[nodiscard]] Offset entries(int part, int sender) const {
    return entries_before(part + 1, sender) - entries_before(part, sender);
  }

 private:
  std::vector<Offset> firsts_;     ///< The first row of each group, and then the number of rows.
  std::vector<Offset> before_;     ///< Each part's offsets at those rows.
  std::vector<std::size_t> cuts_;  ///< The first group of each part.
};

/// This part's slab of every part's `own`, one above another. They have so many `entries`.
template <class Value>
Csr<Value> exchange_slabs(Csr<Value> own, const Slabs& slabs, Offset entries,
                          const MatrixPart<Value>& part, Communicator& link) {
  const Device& device = link.device();
  const int rank = link.rank();
  const Index rows = slabs.start(rank + 1) - slabs.start(rank);
  const Buffer<Index> own_lengths = row_lengths(device, own.offsets.data(), own.rows);
  const Buffer<Index> lengths(device, Offset{rows} * link.size());
  Csr<Value> stack{.rows = static_cast<Index>(lengths.size()),
                   .cols = part.all_rows(),
                   .columns = room_to_fill<Index>(device, entries),
                   .values = room_to_fill<Value>(device, part.has_values ? entries : 0)};
  Exchange exchange;
  Offset received = 0;
  for (int peer = 0; peer < link.size(); ++peer) {
    exchange.send(peer, own_lengths.data() + slabs.start(peer),
                  slabs.start(peer + 1) - slabs.start(peer));
    exchange.send(peer, own, {slabs.entries_before(peer, rank), slabs.entries(peer, rank)},
                  part.has_values);
    exchange.receive(peer, lengths.data() + Offset{rows} * peer, rows);
    exchange.receive(peer, stack, {received, slabs.entries(rank, peer)}, part.has_values);
    received += slabs.entries(rank, peer);
  }
  exchange.run(device, link);
  stack.offsets = offsets_from_lengths(device, lengths.data(), nullptr, stack.rows);
  return stack;
}

}  // namespace

template <class Value>
std::optional<RowBlock<Value>> transposed_at_once(const MatrixPart<Value>& part,
                                                  Communicator& link) {
  const Device& device = link.device();
  const Csr<Value>& held = part.block.rows;
  if (!all_have_room(held.cols, held.entries(), link)) return std::nullopt;
  Csr<Value> own = spgemm::transposed(held);
  add_to_each<Index>(device, {own.columns.data(), own.entries()}, part.own.begin,
                     own.columns.data());

  const Slabs slabs(own.offsets, link);
  RowBlock<Value> block;
  for (int peer = 0; peer <= link.size(); ++peer) block.starts.push_back(slabs.start(peer));
  Offset entries = 0;
  for (int peer = 0; peer < link.size(); ++peer) entries += slabs.entries(link.rank(), peer);
  const Offset rows = block.starts[link.rank() + 1] - block.starts[link.rank()];
  if (!all_have_room(rows * link.size(), entries, link)) return std::nullopt;

  const Csr<Value> stack = exchange_slabs(std::move(own), slabs, entries, part, link);
  // The parts' rows ascend, so the pieces of a row are in the order of their columns.
  block.rows = join_layers(device, stack, link.size());
  return block;
}

template <class Value>
MatrixPart<Value> transposed(const MatrixPart<Value>& part, Communicator& link) {
  const Device& device = link.device();
  if (!device.is_cuda()) return {transposed_on_hosts(part.block, link), device, link};
  std::optional<RowBlock<Value>> block = transposed_at_once(part, link);
  if (!block) block = transposed_on_hosts(part.copy_of_block(device.host()), link);
  return {std::move(*block), device, link};
}

template MatrixPart<double> transposed(const MatrixPart<double>&, Communicator&);
template MatrixPart<float> transposed(const MatrixPart<float>&, Communicator&);
template std::optional<RowBlock<double>> transposed_at_once(const MatrixPart<double>&,
                                                            Communicator&);
template std::optional<RowBlock<float>> transposed_at_once(const MatrixPart<float>&, Communicator&);

}  // namespace yoke::spgemm::detail
