#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/operators/by_key.hpp>
#include <yoke/graph/operators/cpu/executor.hpp>

/// `gather_by_key` on the CPU. Each thread has one hash table, which serves vertex after vertex.
namespace yoke::graph::detail::cpu {

class alignas(64) KeyTable {
 public:
  explicit KeyTable(Device host) : host_(std::move(host)) {}

  [[nodiscard]] const Device& host() const { return host_; }

  /// The combination of the values of a vertex's keys. It leaves the table empty.
  template <class Calls>
  auto fold(const Calls& calls, Vertex v, Offset begin, Offset end) {
    bits_ = std::min(static_cast<int>(std::bit_width(end - begin)) + spare_bits, most_first_bits);
    if (places_.empty()) reserve(most_first_bits);
    // Keys are fetched a run at a time, so that their cache misses overlap.
    std::array<Keyed<std::uint64_t>, run_length> run;
    Offset distinct = 0;
    for (Offset e = begin; e < end;) {
      std::size_t length = 0;
      for (const Offset stop = std::min(end, e + run_length); e < stop; ++e) {
        const auto entry = calls.entry(calls.edge(v, e));
        run[length] = entry;
        length += entry.key != no_vertex ? 1 : 0;
      }
      if (bits_ < 32 && distinct + length > Offset{1} << (bits_ - 2)) grow<Calls>(distinct);
      distinct = add<Calls>(run.data(), length, distinct);
    }
    auto combined = Calls::nothing();
    Place* const places = places_.data();
    const std::uint32_t* const used = used_.data();
    for (Vertex rank = 0; rank < distinct; ++rank) {
      const Place place = std::exchange(places[used[rank]], {});
      combined =
          typename Calls::CombineRule{}(combined, calls.value(v, ~place.key, place.value, rank));
    }
    return combined;
  }

 private:
  static constexpr std::size_t run_length = 64;
  /// A list starts with many places for each arc, as a collision costs a mispredicted branch, but
  /// with no more than stay in the cache. The table grows when a quarter of them are in use.
  static constexpr int spare_bits = 4;
  static constexpr int most_first_bits = 12;

  using Place = Keyed<std::uint64_t>;  ///< With the key complemented, so that zeros are empty.

  template <class Calls>
  Offset add(const Keyed<std::uint64_t>* run, std::size_t length, Offset distinct) {
    Place* const places = places_.data();
    std::uint32_t* const used = used_.data();
    const int shift = 32 - bits_;
    for (std::size_t i = 0; i < length; ++i) {
      const Vertex key = ~run[i].key;
      std::uint32_t place = run[i].key * 0x9E3779B1U >> shift;
      // One test, which is seldom true, tells that the place is neither empty nor this key's.
      while (std::min(places[place].key, places[place].key ^ key) != 0)
        place = (place + 1) & ~0U >> shift;
      used[distinct] = place;
      distinct += places[place].key == 0 ? 1 : 0;
      places[place].key = key;
      places[place].value = Calls::merge(places[place].value, run[i].value);
    }
    return distinct;
  }

  void reserve(int bits) {
    const Offset size = Offset{1} << bits;
    places_ = Buffer<Place>(host_, size, {});
    used_ = Buffer<std::uint32_t>(host_, (bits < 32 ? size / 4 : size) + 1);
  }

  template <class Calls>
  [[gnu::noinline]] void grow(Offset distinct) {
    Buffer<Place> entries(host_, distinct);
    for (Offset rank = 0; rank < distinct; ++rank) {
      const Place place = std::exchange(places_.data()[used_.data()[rank]], {});
      entries.data()[rank] = {~place.key, place.value};
    }
    bits_ = std::min(bits_ + 2, 32);
    if (Offset{1} << bits_ > places_.size()) reserve(bits_);
    add<Calls>(entries.data(), distinct, 0);
  }

  Device host_;
  Buffer<Place> places_;
  Buffer<std::uint32_t> used_;  ///< The places that hold a key.
  int bits_ = 0;                ///< The present list uses the first 2^bits_ places.
};

template <class AnyMembers, class Calls>
void fold_by_key(Executor& executor, const AnyMembers& members, const Calls& calls) {
  KeyTable* const tables = calls.step.tables.of_threads;
  const Offset size = members.counts.vertices;
  // Beyond a few tasks for each thread, handing them out costs more than it gains.
  const Offset most = std::min<Offset>(size, 16 * tables->host().threads());
  const Offset tasks = std::min(Threads::tasks_for(workload(executor, calls.step)), most);
  yoke::detail::for_each_task(tables->host(), tasks, [&](Offset task) {
    const auto step = calls.step;  // The compiler can keep a copy's members in registers.
    const Calls local{step, calls.now};
    KeyTable& table = tables[tasks == 1 ? 0 : yoke::detail::worker()];
    const Offset last = task_begin(task + 1, tasks, size);
    for (Offset i = task_begin(task, tasks, size); i < last; ++i) {
      const Vertex v = local.pick(members[i]);
      if (v == no_vertex) continue;
      const Offset begin = step.in.offsets[v];
      const Offset end = step.in.offsets[v + 1];
      if (!local.finish(v, table.fold(local, v, begin, end))) continue;
      for (Offset e = begin; e < end; ++e) local.visit(local.edge(v, e));
    }
  });
}

}  // namespace yoke::graph::detail::cpu
