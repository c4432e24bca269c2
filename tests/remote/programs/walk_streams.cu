#include <chrono>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "walk.hpp"

namespace programs {
namespace {

/// Appends a digit, slowly enough that a kernel which did not wait for this one would overtake it.
__global__ void append(Word* number, unsigned digit, long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) __nanosleep(100);
  *number = *number * 10 + digit;
}

constexpr long long slowly = 5'000'000;

/// Holds up a stream until it is opened. It gives up after a while, so that the walk goes on.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) { SEE(cudaLaunchHostFunc(stream, hold, this)); }

  void open() { opened_.set_value(); }
  [[nodiscard]] bool was_opened_in_time() const { return in_time_; }

 private:
  static void hold(void* self) {
    Gate& gate = *static_cast<Gate*>(self);
    gate.in_time_ = gate.opening_.wait_for(std::chrono::seconds(3)) == std::future_status::ready;
  }

  std::promise<void> opened_;
  std::future<void> opening_ = opened_.get_future();
  bool in_time_ = false;
};

cudaStream_t make_stream(unsigned flags, int priority = 0) {
  cudaStream_t stream = nullptr;
  SEE(cudaStreamCreateWithPriority(&stream, flags, priority));
  return stream;
}

void see_stream(const char* label, cudaStream_t stream) {
  unsigned flags = 99;
  int priority = 99;
  SEE(cudaStreamGetFlags(stream, &flags));
  SEE(cudaStreamGetPriority(stream, &priority));
  SEE(cudaStreamSynchronize(stream));
  SEE(cudaStreamQuery(stream));
  see(label, flags, priority);
}

