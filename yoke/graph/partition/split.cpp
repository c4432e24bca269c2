#include <algorithm>
#include <utility>

#include <yoke/graph/partition/split.hpp>

namespace yoke::graph::detail {
namespace {

/// A part's vertices by their numbers in the graph: those it owns, then its ghosts.
struct Numbering {
  std::vector<Vertex> ids;
  Vertex owned = 0;
};

Numbering number_part(const Edges& edges, std::span<const int> owners, int part) {
  Numbering numbering;
  std::vector<bool> is_ghost(owners.size());
  for (Vertex v = 0; v < owners.size(); ++v) {
    if (owners[v] != part) continue;
    numbering.ids.push_back(v);
    for (const Adjacency& lists : {edges.out, edges.in}) {
      for (const Vertex w : std::span(lists.begin(v), lists.end(v)))
        is_ghost[w] = owners[w] != part;
    }
  }
  numbering.owned = static_cast<Vertex>(numbering.ids.size());
  for (Vertex v = 0; v < owners.size(); ++v) {
    if (is_ghost[v]) numbering.ids.push_back(v);
  }
  return numbering;
}

/// The owned vertices' lists in the part's own numbers, given as `local`.
Lists renumber(const Adjacency& lists, const Numbering& numbering, std::span<const Vertex> local,
               const Device& host) {
  const auto owned = std::span(numbering.ids).first(numbering.owned);
  Offset arcs = 0;
  for (const Vertex v : owned) arcs += lists.degree(v);
  const auto size = static_cast<Vertex>(numbering.ids.size());
  Coo entries{size, size, Buffer<Index>(host, arcs), Buffer<Index>(host, arcs),
              Buffer<double>(host, lists.weights != nullptr ? arcs : 0)};
  Offset next = 0;
  for (const Vertex v : owned) {
    for (Offset e = lists.offsets[v]; e < lists.offsets[v + 1]; ++e, ++next) {
      entries.row_of.data()[next] = local[v];
      entries.column_of.data()[next] = local[lists.neighbours[e]];
      if (lists.weights != nullptr) entries.values.data()[next] = lists.weights[e];
    }
  }
  return lists_of(compress(std::move(entries), {}, host));
}

}  // namespace

std::vector<int> block_owners(const Part& whole, int parts) {
  const Adjacency out = whole.out.view();
  const Offset share = (whole.owned + out.arcs) / parts + 1;
  std::vector<int> owners(whole.owned);
  for (Vertex v = 0; v < whole.owned; ++v)
    owners[v] = static_cast<int>((v + out.offsets[v]) / share);
  return owners;
}

std::vector<Part> split(const Part& whole, std::span<const int> owners, int parts,
                        const Device& host) {
  const Edges edges = whole.edges();
  std::vector<Part> result(parts);
  std::vector<Vertex> local(whole.owned);
  for (int p = 0; p < parts; ++p) {
    const Numbering numbering = number_part(edges, owners, p);
    for (Vertex v = 0; v < numbering.ids.size(); ++v) local[numbering.ids[v]] = v;
    Part& part = result[p];
    part.owned = numbering.owned;
    part.ids = Buffer<Vertex>(host, numbering.ids);
    part.out = renumber(edges.out, numbering, local, host);
    if (whole.in) part.in = renumber(edges.in, numbering, local, host);
    part.ghosts_from.resize(parts);
    part.ghosts_at.resize(parts);
  }
  for (int p = 0; p < parts; ++p) {
    for (Vertex ghost = result[p].owned; ghost < result[p].with_ghosts(); ++ghost) {
      const Vertex id = result[p].ids.data()[ghost];
      Part& owner = result[owners[id]];
      result[p].ghosts_from[owners[id]].push_back(ghost);
      owner.ghosts_at[p].push_back(owner.find(id));
    }
  }
  return result;
}

}  // namespace yoke::graph::detail
