// Two ways to keep the address of a __device__ variable.

#include "workloads.hpp"

namespace programs {
namespace {

__device__ Word counter;

__global__ void store_address(Word** slot) { *slot = &counter; }
__global__ void increment(Word* target) { ++*target; }
__global__ void increment_through(Word* const* slot) { ++**slot; }

template <class Increment>
void count(Rounds rounds, const Increment& increment_counter) {
  REQUIRE(cudaDeviceSynchronize());
  std::puts("counting through a pointer");
  Word value = 0;
  for (unsigned round = 0; rounds.includes(round); ++round) {
    increment_counter();
    REQUIRE(cudaMemcpyFromSymbol(&value, counter, sizeof(Word)));
    REQUIRE(value == round + 1);
  }
  std::puts("the pointer still leads to the variable");
  rounds.report(value);
}

}  // namespace

void keep_symbol_address(Rounds rounds) {
  void* address = nullptr;
  REQUIRE(cudaGetSymbolAddress(&address, counter));
  count(rounds, [=] { increment<<<1, 1>>>(static_cast<Word*>(address)); });
}

void store_variable_address(Rounds rounds) {
  Word** slot = allocate<Word*>(1);
  store_address<<<1, 1>>>(slot);
  count(rounds, [=] { increment_through<<<1, 1>>>(slot); });
}

}  // namespace programs
