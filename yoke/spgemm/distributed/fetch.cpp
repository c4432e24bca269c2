#include <algorithm>
#include <utility>
#include <vector>

#include <yoke/spgemm/distributed/exchange.hpp>
#include <yoke/spgemm/distributed/fetch.hpp>

namespace yoke::spgemm::detail {
namespace {

/// A matrix with these offsets, whose entries are yet to come.
template <class Value>
Csr<Value> room_for(Buffer<Offset> offsets, Offset entries, Index cols, bool with_values) {
  const Device device = offsets.device();
  const auto rows = static_cast<Index>(offsets.size() - 1);
  return {rows, cols, std::move(offsets), room_to_fill<Index>(device, entries),
          room_to_fill<Value>(device, with_values ? entries : 0)};
}

/// The entries of each range, in a matrix that has the rows `held`. They are read together, as a
/// GPU takes as long to return one offset as many.
std::vector<EntryRange> entries_of(const Device& device, const Buffer<Offset>& offsets,
                                   RowRange held, std::span<const RowRange> ranges) {
  std::vector<Offset> places;
  for (const RowRange range : ranges) {
    const RowRange rows = within(held, range);
    places.insert(places.end(), {rows.begin - held.begin, rows.end - held.begin});
  }
  const std::vector<Offset> found = values_at(device, offsets.data(), places);
  std::vector<EntryRange> entries(ranges.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = {found[2 * i], found[2 * i + 1] - found[2 * i]};
  }
  return entries;
}

/// What one part wants of another's rows.
struct Request {
  Offset entries;
  Offset rows;
  RowRange span;  ///< From the first of them to the last.

  /// Consecutive rows need no list, and are sent from where they are.
  [[nodiscard]] bool needs_packing() const { return rows != span.size(); }
};

Request request_between(ListCut from, ListCut to) {
  if (from.rows == to.rows) return {};
  return {to.entries - from.entries, to.rows - from.rows, {from.row_after, to.row_before + 1}};
}

/// One call of `fetch_set`. In shift s, a part serves the part s places after it, and is served by
/// the one s places before it.
template <class Value>
class SetFetch {
 public:
  SetFetch(const MatrixPart<Value>& matrix, const Selection& wanted, const Buffer<Index>& lengths,
           Communicator& link)
      : matrix_(matrix), link_(link), rows_(list_of(wanted)) {
    Buffer<Offset> offsets =
        offsets_from_lengths(matrix.device, lengths.data(), rows_.data(), rows_.size());
    cuts_ = cuts_at(wanted, rows_.data(), offsets.data(), matrix.block.starts);
    set_ = room_for<Value>(std::move(offsets), cuts_.back().entries, matrix.block.rows.cols,
                           matrix.has_values);
    for (int owner = 0; owner < link.size(); ++owner) {
      asked_.push_back(request_between(cuts_[owner], cuts_[owner + 1]));
    }
    const ListCut own = cuts_[link.rank()];
    pack({rows_.data() + own.rows, asked_[link.rank()].rows}, set_,
         {own.entries, asked_[link.rank()].entries});

    owed_ = link.all_to_all(asked_);
    std::vector<RowRange> spans(owed_.size());
    std::ranges::transform(owed_, spans.begin(), &Request::span);
    in_place_ = entries_of(matrix.device, matrix.block.rows.offsets, matrix.own, spans);
  }

  /// Makes the shifts from `first` up to `end`.
  void serve(int first, int end) {
    const Buffer<Index> orders = exchange_orders(first, end);
    Offset entries = 0;
    for (int shift = first; shift < end; ++shift) {
      if (owed_[client(shift)].needs_packing()) entries += owed_[client(shift)].entries;
    }
    reserve_scratch(entries, end < link_.size());
    pack({orders.data(), orders.size()}, scratch_, {0, entries});

    Exchange exchange;
    Offset packed = 0;
    for (int shift = first; shift < end; ++shift) {
      const int to = client(shift);
      if (owed_[to].needs_packing()) {
        exchange.send(to, scratch_, {packed, owed_[to].entries}, matrix_.has_values);
        packed += owed_[to].entries;
      } else {
        exchange.send(to, matrix_.block.rows, in_place_[to], matrix_.has_values);
      }
      const int from = owner(shift);
      exchange.receive(from, set_, {cuts_[from].entries, asked_[from].entries}, matrix_.has_values);
    }
    exchange.run(matrix_.device, link_);
  }

  Csr<Value> result() && { return std::move(set_); }

 private:
  [[nodiscard]] int client(int shift) const { return (link_.rank() + shift) % link_.size(); }
  [[nodiscard]] int owner(int shift) const { return client(link_.size() - shift); }

  /// The rows to pack for the clients of these shifts, one list after another.
  Buffer<Index> exchange_orders(int first, int end) {
    const auto listed = [](const Request& each) { return each.needs_packing() ? each.rows : 0; };
    Offset count = 0;
    for (int shift = first; shift < end; ++shift) count += listed(owed_[client(shift)]);
    Buffer<Index> orders(matrix_.device, count);
    Exchange exchange;
    Index* next = orders.data();
    for (int shift = first; shift < end; ++shift) {
      const int to = owner(shift);
      const int from = client(shift);
      exchange.send(to, rows_.data() + cuts_[to].rows, listed(asked_[to]));
      exchange.receive(from, next, listed(owed_[from]));
      next += listed(owed_[from]);
    }
    exchange.run(matrix_.device, link_);
    return orders;
  }

