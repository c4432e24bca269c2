// An ordinary CUDA program that checks its own results: fake_job MODE [NUMBER]. It ends with "ok",
// or says on standard error which line went wrong.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include <cuda_runtime.h>
#include <poll.h>
#include <unistd.h>

#include "kernels.hpp"

using Word = std::uint64_t;

__device__ fake::List the_list;
__constant__ fake::Salt the_salt = {fake::first_salt};

extern "C" {

__global__ void scramble(Word* words, std::size_t count, Word key) {
  fake::scramble({blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x}, words, count,
                 key);
}

__global__ void store(Word* to, Word value) { fake::store(to, value); }
__global__ void add(Word* to, const Word* from) { fake::add(to, from); }
__global__ void push(fake::Node* node, Word value) { fake::push(the_list, node, value); }
__global__ void drop(unsigned position) { fake::drop(the_list, position); }
__global__ void fold(Word* result) { fake::fold(the_list, the_salt, result); }
__global__ void leak_list(Word* to) { fake::store(to, reinterpret_cast<Word>(&the_list)); }
__global__ void leak_unaligned(char* to) {
  fake::store_unaligned(to, reinterpret_cast<Word>(&the_list));
}
__global__ void leak_literal(Word* to) { fake::store(to, reinterpret_cast<Word>("text")); }
__global__ void store_through(fake::Holder<1> holder) { fake::store(holder.to, holder.values[0]); }
__global__ void store_through_large(fake::Holder<40> holder) {
  fake::store(holder.to, holder.values[0]);
}
/// Only the fake driver's kernels wait for each other.
__global__ void meet(int /*own*/, int /*count*/) {}
__global__ void greet(int number) { printf("greeting %d from the GPU\n", number); }

__global__ void echo(char small, fake::Wide wide, short medium, fake::Echo* result) {
  fake::Echo seen{{gridDim.x, gridDim.y, gridDim.z}, {blockDim.x, blockDim.y, blockDim.z}};
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(seen.shared_bytes));
  fake::echo(seen, small, wide, medium, result);
}

__global__ void stall(unsigned milliseconds) {
  Word start = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  for (Word now = start; now - start < milliseconds * Word{1'000'000};) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  }
}

}  // extern "C"

