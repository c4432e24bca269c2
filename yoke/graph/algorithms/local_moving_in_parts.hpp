#pragma once

#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/contraction_in_parts.hpp>
#include <yoke/graph/algorithms/local_moving.hpp>

/// Local moving on a graph in parts. The batches and the choices are those of one part, as they
/// follow from the whole graph's numbers and from integers.
///
/// A community's volume is held at its home in a directory. For each batch, a part fetches those of
/// the communities that its choosers can see, and the Mover's functions then know each community by
/// the number of its request. The changes of volume go back the same way.
namespace yoke::graph::detail {

/// As `move_vertices`, on a level that the first part has gathered. That part fetches the volumes
/// of the level's communities once, and then needs no messages until the moves are over.
template <class Engine>
std::uint32_t move_gathered(Engine& engine, Engine& alone, const KeyTables& tables,
                            BlockCyclic homes, const Mover& mover, std::uint32_t most_rounds,
                            double tolerance) {
  const Vertex count = mover.vertices;
  Buffer<Vertex> keys(engine.device(), 2 * Offset{count});
  Vertex* const key = keys.data();
  engine.for_each(count, [=] YOKE_FN(Offset v) {
    key[v] = mover.communities[v];
    key[count + v] = mover.names[v];
  });
  KeyRequests requests = request_keys(engine, homes, key, keys.size());
  const Offset width = mover.totals.directed ? 2 : 1;
  Buffer<Weight> totals = fetch_values(engine, requests.plan, mover.totals.data, width);
  Buffer<Weight> changes = totals.copy_to(engine.device());

  Mover renamed = mover;
  renamed.totals.data = totals.data();
  renamed.communities = requests.request_of.data();
  renamed.names = renamed.communities + count;
  renamed.true_names = requests.keys.data();
  const Offset rounds =
      count == 0 ? 0 : move_vertices(alone, tables, renamed, most_rounds, tolerance);

  Weight* const change = changes.data();
  engine.for_each(changes.size(),
                  [=] YOKE_FN(Offset i) { change[i] = renamed.totals.data[i] - change[i]; });
  engine.for_each(count, [=] YOKE_FN(Offset v) {
    mover.communities[v] = renamed.true_names[renamed.communities[v]];
  });
  add_values(engine, requests.plan, changes, mover.totals.data, width);
  return static_cast<std::uint32_t>(engine.link()->sum(rounds));
}

template <class Engine>
class MovesInParts {
 public:
  /// In `mover`, the communities and the bounds cover the ghosts too, and the totals are those
  /// whose home is this part. `copies` has, for each of the halo's places, the address of its
  /// ghost.
  MovesInParts(Engine& engine, Engine& alone, const KeyTables& tables, const MultigraphPart& part,
               const Buffer<Address>& copies, BlockCyclic homes, const Mover& mover, bool refines)
      : engine_(engine),
        alone_(alone),
        tables_(tables),
        part_(part),
        copies_(copies),
        homes_(homes),
        mover_(mover),
        refines_(refines),
        waiting_(engine.device(), part.ids.size()),
        wishes_(engine.device(), part.owned, Wish{.batch = no_batch}),
        seen_(engine.device(), part.ids.size(), 0),
        names_(engine.device(), part.owned),
        targets_(engine.device(), refines ? homes.share_of(engine.link()->rank()) : 0, no_vertex) {}

  /// As `move_vertices`.
  std::uint32_t run(std::uint32_t most_rounds, double tolerance, const Progress& progress) {
    const Adjacency lists = tables_.lists();
    std::uint8_t* const waiting = waiting_.data();
    engine_.for_each(waiting_.size(), [=] YOKE_FN(Offset v) {
      waiting[v] = lists.degree(static_cast<Vertex>(v)) > 0 ? 1 : 0;
    });
    for (std::uint32_t round = 1, batch = 0;; ++round) {
      engine_.report(progress);
      Offset gained = 0;
      for (; batch < round << mover_.cell_bits; ++batch) gained += take_batch(batch);
      if (engine_.link()->sum(gained) <= gain_of(tolerance) || round == most_rounds) return round;
    }
  }

  // nvcc wants the functions that hold lambdas to be public.

  /// The waiting vertices whose turn it is, which then wait no longer.
  Buffer<Vertex> call_up(std::uint32_t batch) {
    const auto loops = loops_of(engine_);
    const Mover mover = mover_;
    const Vertex* const id = part_.ids.data();
    std::uint8_t* const waiting = waiting_.data();
    const auto is_called = [=] YOKE_FN(Offset v) {
      if (waiting[v] == 0 || mover.member_of(id[v] >> mover.cell_bits, batch) != id[v])
        return false;
      waiting[v] = 0;
      return true;
    };
    return yoke::detail::members_of(loops,
                                    yoke::detail::select_where(loops, part_.owned, is_called));
  }

