#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <functional>
#include <utility>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/input/suspects.hpp>

namespace yoke::geo::detail {
namespace {

double pairs_among(std::size_t count) {
  return 0.5 * static_cast<double>(count) * (static_cast<double>(count) - 1);
}

/// Calls `visit` with each run of neighbours that are `alike`.
template <class Items, class Alike, class Visit>
void for_each_run(Items&& items, Alike alike, Visit visit) {
  for (auto first = items.begin(), last = first; first != items.end(); first = last) {
    last =
        std::find_if_not(first, items.end(), [&](const auto& one) { return alike(*first, one); });
    visit(std::span(first, last));
  }
}

/// Two values that are both missing count as equal.
std::uint64_t key_of(double value) { return std::isnan(value) ? 0 : sort_key(value); }

/// The usable rows that may share their place and time with another, in an order that puts copies
/// side by side, and next to them the other rows at their place.
class SortedRows {
 public:
  SortedRows(const Observations& rows, Distance distance, std::span<const std::uint64_t> hashes,
             const Device& host)
      : rows_(rows), distance_(distance), hashes_(hashes), host_(host), columns_(columns_of(rows)) {
    columns_.erase(columns_.begin(), columns_.begin() + std::ssize(rows.places.coordinates));
    const std::vector<std::size_t> starts = gather_by_hash();
    const auto before = [&](const PlacedRow& a, const PlacedRow& b) {
      const std::partial_ordering by_numbers = compare(a, b);
      return by_numbers != 0 ? by_numbers < 0
                             : std::pair(hash(a), a.row) < std::pair(hash(b), b.row);
    };
    yoke::detail::for_each_index(host, order_.size(),
                                 [&](std::size_t i) { order_[i].place = place_of(order_[i].row); });
    yoke::detail::for_each_index(host, starts.size() - 1, [&](std::size_t run) {
      std::sort(order_.data() + starts[run], order_.data() + starts[run + 1], before);
    });
  }

  /// With `whole`, the other columns must be the same too.
  [[nodiscard]] std::vector<Repeat> copies(bool whole) const {
    std::vector<Repeat> found;
    const auto alike = [&](const PlacedRow& a, const PlacedRow& b) {
      return &a == &b || (compare(a, b) == 0 && (!whole || hash(a) == hash(b)));
    };
    for_each_run(order_, alike, [&](std::span<const PlacedRow> run) {
      const std::size_t original = std::ranges::min(run, {}, &PlacedRow::row).row;
      for (const PlacedRow& one : run) {
        if (one.row != original) found.push_back({one.row, original});
      }
    });
    std::ranges::sort(found, {}, &Repeat::row);
    return found;
  }

  /// Replicates of a rounded value or of a count tie now and then. This is how many `ties` chance
  /// explains: none without replicates that differ, and next to none if the values have many
  /// digits.
  [[nodiscard]] double ties_by_chance(const std::vector<Repeat>& ties) const {
    double differing = 0;
    const auto same_place = [](const auto& a, const auto& b) { return a.place == b.place; };
    const auto same_numbers = [&](const auto& a, const auto& b) { return compare(a, b) == 0; };
    for_each_run(order_, same_place, [&](auto run) { differing += pairs_among(run.size()); });
    for_each_run(order_, same_numbers, [&](auto run) { differing -= pairs_among(run.size()); });
    // Values at one place are closer to each other than values in general.
    constexpr double closeness = 10;
    return differing == 0 ? 0 : closeness * differing * chance_of_equal_values(ties);
  }

 private:
  using Place = std::array<double, 4>;  // With its time.

  struct PlacedRow {
    std::size_t row;
    Place place;
  };

  [[nodiscard]] Place place_of(std::size_t row) const {
    const auto [x, y, z] = point_of(rows_.places, row, distance_);
    return {x, y, z, rows_.places.has_time() ? rows_.places.time.values[row] : 0};
  }