namespace {

constexpr int wrong_result = 1;
constexpr int cuda_failure = 3;
constexpr std::size_t mebibyte = 1 << 20;

[[noreturn]] void fail(int status, int line, const char* what, const char* cause) {
  std::fprintf(stderr, "line %d: %s: %s\n", line, what, cause);
  std::exit(status);
}

#define EXPECT(condition) ((condition) ? void() : fail(wrong_result, __LINE__, #condition, "false"))
#define GIVES(expected, call)                                        \
  do {                                                               \
    if (const cudaError_t status = (call); status != (expected)) {   \
      fail(cuda_failure, __LINE__, #call, cudaGetErrorName(status)); \
    }                                                                \
  } while (false)
#define OK(call) GIVES(cudaSuccess, call)

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

void await_end_of_input() {
  say("ready");
  while (std::getchar() != EOF) {
  }
}

struct Random {
  Word state = 1;
  Word operator()() { return state = fake::mix(state); }
  std::size_t below(std::size_t bound) { return (*this)() % bound; }

  std::vector<char> bytes(std::size_t count) {
    std::vector<char> result(count + sizeof(Word));
    for (std::size_t i = 0; i < count; i += sizeof(Word)) {
      const Word word = (*this)();
      std::memcpy(&result[i], &word, sizeof word);
    }
    result.resize(count);
    return result;
  }
};

template <class T>
T* zeroed(std::size_t count = 1) {
  T* items = nullptr;
  OK(cudaMalloc(&items, count * sizeof(T)));
  OK(cudaMemset(items, 0, count * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return items;
}

template <class T>
T fetch(const T* item, cudaStream_t stream = nullptr) {
  T value{};
  OK(cudaMemcpyAsync(&value, item, sizeof value, cudaMemcpyDeviceToHost, stream));
  OK(cudaStreamSynchronize(stream));
  return value;
}

template <class T>
bool holds(const T* device, const std::vector<T>& expected) {
  std::vector<T> found(expected.size());
  OK(cudaMemcpy(found.data(), device, found.size() * sizeof(T), cudaMemcpyDeviceToHost));
  return found == expected;
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreate(&event));
  return event;
}

/// A linked list and an array that keep changing on the GPU, beside the same on the host.
class Churn {
 public:
  explicit Churn(std::size_t mebibytes) : model_(mebibytes * mebibyte / sizeof(Word)) {
    array_ = zeroed<Word>(model_.size());
    scramble_part(0, model_.size());
    OK(cudaMemcpyToSymbol(the_salt, &salt_, sizeof salt_));
    OK(cudaFuncSetAttribute(fold, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  }

  void step() {
    for (int change = 0; change < 8; ++change, ++changes_) {
      links_.size() > 20 + random_.below(40) ? shrink() : grow();
    }
    const std::size_t first = random_.below(model_.size());
    scramble_part(first, std::min(model_.size() - first, 1 + random_.below(20'000)));

    OK(cudaEventRecord(changed_, changer_));
    OK(cudaStreamWaitEvent(reader_, changed_));
    fold<<<1, 1, shared_bytes, reader_>>>(result_);
    OK(cudaGetLastError());
    Word hash = salt_.value + changes_;
    for (const Link& link : links_) hash = fake::mix(hash + link.value);
    EXPECT(fetch(result_, reader_) == hash);
  }

  void check_array() const {
    OK(cudaDeviceSynchronize());
    EXPECT(holds(array_, model_));
  }

 private:
  /// More than a kernel gets unless it has asked, which a migration has to remember.
  static constexpr int shared_bytes = 60'000;

  struct Link {
    fake::Node* node;
    Word value;
    bool in_stream_order;
  };

  void grow() {
    Link link{nullptr, random_(), random_.below(2) == 0};
    const std::size_t bytes = sizeof(fake::Node) << random_.below(random_.below(100) ? 10 : 19);
    OK(link.in_stream_order ? cudaMallocAsync(&link.node, bytes, changer_)
                            : cudaMalloc(&link.node, bytes));
    push<<<1, 1, 0, changer_>>>(link.node, link.value);
    links_.insert(links_.begin(), link);
  }

  void shrink() {
    const auto position = static_cast<unsigned>(random_.below(links_.size()));
    const Link link = links_[position];
    drop<<<1, 1, 0, changer_>>>(position);
    OK(link.in_stream_order ? cudaFreeAsync(link.node, changer_) : cudaFree(link.node));
    links_.erase(links_.begin() + position);
  }

  void scramble_part(std::size_t first, std::size_t count) {
    const Word key = random_();
    scramble<<<2, 2, 0, changer_>>>(array_ + first, count, key);
    fake::scramble({0, 1}, &model_[first], count, key);
  }

  Random random_;
  std::vector<Word> model_;
  std::vector<Link> links_;
  Word changes_ = 0;
  fake::Salt salt_{random_()};
  Word* array_ = nullptr;
  Word* result_ = zeroed<Word>();
  cudaStream_t changer_ = new_stream();
  cudaStream_t reader_ = new_stream();
  cudaEvent_t changed_ = new_event();
};

/// Runs until its input closes. It answers each line with "right" after checking all its memory.
void churn(int mebibytes) {
  Churn churn(mebibytes);
  churn.step();
  say("ready");
  for (bool open = true; open;) {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    const bool asked = poll(&input, 1, 2) > 0;
    churn.step();
    if (!asked) continue;
    churn.check_array();
    char letter = 0;
    open = read(STDIN_FILENO, &letter, 1) == 1;
    if (open) say("right");
  }
}

void copy_line(Random& random, std::size_t bytes, bool pinned) {
  const std::vector<char> sent = random.bytes(bytes);
  std::vector<char> pageable(2 * bytes);
  char* host = pageable.data();
  if (pinned) OK(cudaMallocHost(&host, 2 * bytes));
  std::memcpy(host, sent.data(), bytes);

  char* device = zeroed<char>(2 * bytes + 3);
  char* second = device + bytes + 2;
  cudaStream_t stream = new_stream();
  stall<<<1, 1, 0, stream>>>(2);
  OK(cudaMemsetAsync(device, 7, 2 * bytes + 3, stream));
  OK(cudaMemcpyAsync(device + 1, host, bytes, cudaMemcpyHostToDevice, stream));
  if (!pinned) std::memset(host, 0, bytes);  // CUDA has taken its own copy.
  stall<<<1, 1, 0, stream>>>(2);
  OK(cudaMemcpyAsync(second, device + 1, bytes, cudaMemcpyDefault, stream));
  OK(cudaMemcpyAsync(host + bytes, second, bytes, cudaMemcpyDefault, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT(std::memcmp(host + bytes, sent.data(), bytes) == 0);
  EXPECT(fetch(device) == 7 && fetch(second - 1) == 7 && fetch(second + bytes) == 7);

  OK(cudaStreamDestroy(stream));
  OK(cudaFree(device));
  if (pinned) OK(cudaFreeHost(host));
}

void copy_rows(Random& random, std::size_t width, std::size_t height) {
  const std::size_t host_pitch = width + 5;
  const std::vector<char> sent = random.bytes(host_pitch * height);
  char* first = nullptr;
  std::size_t pitch = 0;
  OK(cudaMallocPitch(&first, &pitch, width, height));
  EXPECT(pitch >= width);
  char* second = zeroed<char>(width * height);
  OK(cudaMemcpy2D(first, pitch, sent.data(), host_pitch, width, height, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(first, pitch, 9, width / 2, height));
  OK(cudaMemcpy2D(second, width, first, pitch, width, height, cudaMemcpyDeviceToDevice));

  std::vector<char> expected = sent;
  std::vector<char> found = sent;
  for (std::size_t row = 0; row < height; ++row) {
    std::memset(&expected[row * host_pitch], 9, width / 2);
    std::memset(&found[row * host_pitch], 0, width);
  }
  OK(cudaMemcpy2D(found.data(), host_pitch, second, width, width, height, cudaMemcpyDeviceToHost));
  EXPECT(found == expected);
  OK(cudaFree(first));
  OK(cudaFree(second));
}

/// A box goes into the middle of a larger one, which then comes back whole.
void copy_box(Random& random) {
  constexpr std::size_t side = 8;
  std::vector<char> box = random.bytes(3 * 4 * 5);
  char* device = zeroed<char>(side * side * side);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(box.data(), 3, 3, 4);
  copy.dstPtr = make_cudaPitchedPtr(device, side, side, side);
  copy.dstPos = make_cudaPos(4, 2, 1);
  copy.extent = make_cudaExtent(3, 4, 5);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  std::vector<char> expected(side * side * side);
  for (std::size_t i = 0; i < box.size(); ++i) {
    expected[((i / 12 + 1) * side + i / 3 % 4 + 2) * side + i % 3 + 4] = box[i];
  }
  EXPECT(holds(device, expected));
  OK(cudaFree(device));
}

void copies(int) {
  Random random;
  for (const std::size_t bytes : {1, 4097, 65'536, 65'537, 1'000'003, 9'000'001}) {
    for (const bool pinned : {false, true}) copy_line(random, bytes, pinned);
  }
  copy_rows(random, 3, 1);
  copy_rows(random, 33, 17);
  copy_rows(random, 1001, 5000);
  copy_rows(random, 4'500'000, 2);
  copy_box(random);

  Word word = 0;
  OK(cudaMemcpy(&word, zeroed<Word>(), 0, cudaMemcpyDeviceToHost));
  OK(cudaMemcpyFromSymbol(&word, the_salt, sizeof word));
  EXPECT(word == fake::first_salt);
  OK(cudaMemcpyToSymbol(the_list, &word, sizeof word, offsetof(fake::List, changes)));
  Word* result = zeroed<Word>();
  fold<<<1, 1>>>(result);
  EXPECT(fetch(result) == 2 * fake::first_salt);
}

void launches(int) {
  auto* result = zeroed<fake::Echo>();
  echo<<<dim3(2, 3, 4), dim3(5, 6, 7), 888>>>(1, {{20, 300, 4000}}, -5, result);
  const fake::Echo seen = fetch(result);
  EXPECT(seen.grid[0] == 2 && seen.grid[1] == 3 && seen.grid[2] == 4);
  EXPECT(seen.block[0] == 5 && seen.block[1] == 6 && seen.block[2] == 7);
  EXPECT(seen.shared_bytes == 888 && seen.sum == 4316);

  Word* sum = zeroed<Word>();
  Word* term = zeroed<Word>();
  Word value = 3;
  void* arguments[] = {&term, &value};
  OK(cudaLaunchCooperativeKernel(store, 1, 1, arguments));
  for (int i = 0; i < 3000; ++i) add<<<1, 1>>>(sum, term);
  EXPECT(fetch(sum) == 9000);

  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  EXPECT(properties.warpSize == 32 && properties.maxThreadsPerBlock == 1024);
  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, store));
  EXPECT(attributes.maxThreadsPerBlock == 1024);
  int blocks = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 256, 0));
  EXPECT(blocks == properties.maxThreadsPerMultiProcessor / 256);
}

void order_by_events_and_the_default_stream() {
  Word* words = zeroed<Word>(3);
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream(cudaStreamDefault);
  cudaEvent_t start = new_event();
  cudaEvent_t stored = new_event();
  OK(cudaEventRecord(start, first));
  stall<<<1, 1, 0, first>>>(20);
  store<<<1, 1, 0, first>>>(words, 5);
  OK(cudaEventRecord(stored, first));
  OK(cudaStreamWaitEvent(second, stored));
  add<<<1, 1, 0, second>>>(words + 1, words);
  add<<<1, 1>>>(words + 2, words + 1);
  EXPECT(fetch(words + 2) == 5);
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, start, stored));
  EXPECT(milliseconds >= 19);
  for (cudaStream_t stream : {first, second}) OK(cudaStreamDestroy(stream));
}

/// A host function sees the work before it, and holds up its own stream but no other.
void hold_a_stream_in_a_callback() {
  static std::atomic<bool> entered = false;
  static std::atomic<bool> released = false;
  entered = released = false;
  Word* device = zeroed<Word>();
  Word* other = zeroed<Word>();
  Word* host = nullptr;
  OK(cudaMallocHost(&host, sizeof *host));
  cudaStream_t held = new_stream();
  cudaStream_t free = new_stream();
  cudaEvent_t after = new_event();

  stall<<<1, 1, 0, held>>>(10);
  store<<<1, 1, 0, held>>>(device, 10);
  OK(cudaMemcpyAsync(host, device, sizeof *host, cudaMemcpyDeviceToHost, held));
  const auto add_one_when_released = [](void* word) {
    entered = true;
    while (!released) usleep(1000);
    ++*static_cast<Word*>(word);
  };
  OK(cudaLaunchHostFunc(held, add_one_when_released, host));
  OK(cudaMemcpyAsync(device, host, sizeof *host, cudaMemcpyHostToDevice, held));
  OK(cudaEventRecord(after, held));

  while (!entered) usleep(1000);
  GIVES(cudaErrorNotReady, cudaStreamQuery(held));
  GIVES(cudaErrorNotReady, cudaEventQuery(after));
  store<<<1, 1, 0, free>>>(other, 4);
  EXPECT(fetch(other, free) == 4);
  released = true;
  OK(cudaEventSynchronize(after));
  EXPECT(fetch(device, free) == 11);
  OK(cudaFreeHost(host));
  for (cudaStream_t stream : {held, free}) OK(cudaStreamDestroy(stream));
}

void count_in_a_thread(Word step) {
  cudaStream_t stream = step % 2 == 0 ? new_stream() : cudaStreamPerThread;
  Word* sum = zeroed<Word>();
  for (Word round = 1; round <= 30; ++round) {
    Word* term = nullptr;
    OK(cudaMallocAsync(&term, sizeof *term, stream));
    store<<<1, 1, 0, stream>>>(term, step);
    add<<<1, 1, 0, stream>>>(sum, term);
    OK(cudaFreeAsync(term, stream));
    if (round % 3 == 0) EXPECT(fetch(sum, stream) == round * step);
  }
  if (stream != cudaStreamPerThread) OK(cudaStreamDestroy(stream));
}

void streams(int) {
  order_by_events_and_the_default_stream();
  hold_a_stream_in_a_callback();
  std::vector<std::thread> threads;
  for (Word step = 1; step <= 4; ++step) threads.emplace_back(count_in_a_thread, step);
  for (std::thread& thread : threads) thread.join();
}

void errors(int) {
  void* memory = nullptr;
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&memory, std::size_t{1} << 39));
  GIVES(cudaErrorMemoryAllocation, cudaPeekAtLastError());
  std::thread([] { OK(cudaGetLastError()); }).join();
  GIVES(cudaErrorMemoryAllocation, cudaGetLastError());
  OK(cudaGetLastError());

  Word* word = zeroed<Word>();
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(99));
  GIVES(cudaErrorInvalidValue, cudaFree(word + 1));
  GIVES(cudaErrorInvalidValue, cudaMemset(word, 0, std::size_t{1} << 32));
  GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(the_salt, &memory, sizeof memory, 4));
  float milliseconds = 0;
  GIVES(cudaErrorInvalidResourceHandle,
        cudaEventElapsedTime(&milliseconds, new_event(), new_event()));
  cudaGetLastError();

  store<<<1, 2048>>>(word, 1);
  EXPECT(cudaGetLastError() != cudaSuccess);
  store<<<0, 1>>>(word, 2);
  EXPECT(cudaGetLastError() != cudaSuccess);
  store<<<1, 1, 100'000>>>(word, 3);
  GIVES(cudaErrorInvalidValue, cudaGetLastError());
  EXPECT(fetch(word) == 0);

  store<<<1, 1>>>(nullptr, 4);
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
  cudaGetLastError();
  GIVES(cudaErrorIllegalAddress, cudaMemcpy(&memory, word, sizeof *word, cudaMemcpyDeviceToHost));
  GIVES(cudaErrorIllegalAddress, cudaMalloc(&memory, 8));
}

void reset(int) {
  Word word = 5;
  Word* old = zeroed<Word>();
  OK(cudaMemcpyToSymbol(the_salt, &word, sizeof word));
  OK(cudaDeviceReset());
  GIVES(cudaErrorInvalidValue, cudaFree(old));
  Word* result = zeroed<Word>();
  fold<<<1, 1>>>(result);
  EXPECT(fetch(result) == fake::first_salt);
}

void greetings(int) {
  for (int number = 1; number <= 2; ++number) {
    greet<<<1, 1>>>(number);
    OK(cudaDeviceSynchronize());
    say("and from the host");
  }
}

/// Passes an array back and forth between two devices, ordered by events alone.
void pair(int) {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  EXPECT(count == 2);
  std::vector<Word> model(100'000);
  Word* arrays[2];
  cudaStream_t queues[2];
  cudaEvent_t done[2];
  for (const int device : {0, 1}) {
    OK(cudaSetDevice(device));
    arrays[device] = zeroed<Word>(model.size());
    queues[device] = new_stream();
    done[device] = new_event();
  }
  const auto exchange = [&] {
    for (Word turn = 0; turn < 6; ++turn) {
      const int here = turn % 2;
      const int there = 1 - here;
      const std::size_t bytes = model.size() * sizeof(Word);
      OK(cudaSetDevice(here));
      OK(cudaStreamWaitEvent(queues[here], done[there]));
      OK(cudaMemcpyPeerAsync(arrays[here], here, arrays[there], there, bytes, queues[here]));
      stall<<<1, 1, 0, queues[here]>>>(5);
      scramble<<<2, 2, 0, queues[here]>>>(arrays[here], model.size(), turn);
      OK(cudaEventRecord(done[here], queues[here]));
      fake::scramble({0, 1}, model.data(), model.size(), turn);
    }
    OK(cudaEventSynchronize(done[1]));
    EXPECT(holds(arrays[1], model));
  };
  exchange();
  await_end_of_input();
  exchange();
}

void unsupported(int) {
  cudaGraph_t graph = nullptr;
  GIVES(cudaErrorNotSupported, cudaGraphCreate(&graph, 0));
}

/// Keeps a variable's address across whatever happens before the input closes.
void use_list_through(Word* address) {
  await_end_of_input();
  store<<<1, 1>>>(address + 1, 5);
  Word* result = zeroed<Word>();
  fold<<<1, 1>>>(result);
  EXPECT(fetch(result) == fake::first_salt + 5);
}

void address_on_host(int) {
  void* address = nullptr;
  OK(cudaGetSymbolAddress(&address, the_list));
  use_list_through(static_cast<Word*>(address));
}

void address_on_device(int) {
  Word* address = zeroed<Word>();
  leak_list<<<1, 1>>>(address);
  use_list_through(reinterpret_cast<Word*>(fetch(address)));
}

/// The address is only on the host by the time of the move. It came in a copy of so many words.
void address_copied(int count) {
  Word* words = zeroed<Word>(count);
  leak_list<<<1, 1>>>(words + count - 1);
  std::vector<Word> copy(count);
  OK(cudaMemcpy(copy.data(), words, count * sizeof(Word), cudaMemcpyDeviceToHost));
  OK(cudaFree(words));
  use_list_through(reinterpret_cast<Word*>(copy.back()));
}

/// The address lies across two of the pages that a migration compares.
void address_unaligned(int) {
  leak_unaligned<<<1, 1>>>(zeroed<char>(mebibyte) + (128 << 10) - 3);
  OK(cudaDeviceSynchronize());
  await_end_of_input();
}

void address_of_literal(int) {
  leak_literal<<<1, 1>>>(zeroed<Word>());
  OK(cudaDeviceSynchronize());
  await_end_of_input();
}

Word* pinned_words(std::size_t count) {
  Word* words = nullptr;
  OK(cudaMallocHost(&words, count * sizeof(Word)));
  return words;
}

void pinned_in_struct(int) {
  Word* host = pinned_words(2);
  store_through<<<1, 1>>>({{1}, host + 1});
  GIVES(cudaErrorNotSupported, cudaGetLastError());
  // An old pointer in an unused part of a large struct does no harm.
  fake::Holder<40> large{{2, reinterpret_cast<Word>(host)}, zeroed<Word>()};
  store_through_large<<<1, 1>>>(large);
  EXPECT(fetch(large.to) == 2);
  // The server may have memory at the address of an array that the program only registered.
  static Word registered[2];
  OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
  large.to = registered;
  store_through_large<<<1, 1>>>(large);
  GIVES(cudaErrorNotSupported, cudaGetLastError());
  large.to = host;
  store_through_large<<<1, 1>>>(large);
  GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
}

/// Queues what `work` submits behind a large copy, which cannot begin before `work` returns.
template <class Work>
void behind_a_copy(cudaStream_t stream, Work work) {
  static Word* const host = pinned_words(mebibyte);
  static Word* const device = zeroed<Word>(mebibyte);
  static std::atomic<bool> released;
  released = false;
  const auto hold = [](void*) {
    while (!released) usleep(1000);
  };
  OK(cudaLaunchHostFunc(stream, hold, nullptr));
  OK(cudaMemcpyAsync(device, host, mebibyte, cudaMemcpyHostToDevice, stream));
  work();
  released = true;
}

/// The driver must refuse launches of `bad_grid` blocks.
void queued_errors(int bad_grid) {
  Word* word = zeroed<Word>();
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  behind_a_copy(stream, [&] {
    store<<<1, 2048, 0, stream>>>(word, 1);
    EXPECT(cudaGetLastError() != cudaSuccess);
    GIVES(cudaErrorInvalidValue, cudaMemsetAsync(word, 0, 1 << 30, stream));
    GIVES(cudaErrorInvalidValue, cudaMemcpyAsync(word, word, 1 << 30, cudaMemcpyDefault, stream));
    cudaGetLastError();
    store<<<1, 1, 0, stream>>>(word, 2);
    OK(cudaGetLastError());
  });
  EXPECT(fetch(word, stream) == 2);

  // These errors come to light only in the queue, at the callback that follows the launch.
  for (int way = 0; way < 3; ++way) {
    behind_a_copy(stream, [&] {
      store<<<bad_grid, 1, 0, stream>>>(word, 3);
      OK(cudaLaunchHostFunc(stream, [](void*) {}, nullptr));
      OK(cudaEventRecord(event, stream));
    });
    cudaError_t error = cudaErrorNotReady;
    for (int naps = 0; error == cudaErrorNotReady && naps < 30'000; ++naps, usleep(1000)) {
      error = way == 0   ? cudaStreamQuery(stream)
              : way == 1 ? cudaEventQuery(event)
                         : cudaGetLastError();
      if (way == 2 && error == cudaSuccess) error = cudaErrorNotReady;
    }
    GIVES(cudaErrorLaunchOutOfResources, error);
    cudaGetLastError();
    OK(cudaStreamSynchronize(stream));
  }
}

/// The server still has the launch's error when the input closes.
void unreported_error(int bad_grid) {
  Word* word = zeroed<Word>();
  store<<<1, 1>>>(word, 1);
  store<<<bad_grid, 1>>>(word, 2);
  OK(cudaGetLastError());
  await_end_of_input();
  GIVES(cudaErrorLaunchOutOfResources, cudaDeviceSynchronize());
  EXPECT(fetch(word) == 1);
}

/// The usual loop of copy, kernel and copy, whose kernels end only if they all run at once.
void overlap(int) {
  constexpr std::size_t words = 100'000;
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  Word* host = pinned_words(count * words);
  for (int device = 0; device < count; ++device) {
    OK(cudaSetDevice(device));
    Word* own = host + device * words;
    Word* array = zeroed<Word>(words);
    cudaStream_t stream = new_stream();
    own[0] = 100;
    own[1] = device;
    OK(cudaMemcpyAsync(array, own, words * sizeof(Word), cudaMemcpyHostToDevice, stream));
    meet<<<1, 1, 0, stream>>>(device, count);
    add<<<1, 1, 0, stream>>>(array, array + 1);
    OK(cudaMemcpyAsync(own, array, words * sizeof(Word), cudaMemcpyDeviceToHost, stream));
  }
  for (int device = 0; device < count; ++device) {
    OK(cudaSetDevice(device));
    OK(cudaDeviceSynchronize());
    EXPECT(host[device * words] == Word(100 + device));
  }
}

void count_devices(int) {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  await_end_of_input();
}

/// Says how many blocks of so many MiB it gets, and again after freeing them.
void hoard(int mebibytes) {
  for (int round = 0; round < 2; ++round) {
    std::vector<void*> blocks;
    for (void* block = nullptr; cudaMalloc(&block, mebibytes * mebibyte) == cudaSuccess;) {
      blocks.push_back(block);
    }
    GIVES(cudaErrorMemoryAllocation, cudaGetLastError());
    std::printf("%zu\n", blocks.size());
    for (void* block : blocks) OK(cudaFree(block));
  }
}

template <void (*mode)(int)>
void until_input_closes(int number) {
  OK(cudaFree(nullptr));
  say("ready");
  pollfd input{STDIN_FILENO, POLLIN, 0};
  do {
    mode(number);
  } while (poll(&input, 1, 0) == 0);
}

void leave(int status) {
  stall<<<1, 1>>>(1);
  OK(cudaGetLastError());
  std::exit(status);
}

}  // namespace

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*run)(int number);
  } modes[] = {{"churn", churn},
               {"copies", copies},
               {"launches", launches},
               {"streams", streams},
               {"endless-copies", until_input_closes<copies>},
               {"endless-streams", until_input_closes<streams>},
               {"errors", errors},
               {"reset", reset},
               {"greetings", greetings},
               {"pair", pair},
               {"unsupported", unsupported},
               {"address-on-host", address_on_host},
               {"address-on-device", address_on_device},
               {"address-copied", address_copied},
               {"address-unaligned", address_unaligned},
               {"address-of-literal", address_of_literal},
               {"pinned-in-struct", pinned_in_struct},
               {"queued-errors", queued_errors},
               {"unreported-error", unreported_error},
               {"overlap", overlap},
               {"count-devices", count_devices},
               {"hoard", hoard},
               {"leave", leave}};
  for (const auto& mode : modes) {
    if (count < 2 || std::strcmp(arguments[1], mode.name) != 0) continue;
    mode.run(count > 2 ? std::atoi(arguments[2]) : 1);
    say("ok");
    return 0;
  }
  std::fputs("usage: fake_job MODE [NUMBER]\n", stderr);
  return 2;
}
