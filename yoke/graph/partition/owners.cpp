#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/partition/owners.hpp>
#include <yoke/graph/partition/runs.hpp>

namespace yoke::graph::detail {

Owners::Owners(std::span<const Index> block_starts)
    : block_starts_(block_starts.begin(), block_starts.end()), run_starts_(block_starts_) {}

Owners::Owners(std::span<const Index> block_starts, Buffer<Owner> of_rows, Communicator& link)
    : block_starts_(block_starts.begin(), block_starts.end()), of_rows_(std::move(of_rows)) {
  const std::span<const Owner> rows = of_rows_.span();
  const std::vector<Owner> ends = link.all_gather_v(
      rows.empty() ? std::vector<Owner>() : std::vector{rows.front(), rows.back()});
  if (link.any(!std::ranges::is_sorted(rows)) || !std::ranges::is_sorted(ends)) return;
  std::vector<Index> before(link.size());
  for (int part = 0; part < link.size(); ++part) {
    before[part] =
        static_cast<Index>(std::ranges::lower_bound(rows, static_cast<Owner>(part)) - rows.begin());
  }
  before = link.all_to_all(before);
  run_starts_ = link.all_gather(std::reduce(before.begin(), before.end()));
  run_starts_.push_back(block_starts_.back());
}

Buffer<Owner> Owners::of(std::span<Vertex> vertices, Communicator& link) const {
  const Device host = link.device().host();
  std::vector<Offset> starts;
  starts.reserve(block_starts_.size());
  for (const Index start : block_starts_) {
    starts.push_back(std::ranges::lower_bound(vertices, start) - vertices.begin());
  }
  const Runs<Vertex> asked = all_to_all_runs(vertices.data(), starts, link);
  Buffer<Owner> answers(host, asked.elements.size());
  yoke::detail::for_each_index(
      host, answers.size(), [&, first = block_starts_[link.rank()]](std::size_t i) {
        answers.data()[i] = of_rows_.data()[asked.elements.data()[i] - first];
      });
  return all_to_all_runs(answers.data(), asked.starts, link).elements;
}

Owners random_owners(std::span<const Index> block_starts, Communicator& link) {
  // Not a salt that the example graphs draw with, lest the owners follow their edges.
  constexpr std::uint64_t salt = 1000;
  const Device host = link.device().host();
  const int parts = link.size();
  const Index first = block_starts[link.rank()];
  Buffer<Owner> owners(host, block_starts[link.rank() + 1] - first);
  yoke::detail::for_each_index(host, owners.size(), [&](std::size_t row) {
    owners.data()[row] = static_cast<Owner>(yoke::detail::mix(first + row, salt) % parts);
  });
  return {block_starts, std::move(owners), link};
}

Owner given_owner(Vertex vertex, const OwnerOf& owner_of, int parts) {
  const int owner = owner_of(vertex);
  if (owner >= 0 && owner < parts) return static_cast<Owner>(owner);
  throw InputError(
      fmt::format("the partition puts vertex {} in part {}, but the graph has {}, from 0", vertex,
                  owner, parts));
}

Owners given_owners(std::span<const Index> block_starts, const OwnerOf& owner_of,
                    Communicator& link) {
  const Device host = link.device().host();
  const int parts = link.size();
  const Index first = block_starts[link.rank()];
  Buffer<Owner> owners(host, block_starts[link.rank() + 1] - first);
  const std::uint64_t digest =
      yoke::detail::sum_over(host, block_starts.back(), [&](std::size_t v) {
        const Owner owner = given_owner(static_cast<Vertex>(v), owner_of, parts);
        if (v >= first && v - first < owners.size()) owners.data()[v - first] = owner;
        return yoke::detail::mix(v, owner);
      });
  if (std::ranges::count(link.all_gather(digest), digest) != parts) {
    throw InputError("the partitioner must give a vertex the same part each time, in every rank");
  }
  return {block_starts, std::move(owners), link};
}

}  // namespace yoke::graph::detail