  /// The choosers, and those of their neighbours whose communities they may join.
  Buffer<Vertex> within_sight(const Buffer<Vertex>& choosers) {
    const auto loops = loops_of(engine_);
    const Adjacency lists = tables_.lists();
    Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(engine_.device(), part_.ids.size());
    Buffer<Offset> starts(engine_.device(), choosers.size() + 1, 0);
    const Vertex* const chooser = choosers.data();
    std::uint64_t* const words = bitmap.data();
    Offset* const start = starts.data();
    engine_.for_each(choosers.size(), [=] YOKE_FN(Offset i) {
      start[i] = lists.degree(chooser[i]);
      yoke::detail::include(words, chooser[i]);
    });
    const yoke::detail::Entries arcs{start, static_cast<Index>(choosers.size()),
                                     exclusive_sum(starts)};
    const Vertex* const bounds = mover_.bounds;
    loops.for_each(arcs, [=] YOKE_FN(Vertex i, Offset arc) {
      const Vertex neighbour = lists.begin(chooser[i])[arc - start[i]];
      if (bounds == nullptr || bounds[neighbour] == bounds[chooser[i]])
        yoke::detail::include(words, neighbour);
    });
    return yoke::detail::members_of(loops, yoke::detail::selection_of(loops, std::move(bitmap)));
  }

  /// Requests the communities within sight and those of the choosers' names, and notes which
  /// request stands for each. In a refinement, a vertex's name is its own number.
  KeyRequests request_communities(const Buffer<Vertex>& choosers) {
    const Buffer<Vertex> vertices = within_sight(choosers);
    const Offset count = vertices.size();
    Buffer<Vertex> keys(engine_.device(), count + choosers.size());
    const Vertex* const vertex = vertices.data();
    const Vertex* const chooser = choosers.data();
    const Vertex* const community = mover_.communities;
    const Vertex* const name = refines_ ? part_.ids.data() : mover_.names;
    Vertex* const key = keys.data();
    engine_.for_each(keys.size(), [=] YOKE_FN(Offset i) {
      key[i] = i < count ? community[vertex[i]] : name[chooser[i - count]];
    });
    KeyRequests requests = request_keys(engine_, homes_, key, keys.size());
    const Vertex* const request = requests.request_of.data();
    Vertex* const seen = seen_.data();
    Vertex* const seen_name = names_.data();
    engine_.for_each(keys.size(), [=] YOKE_FN(Offset i) {
      *(i < count ? seen + vertex[i] : seen_name + chooser[i - count]) = request[i];
    });
    return requests;
  }

  void make_wishes(const Buffer<Vertex>& choosers, const KeyRequests& requests,
                   std::uint32_t batch) {
    Buffer<Weight> totals = fetch_values(engine_, requests.plan, mover_.totals.data, width());
    if (choosers.empty()) return;
    Mover mover = mover_;
    mover.cell_bits = 0;  // Each vertex has a wish of its own.
    mover.totals.data = totals.data();
    mover.communities = seen_.data();
    mover.names = names_.data();
    mover.waiting = waiting_.data();
    mover.wishes = wishes_.data();
    mover.true_names = requests.keys.data();
    const Vertex* const called = choosers.data();
    const Vertex* const id = part_.ids.data();
    const auto chooser = [=] YOKE_FN(Offset i) {
      const Vertex v = called[i];
      return mover.bounds == nullptr || mover.is_alone(v, mover.names[v]) ? v : no_vertex;
    };
    const auto link = [=] YOKE_FN(Edge edge) { return mover.link(edge); };
    const auto offer = [=]
        YOKE_FN(KeyTotal<Weight> sum) { return mover.offer(sum, id[sum.vertex]); };
    const auto choose = [=] YOKE_FN(Vertex v, Offer best) { return mover.choose(v, best, batch); };
    const auto tell = [=] YOKE_FN(Edge edge) { mover.tell(edge); };
    alone_.run(gather_by_key(Indices(choosers.size()), tables_, combine::sum, link, BestOffer{},
                             offer, choose)
                   .at(chooser)
                   .then(tell));
  }

  /// In a refinement: for each request, the part that the vertex of that number wishes to join.
  Buffer<Vertex> exchange_wishes(const Buffer<Vertex>& choosers, const KeyRequests& requests,
                                 std::uint32_t batch) {
    Buffer<Vertex> targets(engine_.device(), requests.keys.size(), no_vertex);
    const Vertex* const chooser = choosers.data();
    const Vertex* const name = names_.data();
    const Vertex* const key = requests.keys.data();
    const Wish* const wishes = wishes_.data();
    Vertex* const target = targets.data();
    engine_.for_each(choosers.size(), [=] YOKE_FN(Offset i) {
      const Wish wish = wishes[chooser[i]];
      if (wish.batch == batch) target[name[wish.vertex]] = key[wish.community];
    });
    lower_at(engine_, targets_, requests.plan.places, requests.plan.send(targets));
    targets = fetch_values(engine_, requests.plan, targets_.data());
    const Vertex* const place = requests.plan.places.data();
    const VertexView<Vertex> at_home(targets_.data());
    engine_.for_each(requests.plan.places.size(),
                     [=] YOKE_FN(Offset i) { at_home.store(place[i], no_vertex); });
    return targets;
  }