  void reserve_scratch(Offset entries, bool more_follow) {
    if (entries <= scratch_.entries()) return;
    // The next part is likely to want about as much, and fresh pages cost more than the copying.
    const Offset room = entries + (more_follow ? entries / 16 : 0);
    scratch_ = {};
    scratch_.columns = room_to_fill<Index>(matrix_.device, room);
    scratch_.values = room_to_fill<Value>(matrix_.device, matrix_.has_values ? room : 0);
  }

  void pack(std::span<const Index> listed, Csr<Value>& to, EntryRange entries) const {
    if (entries.count == 0) return;
    Value* const values = matrix_.has_values ? to.values.data() + entries.first : nullptr;
    pack_rows<Value>(matrix_.device, matrix_.block.rows, matrix_.own.begin, listed,
                     {to.columns.data() + entries.first, values, entries.count});
  }

  const MatrixPart<Value>& matrix_;
  Communicator& link_;
  Buffer<Index> rows_;
  std::vector<ListCut> cuts_;         ///< Where each owner's share of `rows_` starts.
  std::vector<Request> asked_;        ///< Of each part.
  std::vector<Request> owed_;         ///< To each part.
  std::vector<EntryRange> in_place_;  ///< The entries in the span of each of `owed_`.
  Csr<Value> set_;
  Csr<Value> scratch_;
};

}  // namespace

template <class Value>
Buffer<Index> fetch_lengths(const MatrixPart<Value>& matrix, std::span<const RowRange> wanted,
                            Communicator& link) {
  // Only the rows from the first that is wanted to the last are measured.
  RowRange asked{matrix.own.end, matrix.own.begin};
  for (const RowRange rows : wanted) {
    const RowRange held = within(matrix.own, rows);
    if (held.size() > 0) asked = {std::min(asked.begin, held.begin), std::max(asked.end, held.end)};
  }
  asked.end = std::max(asked.begin, asked.end);
  const Buffer<Index> measured = row_lengths(
      matrix.device, matrix.block.rows.offsets.data() + (asked.begin - matrix.own.begin),
      asked.size());

  const RowRange mine = wanted[link.rank()];
  Buffer<Index> lengths(matrix.device, mine.size());
  Exchange exchange;
  for (int peer = 0; peer < link.size(); ++peer) {
    const RowRange out = within(asked, wanted[peer]);
    const RowRange in = within(mine, matrix.rows_of(peer));
    exchange.send(peer, measured.data() + (out.begin - asked.begin), out.size());
    exchange.receive(peer, lengths.data() + (in.begin - mine.begin), in.size());
  }
  exchange.run(matrix.device, link);
  return lengths;
}

template <class Value>
Csr<Value> fetch_range(const MatrixPart<Value>& matrix, std::span<const RowRange> wanted,
                       bool with_values, Communicator& link) {
  const Device& device = matrix.device;
  const Csr<Value>& held = matrix.block.rows;
  const RowRange mine = wanted[link.rank()];
  with_values = with_values && matrix.has_values;
  Buffer<Offset> offsets = offsets_from_lengths(device, fetch_lengths(matrix, wanted, link).data(),
                                                nullptr, mine.size());
  const std::vector<EntryRange> out = entries_of(device, held.offsets, matrix.own, wanted);
  const std::vector<EntryRange> in = entries_of(device, offsets, mine, matrix.rows_by_part());
  Csr<Value> run = room_for<Value>(std::move(offsets), in.back().first + in.back().count, held.cols,
                                   with_values);
  Exchange exchange;
  for (int peer = 0; peer < link.size(); ++peer) {
    exchange.send(peer, held, out[peer], with_values);
    exchange.receive(peer, run, in[peer], with_values);
  }
  exchange.run(device, link);
  return run;
}

template <class Value>
Csr<Value> fetch_set(const MatrixPart<Value>& matrix, const Selection& wanted,
                     const Buffer<Index>& lengths, int clients_at_once, Communicator& link) {
  SetFetch<Value> fetch(matrix, wanted, lengths, link);
  for (int shift = 1; shift < link.size(); shift += clients_at_once) {
    fetch.serve(shift, std::min(shift + clients_at_once, link.size()));
  }
  return std::move(fetch).result();
}

template Buffer<Index> fetch_lengths(const MatrixPart<double>&, std::span<const RowRange>,
                                     Communicator&);
template Buffer<Index> fetch_lengths(const MatrixPart<float>&, std::span<const RowRange>,
                                     Communicator&);
template Csr<double> fetch_range(const MatrixPart<double>&, std::span<const RowRange>, bool,
                                 Communicator&);
template Csr<float> fetch_range(const MatrixPart<float>&, std::span<const RowRange>, bool,
                                Communicator&);
template Csr<double> fetch_set(const MatrixPart<double>&, const Selection&, const Buffer<Index>&,
                               int, Communicator&);
template Csr<float> fetch_set(const MatrixPart<float>&, const Selection&, const Buffer<Index>&, int,
                              Communicator&);

}  // namespace yoke::spgemm::detail
