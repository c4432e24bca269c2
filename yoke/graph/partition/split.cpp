#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/row_sharing.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/owners.hpp>
#include <yoke/graph/partition/renumber.hpp>
#include <yoke/graph/partition/runs.hpp>
#include <yoke/graph/partition/split.hpp>

namespace yoke::graph::detail {
namespace {

Owners choose_owners(const RowBlock<double>& block, const Summary& graph,
                     const GraphOptions& options, Communicator& link) {
  constexpr int max_parts = std::numeric_limits<Owner>::max();
  if (link.size() > max_parts) {
    throw InputError(fmt::format("a graph has at most {} parts, not {}", max_parts, link.size()));
  }
  if (const auto* owner_of = std::get_if<OwnerOf>(&options.partitioner)) {
    return given_owners(block.starts, *owner_of, link);
  }
  switch (std::get<Partitioner>(options.partitioner)) {
    case Partitioner::block:
      return Owners(block.starts);
    case Partitioner::random:
      return random_owners(block.starts, link);
    case Partitioner::metis:
      return metis_owners(block, graph, options.progress, link);
  }
  throw InputError("the partitioners are block, random and metis");
}

/// Sends each row's elements, which start at `offset_of(row)`, to its owner.
template <class T, class Offsets>
Buffer<T> send_to_owners(Buffer<T> elements, Offsets offset_of, std::span<const Owner> owners,
                         Communicator& link) {
  std::vector<Offset> lengths(link.size());
  // A block without arcs has no weights to send, but may be sent some.
  const std::size_t rows = elements.empty() ? 0 : owners.size();
  for (std::size_t row = 0; row < rows; ++row) {
    lengths[owners[row]] += offset_of(row + 1) - offset_of(row);
  }
  const std::vector<Offset> starts = starts_of(lengths);
  Buffer<T> packed(link.device().host(), elements.size());
  std::vector<Offset> next = starts;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<const T> run(elements.data() + offset_of(row),
                                 elements.data() + offset_of(row + 1));
    std::ranges::copy(run, packed.data() + next[owners[row]]);
    next[owners[row]] += run.size();
  }
  elements = {};
  return all_to_all_runs(packed.data(), starts, link).elements;
}

/// The rows that this part owns. They arrive in the order of their ids, as the blocks are in order.
Csr<double> owned_rows(RowBlock<double> block, std::span<const Owner> owners, Communicator& link) {
  const Device host = link.device().host();
  Csr<double>& rows = block.rows;
  const auto offset_of = [offsets = rows.offsets.data()](std::size_t row) { return offsets[row]; };

  Buffer<Vertex> degrees(host, rows.rows);
  for (Vertex row = 0; row < rows.rows; ++row) {
    degrees.data()[row] = static_cast<Vertex>(offset_of(row + 1) - offset_of(row));
  }
  degrees = send_to_owners(std::move(degrees), std::identity{}, owners, link);
  Buffer<Offset> offsets(host, degrees.size() + 1, 0);
  std::inclusive_scan(degrees.data(), degrees.data() + degrees.size(), offsets.data() + 1,
                      std::plus{}, Offset{0});
  return {static_cast<Vertex>(degrees.size()), rows.cols, std::move(offsets),
          send_to_owners(std::move(rows.columns), offset_of, owners, link),
          send_to_owners(std::move(rows.values), offset_of, owners, link)};
}

/// The vertices whose rows those are.
Buffer<Vertex> owned_ids(const RowBlock<double>& block, const Owners& owners, Communicator& link) {
  Buffer<Vertex> ids(link.device().host(), block.rows.rows);
  std::iota(ids.data(), ids.data() + ids.size(), block.starts[link.rank()]);
  if (owners.are_blocks()) return ids;
  return send_to_owners(std::move(ids), std::identity{}, owners.of_rows(), link);
}

}  // namespace

Part split(RowBlock<double> block, const Summary& graph, const GraphOptions& options,
           Communicator& link) {
  block = balance(std::move(block), link);
  const Owners owners = choose_owners(block, graph, options, link);
  const auto owned_lists = [&](RowBlock<double> lists) {
    if (owners.are_blocks()) return std::move(lists.rows);
    return owned_rows(std::move(lists), owners.of_rows(), link);
  };

  Buffer<Vertex> owned = owned_ids(block, owners, link);
  std::optional<Csr<double>> in;
  if (graph.directed) in = owned_lists(yoke::detail::transpose_shared(block, link, block.starts));
  Csr<double> out = owned_lists(std::move(block));
  return renumber(std::move(owned), std::move(out), std::move(in), owners, link);
}

PartSize size_of(const Part& part, const Device& host) {
  const auto others = part.halo.ids.span().subspan(part.owned);
  const Adjacency out = part.out.view();
  const Offset cut = yoke::detail::sum_over(host, part.owned, [&](std::size_t row) {
    const auto v = static_cast<Vertex>(row);
    return out.end(v) - std::lower_bound(out.begin(v), out.end(v), part.owned);
  });
  const auto ghosts = std::ssize(others) - std::ranges::count(others, no_vertex);
  return {part.owned, static_cast<Vertex>(ghosts), out.arcs, cut};
}

}  // namespace yoke::graph::detail
