// Work that passes from stream to stream: on several host threads, and between two devices.

#include <array>
#include <functional>
#include <thread>

#include "workloads.hpp"

namespace programs {
namespace {

constexpr unsigned words = 1 << 14;
constexpr std::size_t bytes = words * sizeof(Word);

__device__ Word visits;

__global__ void absorb(Word* state, const Word* input) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  state[i] = mix(state[i] + input[i]);
}

__global__ void count_visit() { ++visits; }

/// A stream with an event and some state, on the device that was current when it was made.
struct Stage {
  Stage() {
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    REQUIRE(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
  }

  void absorb_input() const {
    absorb<<<words / 256, 256, 0, stream>>>(state, input);
    REQUIRE(cudaGetLastError());
    REQUIRE(cudaEventRecord(done, stream));
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t done = nullptr;
  Word* state = upload(std::vector<Word>(words));
  Word* input = allocate<Word>(words);
};

/// One thread's work. A callback makes each input, and another checks each result.
class Lane {
 public:
  void run(Word seed, Rounds rounds) {
    seed_ = seed;
    cudaStream_t drain = nullptr;
    REQUIRE(cudaStreamCreate(&drain));
    for (unsigned round = 0; rounds.includes(round); ++round) {
      REQUIRE(cudaLaunchHostFunc(stage_.stream, produce, this));
      REQUIRE(cudaMemcpyAsync(stage_.input, input_, bytes, cudaMemcpyHostToDevice, stage_.stream));
      stage_.absorb_input();
      REQUIRE(cudaStreamWaitEvent(drain, stage_.done));
      REQUIRE(cudaMemcpyAsync(output_, stage_.state, bytes, cudaMemcpyDeviceToHost, drain));
      REQUIRE(cudaLaunchHostFunc(drain, check, this));
      REQUIRE(cudaStreamSynchronize(drain));
      REQUIRE(checked_ == round + 1);
    }
    REQUIRE(cudaStreamDestroy(drain));
  }

  [[nodiscard]] Word state() const { return digest(expected_); }

 private:
  static void produce(void* self) {
    Lane& lane = *static_cast<Lane*>(self);
    for (unsigned i = 0; i < words; ++i) lane.input_[i] = lane.seed_ = mix(lane.seed_);
  }

  static void check(void* self) {
    Lane& lane = *static_cast<Lane*>(self);
    for (unsigned i = 0; i < words; ++i) {
      lane.expected_[i] = mix(lane.expected_[i] + lane.input_[i]);
      REQUIRE(lane.output_[i] == lane.expected_[i]);
    }
    ++lane.checked_;
  }

  Stage stage_;
  Word* input_ = allocate_pinned<Word>(words);
  Word* output_ = allocate_pinned<Word>(words);
  std::vector<Word> expected_ = std::vector<Word>(words);
  Word seed_ = 0;
  unsigned checked_ = 0;
};

}  // namespace

void share_among_threads(Rounds rounds) {
  std::array<Lane, 4> lanes;
  std::printf("running %zu threads\n", lanes.size());
  std::vector<std::thread> threads;
  threads.reserve(lanes.size());
  for (Lane& lane : lanes) threads.emplace_back(&Lane::run, &lane, threads.size(), rounds);
  for (std::thread& thread : threads) thread.join();

  Word state = 0;
  for (const Lane& lane : lanes) state = mix(state + lane.state());
  std::puts("every thread's results were right");
  rounds.report(state);
}

/// The first and the last device take turns to absorb each other's state. One can play both parts.
void pass_between_devices(Rounds rounds) {
  int count = 0;
  REQUIRE(cudaGetDeviceCount(&count));
  const std::array<int, 2> devices{0, count - 1};
  std::vector<Stage> stages;
  for (const int device : devices) {
    REQUIRE(cudaSetDevice(device));
    stages.emplace_back();
  }
  std::array<std::vector<Word>, 2> expected{std::vector<Word>(words), std::vector<Word>(words)};
  for (unsigned i = 0; i < words; ++i) expected[1][i] = i;
  stages[1].state = upload(expected[1]);
  std::printf("devices: %d\n", count);

  std::vector<Word> host_visits(count);
  for (unsigned round = 0; rounds.includes(round); ++round) {
    for (const int to : {0, 1}) {
      const int from = 1 - to;
      REQUIRE(cudaSetDevice(devices[to]));
      REQUIRE(cudaStreamWaitEvent(stages[to].stream, stages[from].done));
      REQUIRE(cudaMemcpyPeerAsync(stages[to].input, devices[to], stages[from].state, devices[from],
                                  bytes, stages[to].stream));
      count_visit<<<1, 1, 0, stages[to].stream>>>();
      stages[to].absorb_input();
      ++host_visits[devices[to]];
      for (unsigned i = 0; i < words; ++i) {
        expected[to][i] = mix(expected[to][i] + expected[from][i]);
      }
    }
    REQUIRE(cudaEventSynchronize(stages[1].done));
    REQUIRE(download(stages[1].state, words) == expected[1]);
  }
  for (const int device : devices) {
    Word device_visits = 0;
    REQUIRE(cudaSetDevice(device));
    REQUIRE(cudaMemcpyFromSymbol(&device_visits, visits, sizeof(Word)));
    REQUIRE(device_visits == host_visits[device]);
  }
  std::puts("each device has variables of its own");
  rounds.report(digest(expected[1]));
}

}  // namespace programs
