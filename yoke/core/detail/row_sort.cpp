// A stable sort in two levels, without atomics. One pass deals the entries into buckets of
// neighbouring rows, few enough that every bucket's write position stays in the cache. Each bucket
// is then small enough to be sorted within the cache, by one thread.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/detail/row_sort.hpp>
#include <yoke/core/detail/tasks.hpp>

namespace yoke::detail {
namespace {

/// A bucket of this many entries fits a core's second-level cache.
constexpr std::size_t bucket_entries = std::size_t{1} << 15;
/// With more buckets than this, dealing misses that cache on every write.
constexpr std::size_t max_buckets = 2048;
constexpr int max_digit_bits = 11;

struct PatternEntry {
  Index row;
  Index column;
};

struct ValuedEntry : PatternEntry {
  double value;
};

/// Orders entries by column, with a radix sort that swaps the two spans after each pass.
template <class Entry>
void sort_by_column(std::span<Entry>& entries, std::span<Entry>& spare, Index cols) {
  const auto bits = static_cast<int>(std::bit_width(cols));
  const int passes = (bits + max_digit_bits - 1) / max_digit_bits;
  const int digit_bits = (bits + passes - 1) / passes;
  const Index mask = (Index{1} << digit_bits) - 1;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    std::array<Offset, std::size_t{1} << max_digit_bits> next{};
    for (const Entry& entry : entries) ++next[(entry.column >> shift) & mask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), Offset{0});
    for (const Entry& entry : entries) spare[next[(entry.column >> shift) & mask]++] = entry;
    std::swap(entries, spare);
  }
}

template <class Entry>
class RowSorter {
 public:
  /// With `column_starts`, the entries are listed by column, and have no `column_of`.
  RowSorter(const EntriesView& entries, std::span<const Offset> column_starts, bool mirror,
            const Device& host)
      : entries_(entries), column_starts_(column_starts), mirror_(mirror), host_(host) {
    const std::size_t listed = entries.row_of.size();
    const std::size_t wanted =
        std::clamp<std::size_t>(listed * (mirror ? 2 : 1) / bucket_entries, 1, max_buckets);
    shift_ =
        static_cast<int>(std::bit_width((std::max<std::size_t>(entries.rows, 1) - 1) / wanted));
    buckets_ = {entries.rows, std::size_t{1} << shift_};
    slices_ = {listed, std::max(bucket_entries, listed / (std::size_t{4} * host.threads()) + 1)};
  }

  Csr<double> sort() && {
    std::vector<Offset> places = plan();
    const Offset total = bucket_starts_.back();
    sorted_ = {entries_.rows, entries_.cols, Buffer<Offset>(host_, std::size_t{entries_.rows} + 1),
               touched_buffer<Index>(host_, total),
               touched_buffer<double>(host_, has_values ? total : 0)};
    dealt_rows_ = touched_buffer<Index>(host_, shares_word() ? 0 : total);
    for_each_task(host_, slices_.count(),
                  [&](std::size_t slice) { deal(slice, &places[slice * buckets_.count()]); });

    std::vector<Buffer<Entry>> scratch(host_.threads());
    for_each_task(host_, buckets_.count(),
                  [&](std::size_t bucket) { sort_bucket(bucket, scratch[worker()]); });
    sorted_.offsets.set(entries_.rows, total);
    return std::move(sorted_);
  }

 private:
  static constexpr bool has_values = std::is_same_v<Entry, ValuedEntry>;

  /// Whether an entry's place in its bucket's rows fits below its column, in the array of columns.
  /// That saves an array, and touching fresh memory is much of a sort's time.
  [[nodiscard]] bool shares_word() const { return (Offset{entries_.cols} << shift_) >> 32 == 0; }

  /// Calls `visit(bucket, row, column, position in the list)`.
  template <class Visit>
  void for_each_entry(std::size_t slice, Visit visit) const {
    const Index* const row_of = entries_.row_of.data();
    const Index* const column_of = entries_.column_of.data();
    const int shift = shift_;
    const bool mirror = mirror_;
    std::size_t i = slices_.begin(slice);
    const std::size_t end = slices_.end(slice);
    if (const std::span<const Offset> starts = column_starts_; !starts.empty()) {
      auto column = static_cast<Index>(std::ranges::upper_bound(starts, i) - starts.begin() - 1);
      for (; i < end; ++column) {
        for (const Offset stop = std::min(end, starts[Offset{column} + 1]); i < stop; ++i) {
          visit(Offset{row_of[i]} >> shift, row_of[i], column, i);
        }
      }
    }
    for (; i < end; ++i) {
      const Index from = row_of[i];
      const Index to = column_of[i];
      visit(Offset{from} >> shift, from, to, i);
      if (mirror && from != to) visit(Offset{to} >> shift, to, from, i);
    }
  }

