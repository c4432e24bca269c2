#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/blocks.hpp>

namespace yoke::graph::detail {
namespace {

Offset load_of(const Csr<double>& rows) { return rows.rows + rows.entries(); }

/// For each part, how many of these rows would go to it and to the parts before it. A load of
/// `before` precedes them, of the graph's `total`.
std::vector<Index> rows_up_to_each(const Csr<double>& rows, Offset before, Offset total,
                                   int parts) {
  const Offset share = total / parts + 1;
  const auto numbers = std::views::iota(Index{0}, rows.rows);
  const auto part_of = [&](Index row) { return (before + row + rows.offsets.data()[row]) / share; };
  std::vector<Index> counts(parts);
  for (std::size_t part = 0; part < counts.size(); ++part) {
    counts[part] =
        static_cast<Index>(std::ranges::upper_bound(numbers, part, {}, part_of) - numbers.begin());
  }
  return counts;
}

Csr<double> copy_rows(const Csr<double>& matrix, Index first, Index end, const Device& host) {
  const auto offsets = matrix.offsets.span().subspan(first, std::size_t{end} - first + 1);
  const auto copy_entries = [&]<class T>(const Buffer<T>& all) {
    const std::span<const T> entries = all.span();
    if (entries.empty()) return Buffer<T>(host, 0);
    return Buffer<T>(host, entries.first(offsets.back()).subspan(offsets.front()));
  };
  Csr<double> rows{end - first, matrix.cols, Buffer<Offset>(host, offsets),
                   copy_entries(matrix.columns), copy_entries(matrix.values)};
  for (Offset& offset : rows.offsets.span()) offset -= offsets.front();
  return rows;
}

}  // namespace

std::vector<RowBlock<double>> local_blocks(const Csr<double>& arcs, const Group& group) {
  std::vector<Index> starts = rows_up_to_each(arcs, 0, load_of(arcs), group.size());
  starts.insert(starts.begin(), 0);
  std::vector<RowBlock<double>> blocks(group.devices().size());
  group.run([&](Communicator& link) {
    const int part = link.rank();
    RowBlock<double>& block = blocks[group.local_index(part)];
    block = {starts, copy_rows(arcs, starts[part], starts[part + 1], link.device().host())};
    if (group.has_ranks()) check_block(block, link);
  });
  return blocks;
}

void check_block(const RowBlock<double>& block, Communicator& link) {
  const auto& [starts, rows] = block;
  if (std::ssize(starts) != link.size() + 1 || starts.front() != 0 ||
      !std::ranges::is_sorted(starts)) {
    throw InputError(fmt::format("the blocks of {} ranks need {} starts that ascend from 0",
                                 link.size(), link.size() + 1));
  }
  const Index first = starts[link.rank()];
  const Index count = starts[link.rank() + 1] - first;
  if (rows.rows != count || rows.cols != starts.back()) {
    throw InputError(
        fmt::format("by its starts, the block of rank {} must be {} by {}, not {} by {}",
                    link.rank(), count, starts.back(), rows.rows, rows.cols));
  }
  try {
    validate(rows);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in the block that starts at row {}, {}", first, error.what()));
  }
  std::uint64_t digest = 0;
  for (const Index start : starts) digest = yoke::detail::mix(digest, start);
  if (std::ranges::count(link.all_gather(digest), digest) != link.size()) {
    throw InputError("the ranks disagree on which rows each holds; give them all the same graph");
  }
}

RowBlock<double> balance(RowBlock<double> block, Communicator& link) {
  // Moving rows holds a block twice over, which a few percent are not worth.
  constexpr double tolerated = 1.05;
  const std::vector<Offset> loads = link.all_gather(load_of(block.rows));
  const Offset before = std::reduce(loads.begin(), loads.begin() + link.rank());
  const Offset total = std::reduce(loads.begin(), loads.end());
  const double mean = static_cast<double>(total) / link.size();
  if (static_cast<double>(std::ranges::max(loads)) <= tolerated * mean) return block;

  const std::vector<Index> counts =
      link.all_to_all(rows_up_to_each(block.rows, before, total, link.size()));
  std::vector<Index> starts = link.all_gather(std::reduce(counts.begin(), counts.end()));
  starts.insert(starts.begin(), 0);
  if (starts == block.starts) return block;
  return yoke::detail::redivide(std::move(block), starts, link);
}

}  // namespace yoke::graph::detail
