// Objects with virtual functions in device memory. They have this file to themselves, as they tie
// down any program that uses a kernel from it.

#include <new>

#include "workloads.hpp"

namespace programs {
namespace {

struct Step {
  __device__ virtual ~Step() {}  // NOLINT(modernize-use-equals-default): nvcc warns of that.
  __device__ virtual Word apply(Word x) const = 0;
};

struct Mix final : Step {
  __device__ Word apply(Word x) const override { return mix(x); }
};

struct Triple final : Step {
  __device__ Word apply(Word x) const override { return 3 * x; }
};

struct Steps {
  alignas(Step) char storage[2][sizeof(Step)];
  const Step* steps[2];
};

__global__ void construct(Steps* all) {
  all->steps[0] = new (all->storage[0]) Mix;
  all->steps[1] = new (all->storage[1]) Triple;
}

__global__ void apply(const Steps* all, unsigned which, Word* state) {
  *state = all->steps[which]->apply(*state);
}

}  // namespace

void call_virtual_functions(Rounds rounds) {
  auto* steps = allocate<Steps>(1);
  Word expected = 0;
  Word* state = upload(std::vector{expected});
  construct<<<1, 1>>>(steps);
  REQUIRE(cudaDeviceSynchronize());
  std::puts("calling virtual functions");

  for (unsigned round = 0; rounds.includes(round); ++round) {
    apply<<<1, 1>>>(steps, round % 2, state);
    expected = round % 2 == 0 ? mix(expected) : 3 * expected;
    REQUIRE(download(state, 1).front() == expected);
  }
  std::puts("each call found its function");
  rounds.report(expected);
}

}  // namespace programs