  /// Where each slice writes its first entry in each bucket.
  std::vector<Offset> plan() {
    const std::size_t buckets = buckets_.count();
    std::vector<Offset> places(slices_.count() * buckets);
    for_each_task(host_, slices_.count(), [&](std::size_t slice) {
      Offset* const counts = &places[slice * buckets];
      for_each_entry(slice, [=](Offset bucket, Index, Index, std::size_t) { ++counts[bucket]; });
    });
    Offset total = 0;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      bucket_starts_.push_back(total);
      for (std::size_t at = bucket; at < places.size(); at += buckets) {
        total += std::exchange(places[at], total);
      }
    }
    bucket_starts_.push_back(total);
    return places;
  }

  void deal(std::size_t slice, Offset* next) {
    Index* const rows = dealt_rows_.data();
    Index* const columns = sorted_.columns.data();
    double* const values = sorted_.values.data();
    const double* const listed = entries_.values.data();
    const int shift = shift_;
    for_each_entry(slice, [=](Offset bucket, Index row, Index column, std::size_t i) {
      const Offset place = next[bucket]++;
      if (rows != nullptr) {
        rows[place] = row;
        columns[place] = column;
      } else {
        columns[place] = column << shift | static_cast<Index>(row - (bucket << shift));
      }
      if (has_values) values[place] = listed[i];
    });
  }

  /// Copies a bucket out, and says whether the columns of each row ascend already.
  bool load(std::size_t bucket, std::span<Entry> entries) {
    Offset* const last_column = cleared_offsets(bucket);
    const Offset start = bucket_starts_[bucket];
    const Index* const rows = dealt_rows_.data();
    const Index* const columns = sorted_.columns.data();
    const int shift = shift_;
    const auto first_row = static_cast<Index>(buckets_.begin(bucket));
    bool ascending = true;
    for (Offset at = start; Entry& entry : entries) {
      entry.row = rows != nullptr ? rows[at] : first_row + (columns[at] & ((1U << shift) - 1));
      entry.column = rows != nullptr ? columns[at] : columns[at] >> shift;
      if constexpr (has_values) entry.value = sorted_.values.data()[at];
      ascending &= std::exchange(last_column[entry.row], entry.column) <= entry.column;
      ++at;
    }
    return ascending;
  }

  /// Puts a bucket back in the order of its rows, and sets their offsets.
  void store(std::size_t bucket, std::span<const Entry> entries) {
    Offset* const ends = cleared_offsets(bucket);
    for (const Entry& entry : entries) ++ends[entry.row];
    Offset* const first = ends + buckets_.begin(bucket);
    std::inclusive_scan(first, ends + buckets_.end(bucket), first, std::plus(),
                        bucket_starts_[bucket]);
    Index* const columns = sorted_.columns.data();
    // Filling each row from its end leaves its offset at its start.
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      const Offset place = --ends[entry->row];
      columns[place] = entry->column;
      if constexpr (has_values) sorted_.values.data()[place] = entry->value;
    }
  }

  void sort_bucket(std::size_t bucket, Buffer<Entry>& scratch) {
    const Offset size = bucket_starts_[bucket + 1] - bucket_starts_[bucket];
    if (scratch.size() < 2 * size) scratch = Buffer<Entry>(host_, 2 * size + size / 4);
    std::span<Entry> entries = scratch.span().first(size);
    std::span<Entry> spare = scratch.span().subspan(size, size);
    if (!load(bucket, entries)) sort_by_column(entries, spare, entries_.cols);
    store(bucket, entries);
  }

  /// All offsets, with those of one bucket's rows zeroed for use as its working memory.
  Offset* cleared_offsets(std::size_t bucket) {
    Offset* const offsets = sorted_.offsets.data();
    std::fill(offsets + buckets_.begin(bucket), offsets + buckets_.end(bucket), 0);
    return offsets;
  }

  EntriesView entries_;
  std::span<const Offset> column_starts_;
  bool mirror_;
  Device host_;
  int shift_ = 0;
  Blocks buckets_;  ///< Of rows.
  Blocks slices_;   ///< Of the listed entries.
  std::vector<Offset> bucket_starts_;
  Buffer<Index> dealt_rows_;
  Csr<double> sorted_;
};

Csr<double> sort_entries(const EntriesView& entries, std::span<const Offset> column_starts,
                         bool mirror, const Device& host) {
  return entries.values.empty()
             ? RowSorter<PatternEntry>(entries, column_starts, mirror, host).sort()
             : RowSorter<ValuedEntry>(entries, column_starts, mirror, host).sort();
}

}  // namespace

Csr<double> sort_into_rows(const EntriesView& entries, bool mirror, const Device& host) {
  return sort_entries(entries, {}, mirror, host);
}

Csr<double> sort_into_columns(const Csr<double>& matrix) {
  return sort_entries({matrix.cols, matrix.rows, matrix.columns.span(), {}, matrix.values.span()},
                      matrix.offsets.span(), /*mirror=*/false, matrix.offsets.device());
}

Buffer<Index> expand_offsets(const Buffer<Offset>& offsets) {
  const std::span<const Offset> starts = offsets.span();
  auto row_of = touched_buffer<Index>(offsets.device(), starts.back());
  Index* const rows = row_of.data();
  for_each_index(offsets.device(), starts.size() - 1, [=](std::size_t row) {
    std::fill(rows + starts[row], rows + starts[row + 1], static_cast<Index>(row));
  });
  return row_of;
}

}  // namespace yoke::detail
