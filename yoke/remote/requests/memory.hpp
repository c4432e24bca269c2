#pragma once

#include <yoke/remote/requests/request.hpp>

namespace yoke::remote::detail::requests {

inline std::size_t small_size(Extent extent) {
  constexpr std::uint64_t most = largest_piece;
  if (extent.width <= most && extent.height <= most && extent.width * extent.height <= most) {
    return extent.width * extent.height;
  }
  throw Malformed("a small copy is too large");
}

struct GetMemoryInfo {
  static constexpr std::uint32_t number = 2;

  static auto fields() { return std::tie(); }
  static MemoryInfo execute(LocalGpu& gpu) { return gpu.arena().memory_info(); }
};

/// Backs a part of the arena with memory.
struct Map {
  static constexpr std::uint32_t number = 5;
  Range slab;

  auto fields() { return std::tie(slab); }
  void execute(LocalGpu& gpu) const { gpu.arena().map(slab); }
};

struct Unmap {
  static constexpr std::uint32_t number = 6;
  Address slab = 0;

  auto fields() { return std::tie(slab); }
  void execute(LocalGpu& gpu) const { gpu.arena().unmap(slab); }
};

struct Memset {
  static constexpr std::uint32_t number = 23;
  Id stream = 0;
  Rows to;
  Extent extent;
  std::uint8_t value = 0;

  auto fields() { return std::tie(stream, to, extent, value); }
  void execute(LocalGpu& gpu) const {
    if (extent.height == 1) {
      return check(gpu.context()->fill(to.address, value, extent.width, gpu.stream(stream)));
    }
    gpu.call(YOKE_DRIVER(cuMemsetD2D8Async), to.address, to.pitch, value, extent.width,
             extent.height, gpu.stream(stream));
  }
};

struct CopyOnDevice {
  static constexpr std::uint32_t number = 24;
  Id stream = 0;
  Rows to;
  Rows from;
  Extent extent;

  auto fields() { return std::tie(stream, to, from, extent); }
  void execute(LocalGpu& gpu) const {
    if (extent.height == 1) {
      return gpu.call(YOKE_DRIVER(cuMemcpyDtoDAsync), to.address, from.address, extent.width,
                      gpu.stream(stream));
    }
    const CUDA_MEMCPY2D rows = rows_copy(extent, to, from);
    check(gpu.context()->copy_rows(&rows, gpu.stream(stream)));
  }
};

/// A small copy from the host, whose rows are packed in `bytes`.
struct Write {
  static constexpr std::uint32_t number = 25;
  Id stream = 0;
  Rows to;
  Extent extent;
  ByteView bytes;

  auto fields() { return std::tie(stream, to, extent, bytes); }
  void execute(LocalGpu& gpu) const {
    if (bytes.size() != small_size(extent)) throw Malformed("a copy's bytes do not fill its rows");
    // The bytes are not pinned, so the driver has taken a copy when this returns.
    gpu.copy_in(stream, to, {const_cast<std::byte*>(bytes.data()), extent.width}, extent);
  }
};

/// A small copy to the host. It returns the packed rows, or nothing if the stream was still busy
/// after so many microseconds.
struct Read {
  static constexpr std::uint32_t number = 26;
  Id stream = 0;
  Rows from;
  Extent extent;
  std::uint32_t microseconds = 0;

  auto fields() { return std::tie(stream, from, extent, microseconds); }
  Bytes execute(LocalGpu& gpu) const {
    if (small_size(extent) == 0 || !gpu.wait({Awaited::Kind::stream, stream}, microseconds))
      return {};
    return gpu.read(stream, from, extent);
  }
};

/// Hashes each page of each range, alongside whatever else is running. A range's last page may be
/// short. The ranges must be sorted by address.
struct HashPages {
  static constexpr std::uint32_t number = 31;
  std::vector<Range> ranges;
  std::uint64_t key = 0;

  auto fields() { return std::tie(ranges, key); }
  Digests execute(LocalGpu& gpu) const { return gpu.arena().digest(ranges, key); }
};

/// Looks for addresses of modules' variables and constants in some ranges of memory, and among all
/// that the program has copied from the device.
struct FindEscapes {
  static constexpr std::uint32_t number = 33;
  std::vector<Range> ranges;

  auto fields() { return std::tie(ranges); }
  Escapes execute(LocalGpu& gpu) const { return gpu.arena().find_escapes(ranges); }
};

/// The arguments of cuTensorMapEncodeTiled. The map that it returns stays right after a move.
struct EncodeTensorMap {
  static constexpr std::uint32_t number = 52;
  static constexpr std::uint32_t max_rank = 5;
  Address address = 0;
  std::uint32_t rank = 0;
  std::array<std::uint64_t, max_rank> sizes{};
  std::array<std::uint64_t, max_rank> strides{};
  std::array<std::uint32_t, max_rank> box{};
  std::array<std::uint32_t, max_rank> steps{};
  /// The data type, the interleave, the swizzle, the L2 promotion and the fill.
  std::array<int, 5> modes{};

  auto fields() { return std::tie(address, rank, sizes, strides, box, steps, modes); }
  Bytes execute(LocalGpu& gpu) const {
    if (rank > max_rank) throw Malformed("a tensor map has too many dimensions");
    CUtensorMap map{};
    gpu.call(YOKE_DRIVER(cuTensorMapEncodeTiled), &map, static_cast<CUtensorMapDataType>(modes[0]),
             rank, reinterpret_cast<void*>(address), sizes.data(), strides.data(), box.data(),
             steps.data(), static_cast<CUtensorMapInterleave>(modes[1]),
             static_cast<CUtensorMapSwizzle>(modes[2]),
             static_cast<CUtensorMapL2promotion>(modes[3]),
             static_cast<CUtensorMapFloatOOBfill>(modes[4]));
    const ByteView bytes = std::as_bytes(std::span(&map, 1));
    return {bytes.begin(), bytes.end()};
  }
};

inline constexpr RequestList<GetMemoryInfo, Map, Unmap, Memset, CopyOnDevice, Write, Read,
                             HashPages, FindEscapes, EncodeTensorMap>
    memory_requests;

}  // namespace yoke::remote::detail::requests
