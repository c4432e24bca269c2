#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <yoke/core/error.hpp>
#include <yoke/remote/wire/bytes.hpp>

/// The values that requests and their results are made of.
namespace yoke::remote::detail {

/// A call failed as it would have in CUDA. The code is the runtime's, which numbers its errors as
/// the driver does.
class CallError : public Error {
 public:
  explicit CallError(int code, const std::string& cause = "") : Error(cause), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

/// A code from here on is this plus a status of cuBLAS.
inline constexpr int blas_errors = 1 << 20;

using Address = std::uint64_t;
/// The client numbers streams, events, modules, kernels and handles, so they keep their numbers
/// when they move. Stream 0 is the legacy default stream.
using Id = std::uint32_t;

/// The object with this id. Throws CallError if there is none.
template <class Map>
auto& find(Map& map, Id id) {
  constexpr int invalid_handle = 400;
  const auto found = map.find(id);
  if (found == map.end()) throw CallError(invalid_handle);
  return found->second;
}

template <class Map>
void require_new(const Map& map, Id id) {
  if (id == 0 || map.contains(id)) throw Malformed("a number is given out twice");
}

/// Each device of a job has its memory in an arena of its own, at the same address wherever it is.
/// These are addresses that neither Linux nor CUDA gives out unasked.
inline constexpr Address first_arena = Address{0x2000} << 32;
inline constexpr std::uint64_t arena_bytes = std::uint64_t{1} << 40;
inline constexpr int max_devices = 32;
/// Memory is mapped in multiples of this.
inline constexpr std::uint64_t slab_unit = 2 << 20;
/// Large copies are cut into pieces of at most this size.
inline constexpr std::size_t largest_piece = 4 << 20;
/// A migration compares memory in pieces of this size.
inline constexpr std::uint64_t page_bytes = 128 << 10;

struct Range {
  Address address = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] Address end() const { return address + bytes; }
  /// Also right for a part whose end would wrap.
  [[nodiscard]] bool holds(Range part) const {
    return part.address >= address && part.bytes <= bytes &&
           part.address - address <= bytes - part.bytes;
  }
  bool operator==(const Range&) const = default;
};

/// Calls `visit` with each run of at most so many bytes.
template <class Visit>
void for_each_part(Range range, std::uint64_t max_bytes, Visit visit) {
  for (std::uint64_t done = 0; done < range.bytes; done += max_bytes) {
    visit(Range{range.address + done, std::min(max_bytes, range.bytes - done)});
  }
}

/// Rows that are `pitch` bytes apart.
struct Rows {
  Address address = 0;
  std::uint64_t pitch = 0;
};

struct Extent {
  std::uint64_t width = 0;  ///< In bytes.
  std::uint64_t height = 1;
};

inline constexpr int unknown_attribute = std::numeric_limits<int>::min();

struct GpuDescription {
  std::array<char, 256> name{};
  std::array<char, 16> uuid{};
  std::uint64_t memory = 0;
  int driver_version = 0;
  int least_priority = 0;
  int greatest_priority = 0;
  std::array<int, 191> attributes{};  ///< By CUDA's numbers.
};

struct MemoryInfo {
  std::uint64_t free = 0;
  std::uint64_t total = 0;
};

/// Where one of a kernel's parameters lies among the rest.
struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

inline std::size_t bytes_of(const std::vector<Parameter>& parameters) {
  return parameters.empty() ? 0 : std::size_t{parameters.back().offset} + parameters.back().bytes;
}

using KernelAttributes = std::array<int, 16>;  ///< By the driver's numbers.

/// One of CUDA's attributes for a launch, of those that hold no more than three numbers.
struct LaunchAttribute {
  std::uint32_t id = 0;
  std::array<std::uint32_t, 3> value{};

  [[nodiscard]] bool is_supported() const;
};

struct KernelLaunch {
  static constexpr std::size_t max_attributes = 4;

  Id kernel = 0;
  Id stream = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t shared_bytes = 0;
  std::uint32_t attribute_count = 0;
  std::array<LaunchAttribute, max_attributes> attributes{};
};

/// The questions about a KernelLaunch. The first two take a number: flags, and a count of blocks.
enum class Occupancy : std::uint32_t {
  active_blocks,
  free_shared_bytes,
  active_clusters,
  cluster_size
};

struct Awaited {
  enum class Kind : std::uint32_t { stream, event, device };
  Kind kind{};
  Id id = 0;
};

/// One for each page.
using Digests = std::vector<std::array<std::uint64_t, 2>>;

/// Addresses of modules' variables or constants, which a move would change. Each is 0 for none.
struct Escapes {
  Address stored = 0;  ///< It is in device memory.
  Address copied = 0;  ///< The program has copied it from the device.
};

/// Whom a large copy from a device is for.
enum class Reader : std::uint8_t { program, migration };

/// What a request creates or sets. A later request of the same type and key replaces it.
struct ReplayKey {
  Id object = 0;    ///< A stream, an event or another id from DeviceContext; 0 for the device.
  int setting = 0;  ///< Tells apart the settings of one object, such as its attributes.
};

/// The result of a request that has nothing to return, but must be waited for.
struct Acknowledgement {
  std::uint8_t nothing = 0;
};

}  // namespace yoke::remote::detail
