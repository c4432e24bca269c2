#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/rows.hpp>
#include <yoke/spgemm/markov/reorder.hpp>

namespace yoke::spgemm::detail::markov {
namespace {

WalkRows rows_of(const Csr<Chance>& walk) {
  return {walk.offsets.data(), walk.columns.data(), walk.values.data()};
}

/// A CPU thread sorts a row through a bitmap, in time that does not grow with its square.
void renumber_on_cpu(const Csr<Chance>& walk, const Index* numbers, Csr<Chance>& out) {
  struct Scratch {
    cpu::Bitmap sorter;
    Buffer<Chance> by_column;
  };
  const Device& host = walk.offsets.device();
  const WalkRows from = rows_of(walk);
  std::vector<std::optional<Scratch>> scratch(host.threads());
  cpu::for_each_chunk(host, {0, walk.rows}, from.offsets, [&](RowRange rows) {
    std::optional<Scratch>& own = scratch[yoke::detail::worker()];
    if (!own) own.emplace(Scratch{{host, walk.cols}, {host, walk.cols}});
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Offset start = out.offsets.data()[numbers[row]];
      const std::span sorted(out.columns.data() + start, from.offsets[row + 1] - from.offsets[row]);
      for (std::size_t i = 0; i < sorted.size(); ++i) {
        sorted[i] = numbers[from.columns[from.offsets[row] + i]];
        own->by_column.data()[sorted[i]] = from.values[from.offsets[row] + i];
      }
      own->sorter.sort(sorted, sorted.data());
      for (std::size_t i = 0; i < sorted.size(); ++i) {
        out.values.data()[start + i] = own->by_column.data()[sorted[i]];
      }
    }
  });
}

}  // namespace

Buffer<Index> number_by_cluster(const Csr<Chance>& walk) {
  constexpr Offset fewest_entries = 1 << 15;
  constexpr Offset shortest_mean_row = 32;
  if (walk.entries() < std::max(fewest_entries, shortest_mean_row * walk.rows)) return {};
  const Device& device = walk.offsets.device();
  const Device host = device.host();
  Buffer<Index> labels(host, walk.rows);
  std::iota(labels.span().begin(), labels.span().end(), 0);
  // One round leaves a cluster in a few pieces, and a second joins them.
  for (int round = 0; round < 2; ++round) {
    const Buffer<Index> before = std::move(labels).move_to(device);
    Buffer<Index> least(device, walk.rows);
    for_each_row(device, walk.rows, LeastLabel{rows_of(walk), before.data(), least.data()});
    labels = std::move(least).move_to(host);
    for (Index& label : labels.span()) label = labels.data()[label];
  }
  Buffer<Offset> next(host, walk.rows, 0);
  for (const Index label : labels.span()) ++next.data()[label];
  host.backend().exclusive_sum(next.data(), next.size());
  for (Index& label : labels.span()) label = static_cast<Index>(next.data()[label]++);
  return labels;
}

Csr<Chance> renumbered(const Csr<Chance>& walk, const Buffer<Index>& numbers) {
  const Device& device = walk.offsets.device();
  const Device host = device.host();
  const Buffer<Offset> before = walk.offsets.copy_to(host);
  Buffer<Offset> offsets(host, before.size(), 0);
  for (Index row = 0; row < walk.rows; ++row) {
    offsets.data()[numbers.data()[row]] = before.data()[row + 1] - before.data()[row];
  }
  host.backend().exclusive_sum(offsets.data(), offsets.size());
  Csr<Chance> out{walk.rows, walk.cols, std::move(offsets).move_to(device),
                  Buffer<Index>(device, walk.entries()), Buffer<Chance>(device, walk.entries())};
  if (!device.is_cuda()) {
    renumber_on_cpu(walk, numbers.data(), out);
    return out;
  }
  const Buffer<Index> on_device = numbers.copy_to(device);
  Buffer<Index> scratch(device, walk.entries());
  for_each_row(
      device, walk.rows,
      RenumberRow{rows_of(walk),
                  on_device.data(),
                  scratch.data(),
                  {{0, walk.rows}, out.offsets.data(), out.columns.data(), out.values.data()}});
  return out;
}

Buffer<Index> inverse_of(const Buffer<Index>& numbers) {
  Buffer<Index> inverse(numbers.device(), numbers.size());
  for (Index vertex = 0; vertex < numbers.size(); ++vertex) {
    inverse.data()[numbers.data()[vertex]] = vertex;
  }
  return inverse;
}

}  // namespace yoke::spgemm::detail::markov
