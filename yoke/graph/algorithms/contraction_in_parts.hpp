#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/directory.hpp>
#include <yoke/graph/contraction.hpp>

/// Contraction of a graph in parts. The new vertices get the numbers that `contract` would give
/// them in one part. Each part contracts its own lists, and sends the results to the new vertices'
/// owners, which contract them once more.
namespace yoke::graph::detail {

/// One part of a Multigraph whose lists are symmetric. The owned vertices come first.
struct MultigraphPart {
  Vertex owned = 0;
  Buffer<Vertex> ids;  ///< The whole graph's number for each vertex, and no_vertex for padding.
  /// A directory over those numbers. After a contraction, the homes are the owners.
  BlockCyclic homes;
  ExchangePlan halo;
  bool gathered = false;  ///< Whether the first part owns it all, with the whole graph's numbers.
};

struct PartContraction {
  Multigraph graph;
  MultigraphPart part;
  /// Its keys are the new vertices that the old ones, ghosts included, became.
  KeyRequests vertex_of;
};

/// Large groups tend to have low numbers, so each part gets many blocks. They are as long as that
/// allows, as neighbours tend to have close numbers.
inline constexpr Offset blocks_for_each_owner = 64;

/// Numbers the labels that are in use, in their order, and chooses the new graph's owners.
template <class Engine>
KeyRequests number_labels(Engine& engine, const Buffer<Vertex>& labels, Vertex bound,
                          Offset most_gathered, MultigraphPart& coarse) {
  yoke::detail::Communicator& link = *engine.link();
  const BlockCyclic homes = BlockCyclic::over(engine.graph(), bound);
  const KeyRequests used = request_keys(engine, homes, labels.data(), labels.size());
  Buffer<std::uint64_t> bitmap =
      yoke::detail::empty_bitmap(engine.device(), homes.share_of(link.rank()));
  std::uint64_t* const words = bitmap.data();
  const Vertex* const place = used.plan.places.data();
  engine.for_each(used.plan.places.size(),
                  [=] YOKE_FN(Offset i) { yoke::detail::include(words, place[i]); });
  const yoke::detail::Selection here =
      yoke::detail::selection_of(loops_of(engine), std::move(bitmap));
  const yoke::detail::PrefixSum groups = link.exclusive_scan(here.count);

  Buffer<Vertex> answers(engine.device(), used.plan.places.size());
  Vertex* const answer = answers.data();
  const yoke::detail::Ranks ranks = here.ranks();
  const Offset before = groups.before;
  engine.for_each(answers.size(), [=] YOKE_FN(Offset i) {
    answer[i] = static_cast<Vertex>(before + ranks.rank(place[i]));
  });
  const Buffer<Vertex> numbers = used.plan.reply(answers);

  const auto size = static_cast<Vertex>(groups.total);
  coarse.homes = BlockCyclic::over(engine.graph(), size, blocks_for_each_owner);
  coarse.gathered = size <= most_gathered;
  if (coarse.gathered) coarse.homes.block = std::max<Vertex>(size, 1);
  KeyRequests vertex_of = request_keys(engine, coarse.homes, numbers.data(), numbers.size());
  vertex_of.request_of = values_at(engine, vertex_of.request_of, used.request_of);
  return vertex_of;
}

/// Sends each request's list to its home. The result has a list for each of the plan's places, in
/// which the neighbours are keys.
template <class Engine>
Multigraph send_lists_home(Engine& engine, const KeyRequests& requests, Multigraph ours) {
  const ExchangePlan& plan = requests.plan;
  Buffer<Offset> lengths(engine.device(), ours.vertices);
  const Adjacency lists = ours.lists;
  Offset* const length = lengths.data();
  engine.for_each(lengths.size(),
                  [=] YOKE_FN(Offset v) { length[v] = lists.degree(static_cast<Vertex>(v)); });
  Multigraph theirs{.offsets = plan.send(lengths)};
  theirs.offsets.resize(plan.places.size() + 1);
  theirs.offsets.set(plan.places.size(), 0);
  exclusive_sum(theirs.offsets);

  const std::vector<Offset> sent = entry_starts(ours.offsets, plan.sent);
  const std::vector<Offset> received = entry_starts(theirs.offsets, plan.received);
  ours.neighbours = values_at(engine, requests.keys, ours.neighbours);
  theirs.neighbours = exchange_runs(*plan.link, ours.neighbours, sent, received);
  ours.neighbours = {};
  theirs.weights = exchange_runs(*plan.link, ours.weights, sent, received);
  return theirs;
}

/// Makes a ghost of each neighbour that another part owns, and gives the neighbours the part's own
/// numbers, plus `shift`.
template <class Engine>
void find_ghosts(Engine& engine, MultigraphPart& part, Buffer<Vertex>& neighbours, Offset shift) {
  const auto self = static_cast<Vertex>(engine.link()->rank());
  const BlockCyclic homes = part.homes;
  Buffer<Vertex> foreign(engine.device(), neighbours.size());
  Vertex* const neighbour = neighbours.data();
  Vertex* const key = foreign.data();
  engine.for_each(neighbours.size(), [=] YOKE_FN(Offset arc) {
    key[arc] = homes.home_of(neighbour[arc]) == self ? no_vertex : neighbour[arc];
  });
  KeyRequests ghosts = request_keys(engine, homes, key, foreign.size());

  part.ids = numbers_at_home(engine, homes);
  part.owned = static_cast<Vertex>(part.ids.size());
  part.ids.resize(part.owned + ghosts.keys.size());
  if (shift + part.ids.size() > max_dimension)
    throw InputError("a part has too many vertices to contract; use more parts");
  const Vertex owned = part.owned;
  const Vertex* const ghost_of = ghosts.request_of.data();
  engine.for_each(neighbours.size(), [=] YOKE_FN(Offset arc) {
    const Vertex ghost = ghost_of[arc];
    neighbour[arc] = static_cast<Vertex>(shift) +
                     (ghost == no_vertex ? homes.place_of(neighbour[arc]) : owned + ghost);
  });
  const Vertex* const ghost_id = ghosts.keys.data();
  Vertex* const id = part.ids.data();
  Offset* const item = ghosts.plan.items.data();
  engine.for_each(ghosts.keys.size(), [=] YOKE_FN(Offset ghost) {
    id[owned + ghost] = ghost_id[ghost];
    item[ghost] = owned + ghost;
  });
  part.halo = std::move(ghosts.plan);
}

/// As `contract`, with a label below `bound` for each vertex and ghost. `alone` is an engine on the
/// same device whose graph is in one part. `weigh` must return whole numbers, and as it is made by
/// default must leave them as they are. The first part gets a result of up to `most_gathered`
/// vertices.
template <class Engine, class Weigh>
PartContraction contract_in_parts(Engine& engine, Engine& alone, const Multigraph& fine,
                                  const Buffer<Vertex>& labels, Vertex bound, Weigh weigh,
                                  Offset most_gathered) {
  PartContraction coarse;
  coarse.vertex_of = number_labels(engine, labels, bound, most_gathered, coarse.part);
  // Requests are in the order of their homes, so the lists can be sent as they lie.
  Multigraph pieces =
      send_lists_home(engine, coarse.vertex_of,
                      contract(alone, fine, coarse.vertex_of.request_of.data(), weigh).graph);
  const Offset count = coarse.vertex_of.plan.places.size();
  find_ghosts(engine, coarse.part, pieces.neighbours, count);

  // After the pieces come the new vertices themselves, with empty lists, for the arcs to point to.
  pieces.vertices = static_cast<Vertex>(count + coarse.part.ids.size());
  pieces.offsets.resize(Offset{pieces.vertices} + 1);
  Buffer<Vertex> vertices(engine.device(), pieces.vertices);
  const Offset arcs = pieces.neighbours.size();
  const Vertex* const place = coarse.vertex_of.plan.places.data();
  Offset* const offset = pieces.offsets.data();
  Vertex* const vertex = vertices.data();
  engine.for_each(vertices.size(), [=] YOKE_FN(Offset i) {
    vertex[i] = i < count ? place[i] : static_cast<Vertex>(i - count);
    if (i >= count) offset[i + 1] = arcs;
  });
  pieces.lists = {offset, pieces.neighbours.data(), pieces.weights.data(), arcs,
                  static_cast<Vertex>(std::min<Offset>(arcs, coarse.part.ids.size()))};
  // The two halves of `contract`, between which the pieces can be freed.
  Multigraph joined = join_lists(alone, pieces, vertex).graph;
  pieces = {};
  coarse.graph = merge_repeats(alone, joined, Weigh{});
  return coarse;
}

}  // namespace yoke::graph::detail