  /// Lists the rows whose place has the hash of another's. Returns where each hash's rows start.
  std::vector<std::size_t> gather_by_hash() {
    const int row_bits = std::max(31, 64 - std::countl_zero(rows_.size()));
    const std::uint64_t row_mask = (std::uint64_t{1} << row_bits) - 1;
    Buffer<std::uint64_t> buffer(host_, rows_.size());
    yoke::detail::for_each_index(host_, rows_.size(), [&, keys = buffer.span()](std::size_t row) {
      const Place place = place_of(row);
      std::uint64_t key = 0;
      for (const double axis : place) key = yoke::detail::mix(key ^ sort_key(axis), 0);
      // An infinite longitude has no point, and the fit refuses it.
      const bool counts = is_usable(rows_, row) && !std::isnan(place[0]);
      keys[row] = (key & ~row_mask) | (counts ? row : row_mask);
    });
    sort_keys(buffer, 64, row_bits);

    std::vector<std::size_t> starts{0};
    const auto same_hash = [=](std::uint64_t a, std::uint64_t b) { return (a ^ b) <= row_mask; };
    for_each_run(buffer.span(), same_hash, [&](std::span<const std::uint64_t> run) {
      if (run.size() == 1) return;
      for (const std::uint64_t key : run) {
        if ((key & row_mask) != row_mask) order_.push_back({key & row_mask, {}});
      }
      starts.push_back(order_.size());
    });
    return starts;
  }

  /// For two usable rows that are not among the `ties`.
  [[nodiscard]] double chance_of_equal_values(const std::vector<Repeat>& ties) const {
    Buffer<std::uint64_t> buffer(host_, rows_.size());
    yoke::detail::for_each_index(host_, rows_.size(), [&, keys = buffer.span()](std::size_t row) {
      std::uint64_t key = 0;
      for (std::size_t i = 0; i < rows_.variables(); ++i) {
        key = yoke::detail::mix(key ^ key_of(rows_.variable(i).values[row]), 0);
      }
      keys[row] = is_usable(rows_, row) ? key | 1 : 0;
    });
    for (const Repeat& tie : ties) buffer.data()[tie.row] = 0;
    sort_keys(buffer);
    double equal = 0;
    std::size_t count = 0;
    for_each_run(buffer.span(), std::equal_to(), [&](std::span<const std::uint64_t> run) {
      if (run.front() == 0) return;
      equal += pairs_among(run.size());
      count += run.size();
    });
    return equal / pairs_among(count);
  }

  [[nodiscard]] std::uint64_t hash(const PlacedRow& one) const {
    return hashes_.empty() ? 0 : hashes_[one.row];
  }

  [[nodiscard]] std::partial_ordering compare(const PlacedRow& a, const PlacedRow& b) const {
    if (const auto order = a.place <=> b.place; order != 0) return order;
    for (const Column* column : columns_) {
      const auto order = key_of(column->values[a.row]) <=> key_of(column->values[b.row]);
      if (order != 0) return order;
    }
    return std::partial_ordering::equivalent;
  }

  const Observations& rows_;
  Distance distance_;
  std::span<const std::uint64_t> hashes_;
  const Device& host_;
  std::vector<const Column*> columns_;  // All but the coordinates.
  std::vector<PlacedRow> order_;
};

/// Whether three rows in a row copy three in a row, as a block that was pasted does.
bool has_pasted_block(const std::vector<Repeat>& repeats) {
  std::size_t length = 1;
  for (std::size_t i = 1; i < repeats.size() && length < 3; ++i) {
    const bool goes_on = repeats[i].row == repeats[i - 1].row + 1 &&
                         repeats[i].original == repeats[i - 1].original + 1;
    length = goes_on ? length + 1 : 1;
  }
  return length == 3;
}

}  // namespace

std::vector<Repeat> repeats_in(const Observations& rows, Distance distance,
                               std::span<const std::uint64_t> hashes, const Device& host) {
  const SortedRows sorted(rows, distance, hashes, host);
  std::vector<Repeat> ties = sorted.copies(false);
  if (ties.empty()) return ties;
  std::vector<Repeat> whole = hashes.empty() ? std::vector<Repeat>() : sorted.copies(true);
  const bool are_by_chance =
      static_cast<double>(ties.size() - whole.size()) <= sorted.ties_by_chance(ties) &&
      (!hashes.empty() || !has_pasted_block(ties));
  return are_by_chance ? whole : ties;
}

}  // namespace yoke::geo::detail
