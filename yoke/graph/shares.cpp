#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include <yoke/graph/halo/results.hpp>
#include <yoke/graph/shares.hpp>

namespace yoke::graph {

Buffer<Vertex> owned_vertices(const Graph& graph, int local_part) {
  const std::vector<detail::Part>& parts = graph.storage().parts;
  if (local_part < 0 || local_part >= std::ssize(parts)) {
    throw InputError(fmt::format("there is no local part {}: this process has {}, from 0",
                                 local_part, parts.size()));
  }
  const detail::Part& part = parts[local_part];
  const Device host = graph.group().devices()[local_part].host();
  if (graph.parts() > 1) {
    const Buffer<Vertex>& ids = part.halo.host_ids.empty() ? part.halo.ids : part.halo.host_ids;
    return Buffer<Vertex>::borrow(host, const_cast<Vertex*>(ids.data()), part.owned);
  }
  Buffer<Vertex> all(host, part.owned);
  std::iota(all.data(), all.data() + all.size(), 0);
  return all;
}

namespace detail {

void require_share(const Graph& graph, int local_part, std::size_t size) {
  const Vertex owned = graph.storage().parts.at(local_part).owned;
  if (size == owned) return;
  throw InputError(fmt::format("part {} owns {} vertices, but its share has {} values",
                               graph.group().first_local() + local_part, owned, size));
}

void UntypedShares::gather(const Graph& graph, void* whole) const {
  if (graph.parts() == 1) {
    graph.device().backend().copy(whole, values.front(), graph.vertices() * width);
    return;
  }
  graph.group().run([&](yoke::detail::Communicator& link) {
    const int local = graph.group().local_index(link.rank());
    ResultMover{graph.storage().parts[local], graph.part_sizes(), link}.assemble(values[local],
                                                                                 width, whole);
  });
}

void UntypedShares::read(const Graph& graph, std::span<const Vertex> vertices, void* found) const {
  // Beyond so many, one copy of a GPU's whole share is quicker than a copy for each.
  constexpr std::size_t few = 64;
  for (const Vertex v : vertices) require_vertex(graph.storage().summary, v);
  graph.group().run([&](yoke::detail::Communicator& link) {
    const int local = graph.group().local_index(link.rank());
    const Part& part = graph.storage().parts[local];
    auto* const data = static_cast<std::byte*>(const_cast<void*>(values[local]));
    auto share = Buffer<std::byte>::borrow(link.device(), data, part.owned * width);
    if (link.device().is_cuda() && vertices.size() > few) {
      share = share.copy_to(link.device().host());
    }
    std::vector<Offset> asked;
    std::vector<std::byte> answers;
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      const Vertex v = part.find(vertices[i]);
      if (v >= part.owned) continue;
      asked.push_back(i);
      answers.resize(asked.size() * width);
      share.device().backend().copy(&answers[answers.size() - width], share.data() + v * width,
                                    width);
    }
    asked = link.all_gather_v(asked);
    answers = link.all_gather_v(answers);
    for (std::size_t i = 0; local == 0 && i < asked.size(); ++i) {
      std::memcpy(static_cast<std::byte*>(found) + asked[i] * width, &answers[i * width], width);
    }
  });
}

}  // namespace detail
}  // namespace yoke::graph
