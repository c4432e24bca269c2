#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define FAKE_SHARED __host__ __device__ inline
#else
#define FAKE_SHARED inline
#endif

/// The bodies of fake_job's kernels. nvcc compiles them for real GPUs, and the fake driver runs
/// them on the host.
namespace fake {

#ifdef __CUDACC__
FAKE_SHARED void touch(const void* /*memory*/, std::size_t /*bytes*/) {}
#else
/// Faults, as a GPU would, unless the running kernel may use this memory.
void touch(const void* start, std::size_t bytes);
#endif

template <class T>
FAKE_SHARED T* reach(T* items, std::size_t count = 1) {
  touch(items, count * sizeof(T));
  return items;
}

/// Different values give different results, so a change is never lost in a chain of these.
FAKE_SHARED std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 31)) * 0x9E3779B97F4A7C15 + 1;
  return value ^ (value >> 29);
}

/// One of so many in a grid.
struct Thread {
  std::size_t index;
  std::size_t count;
};

FAKE_SHARED void scramble(Thread thread, std::uint64_t* words, std::size_t count,
                          std::uint64_t key) {
  reach(words, count);
  for (std::size_t i = thread.index; i < count; i += thread.count) {
    words[i] = mix(words[i] + key + i);
  }
}

FAKE_SHARED void store(std::uint64_t* to, std::uint64_t value) { *reach(to) = value; }

FAKE_SHARED void store_unaligned(char* to, std::uint64_t value) {
  for (int i = 0; i < 8; ++i) *reach(to + i) = static_cast<char>(value >> (8 * i));
}

/// A parameter with a pointer inside.
template <int count>
struct Holder {
  std::uint64_t values[count];
  std::uint64_t* to;
};

FAKE_SHARED void add(std::uint64_t* to, const std::uint64_t* from) { *reach(to) += *reach(from); }

struct Node {
  Node* next;
  std::uint64_t value;
};

struct List {
  Node* head;
  std::uint64_t changes;
};

struct Salt {
  std::uint64_t value;
};

inline constexpr std::uint64_t first_salt = 1234567;

FAKE_SHARED void push(List& list, Node* node, std::uint64_t value) {
  *reach(node) = {list.head, value};
  list.head = node;
  ++list.changes;
}

FAKE_SHARED void drop(List& list, std::uint32_t position) {
  Node** link = &list.head;
  for (; position > 0; --position) link = &reach(*link)->next;
  *link = reach(*link)->next;
  ++list.changes;
}

FAKE_SHARED void fold(const List& list, const Salt& salt, std::uint64_t* result) {
  std::uint64_t hash = salt.value + list.changes;
  for (const Node* node = list.head; node != nullptr; node = node->next) {
    hash = mix(hash + reach(node)->value);
  }
  *reach(result) = hash;
}

/// A parameter that needs padding before it.
struct alignas(16) Wide {
  double numbers[3];
};

/// What a kernel saw of its own launch.
struct Echo {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  double sum;
};

FAKE_SHARED void echo(Echo seen, char small, Wide wide, short medium, Echo* result) {
  seen.sum = small + wide.numbers[0] + wide.numbers[1] + wide.numbers[2] + medium;
  *reach(result) = seen;
}

}  // namespace fake
