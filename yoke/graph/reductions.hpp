#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/group.hpp>
#include <yoke/graph/types.hpp>

/// What a summary needs to know of a column of results, whose rows may be spread over the ranks.
/// All of them make each call together, and get the same answer.
namespace yoke::graph {

/// The rows of a column that this process holds, in host memory.
template <class T>
struct HeldRows {
  std::span<const T> values;
  std::span<const Vertex> numbers;  ///< They ascend. If it is empty, they are 0, 1, 2 and so on.
  const Group& group;

  [[nodiscard]] Offset row(std::size_t i) const { return numbers.empty() ? i : numbers[i]; }
};

template <class T>
struct RowValue {
  Offset row;
  T value;
};

namespace detail {

/// Every rank's list, joined.
template <class Item>
std::vector<Item> from_all_ranks(std::vector<Item> items, const Group& group) {
  if (group.has_ranks())
    group.run([&](yoke::detail::Communicator& link) { items = link.all_gather_v(items); });
  return items;
}

/// Keeps the rows with the highest values, a tie going to the earlier row.
template <class T>
class TopRows {
 public:
  /// Rows must come in order.
  void offer(Offset row, T value) {
    if (top_.size() == length && !(value > top_.back().value)) return;
    top_.insert(std::ranges::upper_bound(top_, value, std::greater(), &RowValue<T>::value),
                {row, value});
    if (top_.size() > length) top_.pop_back();
  }

  [[nodiscard]] std::vector<RowValue<T>> of_all_ranks(const Group& group) const {
    if (!group.has_ranks()) return top_;
    std::vector<RowValue<T>> candidates = from_all_ranks(top_, group);
    std::ranges::sort(candidates, {}, &RowValue<T>::row);
    TopRows all;
    for (const auto& [row, value] : candidates) all.offer(row, value);
    return all.top_;
  }

 private:
  static constexpr std::size_t length = 10;

  std::vector<RowValue<T>> top_;
};

}  // namespace detail

/// The ten rows with the highest values, a tie going to the earlier row.
template <class T>
std::vector<RowValue<T>> top_rows(const HeldRows<T>& rows) {
  detail::TopRows<T> top;
  for (std::size_t i = 0; i < rows.values.size(); ++i) top.offer(rows.row(i), rows.values[i]);
  return top.of_all_ranks(rows.group);
}

struct GroupSizes {
  std::vector<RowValue<Index>> largest;  ///< The vertex that names each, and its size.
  std::uint64_t count = 0;
};

/// Of a column that names each of so many vertices' group by a vertex.
GroupSizes group_sizes(const HeldRows<Vertex>& groups, Vertex vertices);

template <class T>
struct SearchExtent {
  std::uint64_t reached = 0;
  RowValue<T> farthest;  ///< The first of those that are farthest, or the source if it is one.
};

/// Nothing if a distance is NaN: a search for one path does not learn how far the others are.
template <class T>
std::optional<SearchExtent<T>> reach_of(const HeldRows<T>& distances, Vertex source) {
  using Limits = std::numeric_limits<T>;
  constexpr T no_path = Limits::has_infinity ? Limits::infinity() : static_cast<T>(-1);
  struct Tally {
    SearchExtent<T> reach{};
    bool has_nan = false;

    void add(std::uint64_t count, const RowValue<T>& other, Offset first) {
      const RowValue<T>& best = reach.farthest;
      const bool wins_tie = best.row != first && (other.row == first || other.row < best.row);
      if (reach.reached == 0 || other.value > best.value ||
          (other.value == best.value && wins_tie)) {
        reach.farthest = other;
      }
      reach.reached += count;
    }
  };
  Tally own;
  for (std::size_t i = 0; i < distances.values.size(); ++i) {
    const T distance = distances.values[i];
    own.has_nan |= std::isnan(distance);
    if (distance != no_path) own.add(1, {distances.row(i), distance}, source);
  }
  Tally all;
  for (const Tally& each : detail::from_all_ranks(std::vector{own}, distances.group)) {
    if (each.has_nan) return std::nullopt;
    if (each.reach.reached > 0) all.add(each.reach.reached, each.reach.farthest, source);
  }
  return all.reach;
}

}  // namespace yoke::graph
