#include <algorithm>
#include <cstring>
#include <vector>

#include "walk.hpp"

namespace programs {
namespace {

using Bytes = std::vector<char>;

constexpr std::size_t largest = 100'000'000;
constexpr std::size_t margin = 64;

__device__ int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__constant__ int factors[8];

__global__ void scale_table() { table[threadIdx.x] *= factors[threadIdx.x]; }

Bytes random_bytes(std::size_t count) {
  Bytes bytes(count);
  for (std::size_t i = 0; i < count; i += sizeof(Word)) {
    const Word word = mix(i);
    std::memcpy(&bytes[i], &word, std::min(sizeof(Word), count - i));
  }
  return bytes;
}

/// Host to device to device to host, at odd addresses, with untouched bytes on either side.
class Relay {
 public:
  Relay() { SEE(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }

  void run(std::size_t bytes) {
    const auto wait = [](void* to, const void* from, std::size_t count, cudaMemcpyKind kind) {
      return cudaMemcpy(to, from, count, kind);
    };
    const auto queue = [&](void* to, const void* from, std::size_t count, cudaMemcpyKind kind) {
      return cudaMemcpyAsync(to, from, count, kind, stream_);
    };
    const auto infer = [&](void* to, const void* from, std::size_t count, cudaMemcpyKind) {
      return cudaMemcpyAsync(to, from, count, cudaMemcpyDefault, stream_);
    };
    relay("pageable", bytes, pageable_.data(), wait);
    relay("pageable, in a stream", bytes, pageable_.data(), queue);
    relay("pinned", bytes, pinned_, wait);
    relay("pinned, in a stream, of the default kind", bytes, pinned_, infer);
  }

 private:
  template <class Copy>
  void relay(const std::string& how, std::size_t bytes, char* host, const Copy& copy) {
    const char* wanted = source_.data() + runs_++ % margin;
    const std::size_t span = bytes + 2 * margin;
    std::memcpy(host + 1, wanted, bytes);
    cudaMemset(second_, 7, span);
    cudaDeviceSynchronize();
    const cudaError_t up = copy(first_ + 3, host + 1, bytes, cudaMemcpyHostToDevice);
    const cudaError_t across = copy(second_ + 5, first_ + 3, bytes, cudaMemcpyDeviceToDevice);
    const cudaError_t down = copy(host + 2, second_, span, cudaMemcpyDeviceToHost);
    const std::string label = text_of(bytes) + " bytes, " + how;
    see(label, up, across, down, cudaStreamSynchronize(stream_));

    const char* got = host + 2;
    const auto untouched = [](char byte) { return byte == 7; };
    expect(label, std::memcmp(got + 5, wanted, bytes) == 0 &&
                      std::all_of(got, got + 5, untouched) &&
                      std::all_of(got + 5 + bytes, got + span, untouched));
  }

  static constexpr std::size_t room = largest + 3 * margin;
  Bytes source_ = random_bytes(room);
  Bytes pageable_ = Bytes(room);
  char* pinned_ = allocate_pinned<char>(room);
  char* first_ = allocate<char>(room);
  char* second_ = allocate<char>(room);
  cudaStream_t stream_ = nullptr;
  std::size_t runs_ = 0;
};

void walk_odd_copies() {
  const Bytes source = random_bytes(1000);
  Bytes copy(1000);
  SEE(cudaMemcpy(copy.data(), source.data(), 500, cudaMemcpyHostToHost));
  SEE(cudaMemcpy(&copy[500], &source[500], 500, cudaMemcpyDefault));
  expect("host to host", copy == source);

  char* first = allocate<char>(1000);
  char* second = allocate<char>(1000);
  SEE(cudaMemcpyAsync(first, copy.data(), 1000, cudaMemcpyHostToDevice));
  std::fill(copy.begin(), copy.end(), 0);  // Pageable memory has been read when the call returns.
  SEE(cudaMemcpyPeer(second, 0, first, 0, 500));
  SEE(cudaMemcpyPeerAsync(second + 500, 0, first + 500, 0, 500));
  expect("peer to peer", download(second, 1000) == source);

  copy = source;
  SEE(cudaMemset(second + 1, 0x1ff, 13));
  SEE(cudaMemsetAsync(second + 101, 5, 800));
  SEE(cudaMemset(second, 9, 0));
  std::fill_n(&copy[1], 13, static_cast<char>(0xff));
  std::fill_n(&copy[101], 800, 5);
  expect("sets", download(second, 1000) == copy);
}

void walk_rows(std::size_t width, std::size_t height) {
  see("rows", width, height);
  const std::size_t host_pitch = width + 3;
  const std::size_t pitch = width + 29;
  const Bytes source = random_bytes(host_pitch * height);
  Bytes copy(source.size(), 7);
  char* first = allocate<char>(pitch * height);
  char* second = allocate<char>(width * height);
  SEE(cudaMemcpy2D(first, pitch, source.data(), host_pitch, width, height, cudaMemcpyHostToDevice));
  SEE(cudaMemset2D(first + 1, pitch, 1, 2, height));
  SEE(cudaMemcpy2DAsync(second, width, first, pitch, width, height, cudaMemcpyDeviceToDevice));
  SEE(cudaMemset2DAsync(second + 4, width, 2, 1, height));
  SEE(cudaMemcpy2DAsync(copy.data(), host_pitch, second, width, width, height, cudaMemcpyDefault));
  SEE(cudaDeviceSynchronize());

  Bytes wanted = source;
  for (std::size_t row = 0; row < wanted.size(); row += host_pitch) {
    std::fill_n(&wanted[row + 1], 2, 1);
    wanted[row + 4] = 2;
    std::fill_n(&wanted[row + width], 3, 7);
  }
  expect("the rows and the gaps between them", copy == wanted);
  SEE(cudaFree(first));
  SEE(cudaFree(second));
}

/// A part of one box goes to another place in a second, by way of two on the device.
void walk_boxes() {
  constexpr std::size_t side = 20;
  Bytes source = random_bytes(side * side * side);
  Bytes copy(source.size());
  const cudaExtent whole = make_cudaExtent(side, side, side);
  cudaPitchedPtr first{};
  cudaPitchedPtr second{};
  SEE(cudaMalloc3D(&first, whole));
  SEE(cudaMalloc3D(&second, whole));
  SEE(cudaMemset3D(second, 3, whole));
  SEE(cudaMemset3DAsync(second, 4, make_cudaExtent(2, 2, 2)));

  const auto between = [&](cudaPitchedPtr to, cudaPitchedPtr from, cudaMemcpyKind kind) {
    cudaMemcpy3DParms parameters{};
    parameters.dstPtr = to;
    parameters.srcPtr = from;
    parameters.extent = whole;
    parameters.kind = kind;
    return parameters;
  };
  const auto box = [&](Bytes& bytes) {
    return make_cudaPitchedPtr(bytes.data(), side, side, side);
  };
  const cudaMemcpy3DParms up = between(first, box(source), cudaMemcpyHostToDevice);
  const cudaMemcpy3DParms down = between(box(copy), second, cudaMemcpyDeviceToHost);
  cudaMemcpy3DParms across = between(second, first, cudaMemcpyDeviceToDevice);
  across.srcPos = make_cudaPos(1, 2, 3);
  across.dstPos = make_cudaPos(4, 5, 6);
  across.extent = make_cudaExtent(7, 8, 9);
  SEE(cudaMemcpy3D(&up));
  SEE(cudaMemcpy3DAsync(&across));
  SEE(cudaMemcpy3D(&down));

  const auto at = [&](std::size_t x, std::size_t y, std::size_t z) {
    return x + side * (y + side * z);
  };
  Bytes wanted(source.size(), 3);
  for (std::size_t i = 0; i < 4; ++i) std::fill_n(&wanted[at(0, i % 2, i / 2)], 2, 4);
  for (std::size_t z = 0; z < 9; ++z) {
    for (std::size_t y = 0; y < 8; ++y) {
      std::copy_n(&source[at(1, 2 + y, 3 + z)], 7, &wanted[at(4, 5 + y, 6 + z)]);
    }
  }
  expect("a box within a box", copy == wanted);
}

void walk_symbols() {
  std::size_t size = 0;
  SEE(cudaGetSymbolSize(&size, table));
  see("the table's size", size);
  const int twos[8] = {2, 2, 2, 2, 2, 2, 2, 2};
  const int ten = 10;
  int* spare = upload(std::vector{100});
  SEE(cudaMemcpyToSymbol(factors, twos, sizeof(twos)));
  SEE(cudaMemcpyToSymbolAsync(factors, &ten, 4, 12));
  SEE(cudaMemcpyToSymbol(table, spare, 4, 28, cudaMemcpyDeviceToDevice));
  scale_table<<<1, 8>>>();

  std::vector<int> found(8);
  void* address = nullptr;
  SEE(cudaMemcpyFromSymbol(found.data(), table, 8));
  SEE(cudaMemcpyFromSymbolAsync(&found[2], table, 16, 8));
  SEE(cudaGetSymbolAddress(&address, table));
  SEE(cudaMemcpy(&found[6], static_cast<int*>(address) + 6, 8, cudaMemcpyDefault));
  expect("the table", found == std::vector{2, 4, 6, 40, 10, 12, 14, 200});
  SEE(cudaMemcpyToSymbol(table, twos, sizeof(twos), 4));
  SEE(cudaMemcpyFromSymbol(found.data(), table, 4, 0, cudaMemcpyHostToDevice));
  SEE(cudaMemcpyToSymbol(ten, twos, 4));
}

}  // namespace

void walk_copies() {
  Relay relay;
  for (const std::size_t bytes :
       {0UL, 1UL, 4097UL, 65'536UL, 1'000'003UL, (4UL << 20) + 1, largest}) {
    relay.run(bytes);
  }
  walk_odd_copies();
  walk_rows(5, 3);
  walk_rows(13, 100'000);
  walk_rows(5'000'001, 3);
  walk_boxes();
  walk_symbols();
}

}  // namespace programs