  /// As the Mover's `move`, for all the choosers. A wish that has to wait is made void.
  Offset grant_wishes(const Buffer<Vertex>& choosers, const KeyRequests& requests,
                      std::uint32_t batch) {
    const Buffer<Vertex> targets =
        refines_ ? exchange_wishes(choosers, requests, batch) : Buffer<Vertex>();
    Buffer<Weight> changes(engine_.device(), requests.keys.size() * width(), 0);
    const Volumes change{changes.data(), mover_.totals.directed};
    const Mover mover = mover_;
    const Vertex* const chooser = choosers.data();
    const Vertex* const id = part_.ids.data();
    const Vertex* const key = requests.keys.data();
    const Vertex* const seen = seen_.data();
    const Vertex* const target = targets.data();
    std::uint8_t* const waiting = waiting_.data();
    Wish* const wishes = wishes_.data();
    const auto grant = [=] YOKE_FN(yoke::detail::Sum & gained, Offset i) {
      const Vertex v = chooser[i];
      const Wish wish = wishes[v];
      if (wish.batch != batch) return;
      if (mover.bounds == nullptr) {
        gained.value += wish.gain;
      } else if (const Vertex theirs = target[wish.community];
                 theirs != no_vertex && Mover::must_wait(id[v], key[wish.community], theirs)) {
        waiting[v] = 1;
        wishes[v].batch = no_batch;
        gained.value += theirs != id[v] ? wish.gain : 0;
        return;
      }
      change.add(seen[v], Volume{} - mover.volumes[v]);
      change.add(wish.community, mover.volumes[v]);
      mover.communities[v] = key[wish.community];
    };
    const yoke::detail::Indices all{choosers.size()};
    const Offset gained = loops_of(engine_).template reduce<yoke::detail::Sum>(all, grant).value;
    add_values(engine_, requests.plan, changes, mover_.totals.data, width());
    return gained;
  }

  /// Tells the ghosts of the vertices that moved.
  void refresh_ghosts(std::uint32_t batch) {
    const Vertex* const shared = part_.halo.places.data();
    const Address* const copy = copies_.data();
    const Wish* const wishes = wishes_.data();
    const ExchangePlan plan = plan_exchange(engine_, copies_.size(), [=] YOKE_FN(Offset i) {
      return wishes[shared[i]].batch == batch ? copy[i] : no_address;
    });
    Buffer<Vertex> updates(engine_.device(), plan.items.size());
    const Offset* const item = plan.items.data();
    Vertex* const community = mover_.communities;
    Vertex* const update = updates.data();
    engine_.for_each(updates.size(),
                     [=] YOKE_FN(Offset i) { update[i] = community[shared[item[i]]]; });
    const Buffer<Vertex> arrived = plan.send(updates);
    const Vertex* const ghost = plan.places.data();
    const Vertex* const theirs = arrived.data();
    engine_.for_each(arrived.size(), [=] YOKE_FN(Offset i) { community[ghost[i]] = theirs[i]; });
  }

  /// Passes the ghosts that are waiting to their owners.
  void wake_owners() {
    const Offset* const ghost = part_.halo.items.data();
    const Address* const owner = part_.halo.addresses.data();
    std::uint8_t* const waiting = waiting_.data();
    const ExchangePlan plan = plan_exchange(
        engine_, part_.halo.items.size(),
        [=] YOKE_FN(Offset i) { return waiting[ghost[i]] != 0 ? owner[i] : no_address; });
    const Offset sent = plan.items.size();
    const Offset* const item = plan.items.data();
    const Vertex* const place = plan.places.data();
    engine_.for_each(sent + plan.places.size(), [=] YOKE_FN(Offset i) {
      if (i < sent) {
        waiting[ghost[item[i]]] = 0;
      } else {
        atomic::poke<std::uint8_t>(waiting + place[i - sent], 1);
      }
    });
  }

 private:
  [[nodiscard]] Offset width() const { return mover_.totals.directed ? 2 : 1; }

  Offset take_batch(std::uint32_t batch) {
    const Buffer<Vertex> choosers = call_up(batch);
    const KeyRequests requests = request_communities(choosers);
    if (requests.plan.idle) return 0;
    make_wishes(choosers, requests, batch);
    const Offset gained = grant_wishes(choosers, requests, batch);
    refresh_ghosts(batch);
    if (!refines_) wake_owners();
    return gained;
  }

  Engine& engine_;
  Engine& alone_;
  const KeyTables& tables_;
  const MultigraphPart& part_;
  const Buffer<Address>& copies_;
  BlockCyclic homes_;
  Mover mover_;
  bool refines_;  ///< The Mover cannot tell in a part without vertices, whose bounds are null.
  Buffer<std::uint8_t> waiting_;
  Buffer<Wish> wishes_;
  Buffer<Vertex> seen_;     ///< For each vertex within sight, the request of its community.
  Buffer<Vertex> names_;    ///< For each chooser, the request of its name.
  Buffer<Vertex> targets_;  ///< A directory of the wishes of one batch of a refinement.
};

}  // namespace yoke::graph::detail