void walk_kinds() {
  int least = 0;
  int greatest = 0;
  SEE(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  see("priorities", least, greatest);
  see_stream("the null stream", nullptr);
  see_stream("the legacy stream", cudaStreamLegacy);
  see_stream("the thread's stream", cudaStreamPerThread);
  see_stream("a non-blocking stream", make_stream(cudaStreamNonBlocking, greatest));
  see_stream("a priority out of range", make_stream(cudaStreamDefault, -100));
  cudaStream_t stream = nullptr;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
  SEE(cudaStreamCreateWithFlags(&stream, 0xff));
  SEE(cudaStreamIsCapturing(nullptr, &capture));
  see("capturing", capture);
}

void walk_order() {
  Word* number = upload(std::vector<Word>(1));
  cudaStream_t blocking = make_stream(cudaStreamDefault);
  cudaStream_t apart = make_stream(cudaStreamNonBlocking);
  cudaEvent_t event = nullptr;
  SEE(cudaEventCreate(&event));
  append<<<1, 1, 0, blocking>>>(number, 1, slowly);
  append<<<1, 1>>>(number, 2, slowly / 2);
  append<<<1, 1, 0, cudaStreamPerThread>>>(number, 3, slowly / 4);
  append<<<1, 1, 0, cudaStreamLegacy>>>(number, 4, slowly / 8);
  SEE(cudaEventRecord(event));
  SEE(cudaStreamWaitEvent(apart, event));
  append<<<1, 1, 0, apart>>>(number, 5, 0);
  SEE(cudaEventRecord(event, apart));
  SEE(cudaStreamWaitEvent(blocking, event));
  append<<<1, 1, 0, blocking>>>(number, 6, slowly);
  SEE(cudaEventDestroy(event));
  SEE(cudaStreamDestroy(blocking));
  SEE(cudaStreamDestroy(apart));
  SEE(cudaDeviceSynchronize());
  std::thread([=] {
    append<<<1, 1, 0, cudaStreamPerThread>>>(number, 7, 0);
    SEE(cudaStreamSynchronize(cudaStreamPerThread));
    cudaSetDevice(-1);
  }).join();
  see("another thread's error", cudaGetLastError());
  expect("the order of kernels", download(number, 1).front() == 1234567);
}

void walk_events() {
  Word* number = upload(std::vector<Word>(1));
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEvent_t untimed = nullptr;
  float milliseconds = 0;
  SEE(cudaEventCreateWithFlags(&start, 0xff));
  SEE(cudaEventCreate(&start));
  SEE(cudaEventCreateWithFlags(&stop, cudaEventBlockingSync));
  SEE(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SEE(cudaEventQuery(start));
  SEE(cudaEventSynchronize(start));
  SEE(cudaStreamWaitEvent(nullptr, start));
  SEE(cudaEventElapsedTime(&milliseconds, start, stop));

  SEE(cudaEventRecord(start));
  append<<<1, 1>>>(number, 1, slowly);
  SEE(cudaEventRecord(untimed));
  SEE(cudaEventRecord(stop));
  SEE(cudaEventSynchronize(stop));
  SEE(cudaEventQuery(untimed));
  SEE(cudaEventElapsedTime(&milliseconds, start, untimed));
  SEE(cudaEventElapsedTime(&milliseconds, start, stop));
  expect("a slow kernel takes time", milliseconds > 0.5F);
  SEE(cudaEventElapsedTime(&milliseconds, stop, start));
  see("backwards", milliseconds < 0);
  for (cudaEvent_t event : {start, stop, untimed}) SEE(cudaEventDestroy(event));
}

/// Callbacks and kernels take turns to append digits to one number.
void walk_turns() {
  Word* host = allocate_pinned<Word>(1);
  Word* number = allocate<Word>(1);
  cudaStream_t stream = make_stream(cudaStreamNonBlocking);
  const cudaHostFn_t one = [](void* word) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    *static_cast<Word*>(word) = *static_cast<Word*>(word) * 10 + 1;
  };
  const cudaStreamCallback_t three = [](cudaStream_t, cudaError_t status, void* word) {
    *static_cast<Word*>(word) = *static_cast<Word*>(word) * 10 + (status == cudaSuccess ? 3 : 0);
  };
  *host = 0;
  for (int turn = 0; turn < 2; ++turn) {
    SEE(cudaLaunchHostFunc(stream, one, host));
    SEE(cudaMemcpyAsync(number, host, sizeof(Word), cudaMemcpyHostToDevice, stream));
    append<<<1, 1, 0, stream>>>(number, 2, slowly);
    SEE(cudaMemcpyAsync(host, number, sizeof(Word), cudaMemcpyDeviceToHost, stream));
    SEE(cudaStreamAddCallback(stream, three, host, 0));
  }
  SEE(cudaStreamSynchronize(stream));
  expect("the order of callbacks, copies and kernels", *host == 123123);
  SEE(cudaLaunchHostFunc(nullptr, one, host));
  SEE(cudaDeviceSynchronize());
  expect("the device waits for a callback", *host == 1231231);
}

void walk_gate() {
  Word* numbers = upload(std::vector<Word>(2));
  Word* host = allocate_pinned<Word>(1);
  cudaStream_t held = make_stream(cudaStreamNonBlocking);
  cudaStream_t follower = make_stream(cudaStreamNonBlocking);
  cudaStream_t other = make_stream(cudaStreamNonBlocking);
  cudaEvent_t before = nullptr;
  cudaEvent_t after = nullptr;
  float milliseconds = 0;
  SEE(cudaEventCreate(&before));
  SEE(cudaEventCreate(&after));
  // Loading a kernel may wait for all streams, so it is done before one is held.
  append<<<1, 1, 0, held>>>(numbers, 1, 0);
  SEE(cudaEventRecord(before, held));
  SEE(cudaDeviceSynchronize());

  Gate gate(held);
  append<<<1, 1, 0, held>>>(numbers, 2, 0);
  SEE(cudaEventRecord(after, held));
  SEE(cudaStreamQuery(held));
  SEE(cudaEventQuery(after));
  SEE(cudaEventElapsedTime(&milliseconds, before, after));
  append<<<1, 1, 0, other>>>(numbers + 1, 9, 0);
  SEE(cudaMemcpyAsync(host, numbers, sizeof(Word), cudaMemcpyDeviceToHost, other));
  SEE(cudaStreamSynchronize(other));
  expect("a held kernel has not run", *host == 1);
  SEE(cudaStreamWaitEvent(follower, after));
  append<<<1, 1, 0, follower>>>(numbers, 3, 0);
  SEE(cudaStreamQuery(follower));
  gate.open();
  SEE(cudaStreamSynchronize(follower));
  SEE(cudaDeviceSynchronize());
  expect("a callback holds up no other stream", gate.was_opened_in_time());
  expect("the held kernels", download(numbers, 2) == std::vector<Word>{123, 9});
}

}  // namespace

void walk_streams() {
  walk_kinds();
  walk_order();
  walk_events();
}

void walk_callbacks() {
  walk_turns();
  walk_gate();
}

}  // namespace programs
