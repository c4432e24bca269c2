#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/detail/selection.hpp>
#include <yoke/graph/algorithms/engine_loops.hpp>

/// Messages between the parts of a graph, for algorithms that reach beyond the ends of an edge.
/// They go from one device's memory to another's, and all parts make every call here together.
namespace yoke::graph::detail {

/// A part, above a place in one of its arrays.
using Address = std::uint64_t;
inline constexpr Address no_address = ~Address{0};

YOKE_FN inline Address address_at(Vertex part, Vertex place) { return Address{part} << 32 | place; }

template <class Engine>
Vertex owned_vertices(const Engine& engine) {
  const auto* const link = engine.link();
  return engine.graph().part_sizes()[link != nullptr ? link->rank() : 0].vertices;
}

/// Sends part p the values from `sent[p]` up to `sent[p + 1]`, and returns those that arrive, which
/// `received` delimits in the same way. Both count records of `width` values.
template <class T>
Buffer<T> exchange_runs(yoke::detail::Communicator& link, const Buffer<T>& values,
                        const std::vector<Offset>& sent, const std::vector<Offset>& received,
                        Offset width = 1) {
  Buffer<T> arrived(link.device(), received.back() * width);
  const auto messages = [&](const T* data, const std::vector<Offset>& starts) {
    std::vector<yoke::detail::PeerMessage> runs(link.size());
    for (int peer = 0; peer < link.size(); ++peer) {
      runs[peer] = {peer, const_cast<T*>(data) + starts[peer] * width,
                    (starts[peer + 1] - starts[peer]) * width * sizeof(T)};
    }
    return runs;
  };
  link.device().synchronize();
  link.send_receive(link.device(), messages(values.data(), sent),
                    messages(arrived.data(), received));
  return arrived;
}

/// Pairs some of this part's items with places in any parts, itself included. Its *requests* are
/// those items, in the order of the parts, and its *places* are where others' requests point here.
struct ExchangePlan {
  yoke::detail::Communicator* link = nullptr;
  Buffer<Offset> items;       ///< For each request.
  Buffer<Address> addresses;  ///< For each request.
  Buffer<Vertex> places;
  std::vector<Offset> sent;      ///< Where each part's requests start.
  std::vector<Offset> received;  ///< Where each part's places start.
  bool idle = false;             ///< Whether no part has a request.

  /// Takes `width` values for each request, and returns as many for each place.
  template <class T>
  [[nodiscard]] Buffer<T> send(const Buffer<T>& values, Offset width = 1) const {
    return idle ? Buffer<T>(link->device(), 0)
                : exchange_runs(*link, values, sent, received, width);
  }

