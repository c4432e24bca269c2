// A linked list in device memory. Each round reverses it, and moves some nodes to a new allocation.

#include <algorithm>
#include <numeric>

#include "workloads.hpp"

namespace programs {
namespace {

constexpr unsigned chunks = 15;  // Odd, so that each is allocated in both ways by turns.
constexpr unsigned chunk_nodes = 128;
constexpr unsigned nodes = chunks * chunk_nodes;

struct Node {
  Node* next;
  Word value;
};

struct Walk {
  Word hash;
  unsigned length;
  unsigned number;
};

__constant__ Word salt;
__device__ Node* head;
__device__ Word history = 1;

__global__ void prepend(Node* chunk, unsigned first) {
  for (unsigned i = chunk_nodes; i-- > 0;) {
    chunk[i] = {head, first + i};
    head = chunk + i;
  }
}

__global__ void reverse(const Node* old_chunk, Node* new_chunk) {
  Node* reversed = nullptr;
  for (Node* node = head; node != nullptr;) {
    const Node old = *node;
    if (node >= old_chunk && node < old_chunk + chunk_nodes) node = new_chunk + (node - old_chunk);
    *node = {reversed, mix(old.value + salt)};
    reversed = node;
    node = old.next;
  }
  head = reversed;
}

__global__ void walk(Walk* result) {
  static unsigned walks = 0;
  Walk seen{0, 0, ++walks};
  for (const Node* node = head; node != nullptr; node = node->next) {
    seen.hash = mix(seen.hash + node->value);
    ++seen.length;
  }
  history = mix(history + seen.hash);
  *result = seen;
}

struct Chunk {
  Node* nodes;
  bool stream_ordered;
};

/// Of any size up to 4 MiB, so that the allocator's own state keeps changing.
Chunk make_chunk(unsigned serial, cudaStream_t stream) {
  const std::size_t count = chunk_nodes + mix(serial) % (std::size_t{1} << (serial % 19));
  Chunk chunk{nullptr, serial % 2 == 0};
  REQUIRE(chunk.stream_ordered ? cudaMallocAsync(&chunk.nodes, count * sizeof(Node), stream)
                               : cudaMalloc(&chunk.nodes, count * sizeof(Node)));
  return chunk;
}

void release(Chunk chunk, cudaStream_t stream) {
  if (chunk.stream_ordered) {
    REQUIRE(cudaFreeAsync(chunk.nodes, stream));
  } else {
    REQUIRE(cudaStreamSynchronize(stream));
    REQUIRE(cudaFree(chunk.nodes));
  }
}

/// What `reverse` and `walk` do, on the host. Returns the hash.
Word follow(std::vector<Word>& values, Word added) {
  std::reverse(values.begin(), values.end());
  Word hash = 0;
  for (Word& value : values) {
    value = mix(value + added);
    hash = mix(hash + value);
  }
  return hash;
}

}  // namespace

void relink_list(Rounds rounds) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream));
  std::vector<Chunk> held;
  for (unsigned i = 0; i < chunks; ++i) {
    held.push_back(make_chunk(i, stream));
    prepend<<<1, 1, 0, stream>>>(held.back().nodes, (chunks - 1 - i) * chunk_nodes);
  }
  Walk* result = allocate<Walk>(1);
  REQUIRE(cudaStreamSynchronize(stream));
  std::printf("relinking %u nodes\n", nodes);

  std::vector<Word> values(nodes);
  std::iota(values.begin(), values.end(), 0);
  Word host_salt = 0;
  Word host_history = 1;
  for (unsigned round = 0; rounds.includes(round); ++round) {
    if (round % 16 == 0) {
      host_salt = mix(round);
      REQUIRE(cudaMemcpyToSymbol(salt, &host_salt, sizeof(Word)));
    }
    const Chunk old = held[round % chunks];
    held[round % chunks] = make_chunk(chunks + round, stream);
    reverse<<<1, 1, 0, stream>>>(old.nodes, held[round % chunks].nodes);
    release(old, stream);
    walk<<<1, 1, 0, stream>>>(result);
    REQUIRE(cudaGetLastError());

    const Word hash = follow(values, host_salt);
    host_history = mix(host_history + hash);
    const Walk seen = download(result, 1).front();
    REQUIRE(seen.length == nodes && seen.hash == hash);
    REQUIRE(seen.number == round + 1);
  }
  Word device_history = 0;
  REQUIRE(cudaMemcpyFromSymbol(&device_history, history, sizeof(Word)));
  REQUIRE(device_history == host_history);
  std::printf("the list has %u nodes\n", download(result, 1).front().length);
  rounds.report(device_history);
}

}  // namespace programs
