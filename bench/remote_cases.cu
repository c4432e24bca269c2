// The CUDA program that remote.py measures, natively and as a job. It knows nothing of Yoke. It
// prints a line when it is ready, and then answers each line of its input with one.
//
//   remote_bench calls MIB   a line names a case, and the answer is the seconds that it took once
//   remote_bench idle MIB    holds random bytes; the answer is how many of their words are wrong
//   remote_bench busy MIB    the same, while a kernel keeps rewriting 16 MiB of them

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "support.hpp"

namespace programs {
namespace {

constexpr unsigned blocks = 1024;
constexpr unsigned threads = 256;
constexpr std::size_t stride = std::size_t{blocks} * threads;
constexpr std::size_t busy_words = (16 << 20) / sizeof(Word);

__device__ std::size_t first_index() { return blockIdx.x * threads + threadIdx.x; }

__global__ void nothing() {}

__global__ void fill(Word* words, std::size_t count) {
  for (std::size_t i = first_index(); i < count; i += stride) words[i] = mix(i);
}

__global__ void increment(Word* words, std::size_t count) {
  for (std::size_t i = first_index(); i < count; i += stride) ++words[i];
}

__global__ void compare(const Word* words, std::size_t count, Word increments, Word* wrong) {
  for (std::size_t i = first_index(); i < count; i += stride) {
    if (words[i] != mix(i) + (i < busy_words ? increments : 0)) atomicAdd(wrong, 1);
  }
}

__global__ void churn(Word* words, int steps) {
  Word word = words[first_index()];
  for (int step = 0; step < steps; ++step) word = mix(word);
  words[first_index()] = word;
}

/// Random words on the device, whose every value is known.
struct Pattern {
  explicit Pattern(std::size_t bytes) : count(bytes / sizeof(Word)), words(allocate<Word>(count)) {
    fill<<<blocks, threads>>>(words, count);
    REQUIRE(cudaDeviceSynchronize());
  }

  [[nodiscard]] Word wrong_words(Word increments = 0) const {
    REQUIRE(cudaMemset(wrong, 0, sizeof(Word)));
    compare<<<blocks, threads>>>(words, count, increments, wrong);
    REQUIRE(cudaGetLastError());
    return download(wrong, 1).front();
  }

  std::size_t count;
  Word* words;
  Word* wrong = allocate<Word>(1);
};

/// The mean over so many repeats, until the device has finished the last.
template <class Work>
double seconds_of(int repeats, const Work& work) {
  REQUIRE(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  REQUIRE(cudaDeviceSynchronize());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  REQUIRE(cudaGetLastError());
  return taken.count() / repeats;
}

class Cases {
 public:
  explicit Cases(std::size_t bytes) : bytes_(bytes), pattern_(bytes), pageable_(pattern_.count) {
    for (std::size_t i = 0; i < pattern_.count; ++i) pageable_[i] = pinned_[i] = mix(i);
    REQUIRE(cudaMemset(churned_, 0, stride * sizeof(Word)));
  }

  double run(const std::string& name) {
    if (name == "launch") return seconds_of(10'000, [] { nothing<<<1, 1>>>(); });
    if (name == "wait") return seconds_of(2'000, launch_and_wait);
    if (name == "up-pinned") return copy_up(pinned_);
    if (name == "up-pageable") return copy_up(pageable_.data());
    if (name == "down-pinned") return copy_down(pinned_);
    if (name == "down-pageable") return copy_down(pageable_.data());
    REQUIRE(name == "compute");
    return seconds_of(1, [&] { compute(); });
  }

 private:
  static void launch_and_wait() {
    nothing<<<1, 1>>>();
    REQUIRE(cudaStreamSynchronize(nullptr));
  }

  double copy_up(const Word* host) {
    REQUIRE(cudaMemset(pattern_.words, 0, bytes_));
    const double seconds = seconds_of(
        1, [&] { REQUIRE(cudaMemcpy(pattern_.words, host, bytes_, cudaMemcpyHostToDevice)); });
    REQUIRE(pattern_.wrong_words() == 0);
    return seconds;
  }

  /// Checks a word in about every page.
  double copy_down(Word* host) {
    for (std::size_t i = 0; i < pattern_.count; i += 509) host[i] = 0;
    const double seconds = seconds_of(
        1, [&] { REQUIRE(cudaMemcpy(host, pattern_.words, bytes_, cudaMemcpyDeviceToHost)); });
    for (std::size_t i = 0; i < pattern_.count; i += 509) REQUIRE(host[i] == mix(i));
    return seconds;
  }

  /// Like a solver, it fetches one number after each kernel.
  void compute() {
    for (int step = 0; step < 50; ++step) {
      churn<<<blocks, threads>>>(churned_, 5000);
      download(churned_, 1);
    }
  }

  std::size_t bytes_;
  Pattern pattern_;
  std::vector<Word> pageable_;
  Word* pinned_ = allocate_pinned<Word>(pattern_.count);
  Word* churned_ = allocate<Word>(stride);
};

void time_cases(std::size_t bytes) {
  Cases cases(bytes);
  std::puts("ready");
  for (std::string name; std::getline(std::cin, name);) std::printf("%.9g\n", cases.run(name));
}

void hold(std::size_t bytes, bool busy) {
  const Pattern pattern(bytes);
  std::puts("ready");
  Word increments = 0;
  for (std::string line;;) {
    for (; busy && !has_input(); ++increments) {
      increment<<<blocks, threads>>>(pattern.words, std::min(busy_words, pattern.count));
      REQUIRE(cudaDeviceSynchronize());
    }
    if (!std::getline(std::cin, line)) return;
    std::printf("%llu\n", pattern.wrong_words(increments));
  }
}

}  // namespace
}  // namespace programs

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  const std::string mode = argc == 3 ? argv[1] : "";
  const std::size_t bytes = argc == 3 ? std::strtoull(argv[2], nullptr, 10) << 20 : 0;
  if (bytes == 0 || (mode != "calls" && mode != "idle" && mode != "busy")) {
    std::fputs("usage: remote_bench calls|idle|busy MIB\n", stderr);
    return 2;
  }
  if (mode == "calls") {
    programs::time_cases(bytes);
  } else {
    programs::hold(bytes, mode == "busy");
  }
}