  /// The other way round.
  template <class T>
  [[nodiscard]] Buffer<T> reply(const Buffer<T>& values, Offset width = 1) const {
    return idle ? Buffer<T>(link->device(), 0)
                : exchange_runs(*link, values, received, sent, width);
  }
};

/// The plan for items that each have an address.
template <class Engine>
static ExchangePlan plan_requests(Engine& engine, Buffer<Offset> items, Buffer<Address> addresses) {
  yoke::detail::Communicator& link = *engine.link();
  const auto parts = static_cast<Vertex>(link.size());
  sort_pairs(addresses, items, 32 + static_cast<int>(std::bit_width(parts - 1)), 32);
  const Offset count = items.size();
  Buffer<Offset> starts(engine.device(), parts + 1);
  Buffer<Vertex> places(engine.device(), count);
  const Address* const address = addresses.data();
  Offset* const start = starts.data();
  Vertex* const place = places.data();
  engine.for_each(std::max<Offset>(count, parts + 1), [=] YOKE_FN(Offset i) {
    if (i <= parts) start[i] = yoke::detail::first_at_least<Address>(address, 0, count, i << 32);
    if (i < count) place[i] = static_cast<Vertex>(address[i]);
  });

  ExchangePlan plan{&link, std::move(items), std::move(addresses), {}, starts.to_vector(), {0},
                    true};
  struct Header {
    Offset to_peer;
    Offset to_all;
  };
  std::vector<Header> headers(parts);
  for (Vertex p = 0; p < parts; ++p) headers[p] = {plan.sent[p + 1] - plan.sent[p], count};
  for (const Header& header : link.all_to_all(headers)) {
    plan.received.push_back(plan.received.back() + header.to_peer);
    plan.idle = plan.idle && header.to_all == 0;
  }
  plan.places = plan.send(places);
  return plan;
}

/// The plan for the items below `count` whose `address_of(item)` is not no_address.
template <class Engine, class AddressOf>
static ExchangePlan plan_exchange(Engine& engine, Offset count, AddressOf address_of) {
  const auto loops = loops_of(engine);
  const auto is_sent = [=] YOKE_FN(Offset i) { return address_of(i) != no_address; };
  const yoke::detail::Selection chosen = yoke::detail::select_where(loops, count, is_sent);
  Buffer<Offset> items(engine.device(), chosen.count);
  Buffer<Address> addresses(engine.device(), chosen.count);
  Offset* const item = items.data();
  Address* const address = addresses.data();
  yoke::detail::for_each_member(loops, chosen, [=] YOKE_FN(Offset i, Offset request) {
    item[request] = i;
    address[request] = address_of(i);
  });
  return plan_requests(engine, std::move(items), std::move(addresses));
}

/// For each request, the `width` values at its place in the array `held` of its part.
template <class Engine, class T>
static Buffer<T> fetch_values(Engine& engine, const ExchangePlan& plan, const T* held,
                              Offset width = 1) {
  Buffer<T> answers(engine.device(), plan.places.size() * width);
  const Vertex* const place = plan.places.data();
  T* const answer = answers.data();
  engine.for_each(plan.places.size(), [=] YOKE_FN(Offset i) {
    for (Offset j = 0; j < width; ++j) answer[i * width + j] = held[place[i] * width + j];
  });
  return plan.reply(answers, width);
}

/// Adds the `width` values of each request to those at its place in the array `held` of its part.
template <class Engine, class T>
static void add_values(Engine& engine, const ExchangePlan& plan, const Buffer<T>& values, T* held,
                       Offset width = 1) {
  const Buffer<T> arrived = plan.send(values, width);
  const Vertex* const place = plan.places.data();
  const T* const amount = arrived.data();
  engine.for_each(plan.places.size(), [=] YOKE_FN(Offset i) {
    for (Offset j = 0; j < width; ++j) {
      if (amount[i * width + j] != 0)
        atomic::add(held + place[i] * width + j, amount[i * width + j]);
    }
  });
}

/// Where each offset in `starts` leads in `offsets`: from runs of lists to runs of their entries.
inline std::vector<Offset> entry_starts(const Buffer<Offset>& offsets, std::vector<Offset> starts) {
  for (Offset& start : starts) start = offsets.get(start);
  return starts;
}

/// For each of the part's vertices and ghosts, its owner and its number there.
template <class Engine>
static Buffer<Address> owner_addresses(Engine& engine) {
  auto addresses = engine.vertex_array(no_address, Ghosts::mirrored);
  const auto address = addresses.view();
  const auto part = static_cast<Vertex>(engine.link()->rank());
  engine.run(
      compute(engine.vertices(), [=] YOKE_FN(Vertex v) { address.store(v, address_at(part, v)); }));
  return std::move(addresses).release();
}

/// The plan whose items are the part's ghosts, each with its place at its owner.
template <class Engine>
static ExchangePlan plan_halo(Engine& engine, const Buffer<Address>& owners) {
  const Address* const owner = owners.data();
  const Vertex owned = owned_vertices(engine);
  return plan_exchange(engine, owners.size(),
                       [=] YOKE_FN(Offset v) { return v < owned ? no_address : owner[v]; });
}

/// Gives the ghosts of a halo their owners' values.
template <class Engine>
static void mirror_values(Engine& engine, const ExchangePlan& halo, Buffer<Vertex>& values) {
  const Buffer<Vertex> fetched = fetch_values(engine, halo, values.data());
  const Vertex* const theirs = fetched.data();
  const Offset* const ghost = halo.items.data();
  Vertex* const value = values.data();
  engine.for_each(fetched.size(), [=] YOKE_FN(Offset i) { value[ghost[i]] = theirs[i]; });
}

/// Adds the values at the ghosts of a halo to their owners'.
template <class Engine, class T>
static void add_to_owners(Engine& engine, const ExchangePlan& halo, Buffer<T>& values) {
  Buffer<T> amounts(engine.device(), halo.items.size());
  const Offset* const ghost = halo.items.data();
  const T* const value = values.data();
  T* const amount = amounts.data();
  engine.for_each(amounts.size(), [=] YOKE_FN(Offset i) { amount[i] = value[ghost[i]]; });
  add_values(engine, halo, amounts, values.data());
}

/// The engine's `result`, for an array that starts with the values of the part's own vertices.
template <class Engine, class T>
static Buffer<T> result_of_owned(Engine& engine, const Buffer<T>& values) {
  auto results = engine.vertex_array(T{});
  const auto result = results.view();
  const T* const value = values.data();
  engine.for_each(owned_vertices(engine),
                  [=] YOKE_FN(Offset v) { result.store(static_cast<Vertex>(v), value[v]); });
  return engine.result(std::move(results));
}

}  // namespace yoke::graph::detail
