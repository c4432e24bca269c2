#pragma once

#include <algorithm>
#include <utility>

#include <yoke/graph/algorithms/exchange_plan.hpp>
#include <yoke/graph/algorithms/id_table.hpp>

/// A distributed directory: an array with an entry for each number below some size, of which every
/// part holds a share. Any part can work out a number's *home*, and read or change its entry there.
namespace yoke::graph::detail {

/// Deals the numbers below `size` to the parts in turn, a block at a time.
struct BlockCyclic {
  Vertex size = 0;
  Vertex parts = 1;
  Vertex block = 1;

  /// With one block each, the parts' numbers ascend from part to part.
  static BlockCyclic over(const Graph& graph, Vertex size, Offset blocks_each = 1) {
    const auto parts = static_cast<Vertex>(graph.parts());
    return {size, parts,
            static_cast<Vertex>(std::max<Offset>(size, 1) - 1) /
                    static_cast<Vertex>(parts * blocks_each) +
                1};
  }

  [[nodiscard]] YOKE_FN Vertex home_of(Vertex number) const { return number / block % parts; }
  [[nodiscard]] YOKE_FN Vertex place_of(Vertex number) const {
    return number / block / parts * block + number % block;
  }
  [[nodiscard]] YOKE_FN Vertex number_at(Vertex part, Vertex place) const {
    return (place / block * parts + part) * block + place % block;
  }

  /// How many numbers a part has.
  [[nodiscard]] Vertex share_of(int part) const {
    const Offset round = Offset{block} * parts;
    const Offset rest = size % round;
    const Offset before = std::min(rest, Offset{block} * part);
    return static_cast<Vertex>(size / round * block + std::min<Offset>(rest - before, block));
  }
};

/// One request to its home for each distinct number in an array of keys.
struct KeyRequests {
  ExchangePlan plan;
  Buffer<Vertex> request_of;  ///< For each key; no_vertex if the key is.
  Buffer<Vertex> keys;        ///< For each request.
};

template <class Engine>
KeyRequests request_keys(Engine& engine, BlockCyclic homes, const Vertex* keys, Offset count) {
  Buffer<Vertex> slots = IdTable::storage_for(engine.device(), std::min<Offset>(count, homes.size));
  KeyRequests requests{.request_of = Buffer<Vertex>(engine.device(), count)};
  const IdTable table(slots);
  Vertex* const request_of = requests.request_of.data();
  engine.for_each(count, [=] YOKE_FN(Offset i) {
    request_of[i] = keys[i] == no_vertex ? no_vertex : table.insert(keys[i]);
  });
  requests.plan = plan_exchange(engine, slots.size(), [=] YOKE_FN(Offset slot) {
    const Vertex key = table.ids[slot];
    return key == no_vertex ? no_address : address_at(homes.home_of(key), homes.place_of(key));
  });

  // The table has done its work, and now holds each slot's request.
  requests.keys = Buffer<Vertex>(engine.device(), requests.plan.items.size());
  const Offset* const slot = requests.plan.items.data();
  Vertex* const distinct = requests.keys.data();
  engine.for_each(requests.keys.size(), [=] YOKE_FN(Offset request) {
    distinct[request] = table.ids[slot[request]];
    table.ids[slot[request]] = static_cast<Vertex>(request);
  });
  engine.for_each(count, [=] YOKE_FN(Offset i) {
    if (request_of[i] != no_vertex) request_of[i] = table.ids[request_of[i]];
  });
  return requests;
}

/// `values[index]` for each of the indices, and no_vertex for no_vertex.
template <class Engine>
Buffer<Vertex> values_at(Engine& engine, const Buffer<Vertex>& values,
                         const Buffer<Vertex>& indices) {
  Buffer<Vertex> results(engine.device(), indices.size());
  const Vertex* const value = values.data();
  const Vertex* const index = indices.data();
  Vertex* const result = results.data();
  engine.for_each(results.size(), [=] YOKE_FN(Offset i) {
    result[i] = index[i] == no_vertex ? no_vertex : value[index[i]];
  });
  return results;
}

/// Lowers `least[index]` to the value that goes with each index but no_vertex.
template <class Engine>
void lower_at(Engine& engine, Buffer<Vertex>& least, const Buffer<Vertex>& indices,
              const Buffer<Vertex>& values) {
  const VertexView<Vertex> entry(least.data());
  const Vertex* const index = indices.data();
  const Vertex* const value = values.data();
  engine.for_each(indices.size(), [=] YOKE_FN(Offset i) {
    if (index[i] != no_vertex) entry.lower(index[i], value[i]);
  });
}

/// Each key's entry in a directory, of which this part has `entries`.
template <class Engine>
Buffer<Vertex> look_up_keys(Engine& engine, const KeyRequests& requests,
                            const Buffer<Vertex>& entries) {
  return values_at(engine, fetch_values(engine, requests.plan, entries.data()),
                   requests.request_of);
}

/// Lowers each key's entry to the value that goes with the key.
template <class Engine>
void lower_at_keys(Engine& engine, const KeyRequests& requests, const Buffer<Vertex>& values,
                   Buffer<Vertex>& entries) {
  Buffer<Vertex> least(engine.device(), requests.keys.size(), no_vertex);
  lower_at(engine, least, requests.request_of, values);
  lower_at(engine, entries, requests.plan.places, requests.plan.send(least));
}

/// The numbers whose home is this part.
template <class Engine>
Buffer<Vertex> numbers_at_home(Engine& engine, BlockCyclic homes) {
  const int part = engine.link()->rank();
  Buffer<Vertex> numbers(engine.device(), homes.share_of(part));
  Vertex* const number = numbers.data();
  engine.for_each(numbers.size(), [=] YOKE_FN(Offset place) {
    number[place] = homes.number_at(static_cast<Vertex>(part), static_cast<Vertex>(place));
  });
  return numbers;
}

/// Whether two arrays differ in any part.
template <class Engine>
bool differ_anywhere(Engine& engine, const Buffer<Vertex>& these, const Buffer<Vertex>& those) {
  const Vertex* const a = these.data();
  const Vertex* const b = those.data();
  const auto compare = [=]
      YOKE_FN(yoke::detail::Sum & sum, Offset i) { sum.value += a[i] != b[i] ? 1 : 0; };
  const yoke::detail::Indices all{these.size()};
  return engine.link()->any(
      loops_of(engine).template reduce<yoke::detail::Sum>(all, compare).value > 0);
}

}  // namespace yoke::graph::detail
