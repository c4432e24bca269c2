#include <algorithm>
#include <limits>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/distributed/fetch.hpp>
#include <yoke/spgemm/distributed/rounds.hpp>
#include <yoke/spgemm/distributed/row_measures.hpp>
#include <yoke/spgemm/distributed/transpose.hpp>

namespace yoke::spgemm::detail {
namespace {

/// A batch's weight counts its rows, its entries of A and of the mask, and its scalar products. A
/// product may need an entry of B to be fetched, another to be packed for a peer, and an entry of
/// C; an entry of A needs a row of B. This many bytes cover any of those, with some left for the
/// kernels.
constexpr std::size_t bytes_per_weight = 64;
/// Limits the rows that wait to be gathered to 200 MB, even if there is memory for more.
constexpr Offset heaviest_cyclic = Offset{1} << 24;
/// A GPU copies this many entries in about the time that it takes to start two more products.
constexpr Offset quickly_copied = Offset{1} << 23;

/// The most that a part holds of a matrix in a round, with the lists that go with it.
template <class Value>
std::size_t max_bytes(const MatrixPart<Value>& matrix) {
  return matrix.all_entries * (2 * sizeof(Index) + sizeof(Value)) +
         matrix.all_rows() * (2 * sizeof(Offset));
}

std::size_t room_on(const Device& device) {
  return std::min(device.memory().available(), device.host().memory().available());
}

RowRange hull(RowRange one, RowRange other) {
  return {std::min(one.begin, other.begin), std::max(one.end, other.end)};
}

/// The most that it takes to pack any one part's rows for another.
template <class Value>
std::size_t packing_bytes(const MatrixPart<Value>& matrix) {
  return matrix.largest_part * (sizeof(Index) + sizeof(Offset));
}

}  // namespace

template <class Value>
Rounds<Value>::Rounds(const MatrixPart<Value>& a, const MatrixPart<Value>& b,
                      const MatrixPart<Value>* mask, const Options<Value>& options,
                      OutputPolicy policy, Communicator& link)
    : link_(link),
      options_(options),
      kind_(std::max(a.kind(), b.kind())),
      a_(options.transpose_a ? transposed_a_.emplace(transposed(a, link)) : a),
      b_(options.transpose_b ? transposed_b_.emplace(transposed(b, link)) : b),
      mask_(mask),
      lengths_(lengths_of_b()),
      room_(std::ranges::min(link.all_gather(room_on(link.device()))) /
            (policy == OutputPolicy::keep ? reserve_divisor : 1)),
      schedule_(plan(policy)) {}

template <class Value>
Buffer<Index> Rounds<Value>::lengths_of_b() const {
  return fetch_lengths(b_, std::vector(link_.size(), RowRange{0, b_.all_rows()}), link_);
}

template <class Value>
Buffer<Offset> Rounds<Value>::row_weights() const {
  Buffer<Index> masked;
  if (mask_ != nullptr) masked = fetch_lengths(*mask_, link_.all_gather(a_.own), link_);
  return weights_before(link_.device(), pattern_of(a_.block.rows), lengths_.data(), masked.data());
}

/// Batches are sized for the worst case, so that no part has to cancel a request for rows.
template <class Value>
RowSchedule Rounds<Value>::plan(OutputPolicy policy) const {
  Offset heaviest = room_ / bytes_per_weight;
  if (policy == OutputPolicy::stream) {
    return {row_weights(), a_.own.begin, std::min(heaviest, heaviest_cyclic),
            RowDistribution::cyclic, link_};
  }
  const std::size_t everything =
      max_bytes(a_) + 2 * max_bytes(b_) + (mask_ != nullptr ? max_bytes(*mask_) : 0);
  // Rows that are discarded use the round's memory, while rows that are kept have their own.
  if (everything <= (policy == OutputPolicy::keep ? room_ : room_ / 2))
    heaviest = std::numeric_limits<Offset>::max();
  return {row_weights(), a_.own.begin, heaviest, RowDistribution::block, link_};
}

template <class Value>
LocalRows<Value> Rounds<Value>::local_rows(const MatrixPart<Value>& matrix,
                                           std::vector<RowRange> batches, bool with_values) const {
  const RowRange batch = batches[link_.rank()];
  bool any_wanted = false;
  for (int part = 0; part < link_.size(); ++part) {
    if (contains(matrix.rows_of(part), batches[part])) batches[part] = {};
    any_wanted = any_wanted || batches[part].size() > 0;
  }
  if (!any_wanted) return LocalRows<Value>(matrix);
  Csr<Value> fetched = fetch_range(matrix, batches, with_values, link_);
  return fetched.rows == 0 ? LocalRows<Value>(matrix)
                           : LocalRows<Value>(std::move(fetched), batch.begin);
}

/// A CPU packs for one part at a time, so however many want its rows, it packs no more than one of
/// them has room for. A GPU would spend more time on so many collectives than on packing.
template <class Value>
int Rounds<Value>::clients_at_once() const {
  if (!link_.device().is_cuda()) return 1;
  // The rows that are packed together are numbered as those of one matrix.
  const std::size_t affordable =
      std::min(room_ / 4 / (packing_bytes(b_) + 1),
               std::numeric_limits<Index>::max() / (b_.largest_part + 1));
  return static_cast<int>(std::clamp<std::size_t>(affordable, 1, link_.size()));
}

/// Finds a batch's longest interior, if it is long enough to multiply separately. For a banded
/// matrix that is all but the batch's two ends, so very little of B is copied.
template <class Value>
auto Rounds<Value>::interior_of(const LocalRows<Value>& a, RowRange batch) const -> Interior {
  const Device& device = link_.device();
  const Interior none{{batch.end, batch.end}, no_columns};
  const bool copying_is_cheaper =
      device.is_cuda() && b_.largest_part <= quickly_copied && packing_bytes(b_) <= room_ / 4;
  if (batch.size() == 0 || copying_is_cheaper) return none;

  const Index length =
      std::max<Index>(batch.size() / 512, 64) / rows_per_span_step * rows_per_span_step;
  const yoke::detail::Blocks blocks{batch.size(), length};
  const auto start_of = [&](std::size_t block) {
    return batch.begin + static_cast<Index>(blocks.begin(block));
  };
  const std::vector<RowRange> reaches =
      column_spans(device, pattern_of(a.matrix()), a.places_of(batch), length);

  Interior longest = none;
  Interior current{{batch.begin, batch.begin}, no_columns};
  for (std::size_t block = 0; block < reaches.size(); ++block) {
    const Index end = start_of(block + 1);
    const bool is_inside = reaches[block].begin >= b_.own.begin && reaches[block].end <= b_.own.end;
    current = is_inside ? Interior{{current.rows.begin, end}, hull(current.window, reaches[block])}
                        : Interior{{end, end}, no_columns};
    if (current.rows.size() > longest.rows.size()) longest = current;
  }
  if (a.columns_of(longest.rows).size() <= a.columns_of(batch).size() / 4) return none;

  // A window takes offsets, and ones for a pattern, even for the rows in it that are not needed.
  const RowRange window = longest.window;
  const Offset ones = b_.has_values ? 0 : LocalRows<Value>(b_).columns_of(window).size();
  const std::size_t bytes = window.size() * sizeof(Offset) + ones * sizeof(Value);
  return bytes <= room_on(device) / 4 ? longest : none;
}

template <class Value>
void Rounds<Value>::run(std::size_t round, const LocalMultiply& step) {
  const Device& device = link_.device();
  const std::vector<RowRange> batches = schedule_.batches_of(round);
  const RowRange batch = batches[link_.rank()];
  const LocalRows<Value> a = local_rows(a_, batches, true);
  std::optional<LocalRows<Value>> mask;
  if (mask_ != nullptr) mask = local_rows(*mask_, batches, false);

  const Interior interior = interior_of(a, batch);
  const RowRange head{batch.begin, interior.rows.begin};
  const RowRange tail{interior.rows.end, batch.end};
  const Selection needed =
      rows_named(device, b_.all_rows(), a.columns_of(head), a.columns_of(tail));
  const LocalRows<Value> fetched(fetch_set(b_, needed, lengths_, clients_at_once(), link_), 0);

  const auto multiply = [&](RowRange rows, const LocalRows<Value>& b, RowRange window,
                            auto renumbered) {
    if (rows.size() == 0) return;
    RowSlice<Value> left(a, rows, device);
    left.renumber(window.size(), renumbered);
    const RowSlice<Value> right(b, window, device);
    std::optional<RowSlice<Value>> allowed;
    std::optional<CsrPattern> pattern;
    if (mask) pattern = allowed.emplace(*mask, rows, device).view().pattern;
    step(ProductProblem<Value>(device, left.view(), right.view(), pattern, options_, kind_,
                               rows.begin));
  };
  const RowRange all_fetched{0, fetched.matrix().rows};
  const auto among_fetched = [&](std::span<const Index> rows) {
    return places_among(needed, rows);
  };
  const auto in_window = [&](std::span<const Index> rows) {
    Buffer<Index> places = room_to_fill<Index>(device, rows.size());
    add_to_each<Index>(device, rows, 0 - interior.window.begin, places.data());
    return places;
  };
  multiply(head, fetched, all_fetched, among_fetched);
  multiply(interior.rows, LocalRows<Value>(b_), interior.window, in_window);
  multiply(tail, fetched, all_fetched, among_fetched);
}

template class Rounds<double>;
template class Rounds<float>;

}  // namespace yoke::spgemm::detail
