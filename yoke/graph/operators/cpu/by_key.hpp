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
    // Keys are fetched a run at a time, so that their cache misses overlap.
    std::array<Keyed<std::uint64_t>, run_length> run;
    Offset distinct = 0;
    if (shift_ != first_shift) spread_over(Offset{1} << (32 - first_shift), 0);
    for (Offset e = begin; e < end;) {
      std::size_t length = 0;
      for (const Offset stop = std::min(end, e + run_length); e < stop; ++e) {
        run[length] = calls.entry(calls.edge(v, e));
        length += run[length].key != no_vertex ? 1 : 0;
      }
      if (shift_ > 0 && (distinct + length) * places_per_key > Offset{1} << (32 - shift_))
        spread_over(Offset{1} << (33 - shift_), distinct);
      distinct = add<Calls>(run.data(), length, distinct);
    }
    auto combined = Calls::nothing();
    const Entry* const entries = entries_.data();
    Vertex* const places = places_.data();
    for (Vertex rank = 0; rank < distinct; ++rank) {
      const Entry entry = entries[rank];
      places[entry.place] = 0;
      combined =
          typename Calls::CombineRule{}(combined, calls.value(v, entry.key, entry.code, rank));
    }
    return combined;
  }

 private:
  static constexpr std::size_t run_length = 64;
  static constexpr Offset places_per_key = 4;
  /// Each vertex starts with 4096 places, which stay in the first-level cache.
  static constexpr int first_shift = 20;

  struct Entry {
    Vertex key;
    std::uint32_t place;
    std::uint64_t code;
  };

  static std::uint32_t home(Vertex key, int shift) { return key * 0x9E3779B1U >> shift; }

  template <class Calls>
  Offset add(const Keyed<std::uint64_t>* run, std::size_t length, Offset distinct) {
    Entry* const entries = entries_.data();
    Vertex* const places = places_.data();
    const int shift = shift_;
    for (std::size_t i = 0; i < length; ++i) {
      const auto [key, code] = run[i];
      for (std::uint32_t place = home(key, shift);; place = (place + 1) & ~0U >> shift) {
        if (places[place] == 0) {
          entries[distinct++] = {key, place, code};
          places[place] = static_cast<Vertex>(distinct);
          break;
        }
        if (Entry& entry = entries[places[place] - 1]; entry.key == key) {
          entry.code = Calls::merge(entry.code, code);
          break;
        }
      }
    }
    return distinct;
  }

  /// Uses the first `size` places from now on, and moves the entries there.
  void spread_over(Offset size, Offset distinct) {
    for (Offset i = 0; i < distinct; ++i) places_.data()[entries_.data()[i].place] = 0;
    shift_ = 32 - std::countr_zero(size);
    if (size > places_.size()) {
      places_ = Buffer<Vertex>(host_, size, 0);
      Buffer<Entry> larger(host_, shift_ > 0 ? size / places_per_key : size);
      std::copy_n(entries_.data(), distinct, larger.data());
      entries_ = std::move(larger);
    }
    for (Offset i = 0; i < distinct; ++i) {
      Entry& entry = entries_.data()[i];
      entry.place = home(entry.key, shift_);
      while (places_.data()[entry.place] != 0) entry.place = (entry.place + 1) & ~0U >> shift_;
      places_.data()[entry.place] = static_cast<Vertex>(i + 1);
    }
  }

  Device host_;
  Buffer<Vertex> places_;  ///< One more than the index of an entry; 0 is empty.
  Buffer<Entry> entries_;
  int shift_ = 0;
};

template <class AnyMembers, class Calls>
void fold_by_key(Executor& executor, const AnyMembers& members, const Calls& calls) {
  KeyTable* const tables = calls.step.tables.of_threads;
  const Offset size = members.counts.vertices;
  const Offset tasks = std::min(Threads::tasks_for(workload(executor, calls.step)), size);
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
