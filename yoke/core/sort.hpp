#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <yoke/core/buffer.hpp>
#include <yoke/core/portable.hpp>
#include <yoke/core/types.hpp>

/// Sorts and scans of buffers, on the device that holds them. They give the same result on every
/// device, and for any number of threads.
namespace yoke {

namespace detail {

/// Keys with their values, and as much room again.
struct RadixSort {
  std::uint64_t* keys;
  std::uint64_t* spare_keys;
  void* values;
  void* spare_values;
  std::size_t value_size;  ///< 0, 4 or 8.
  std::size_t count;
  int first_bit;
  int end_bit;
};

/// These say whether the result is in the spare arrays.
bool radix_sort(const Device& device, const RadixSort& sort);
bool radix_sort_on_gpu(const Device& gpu, const RadixSort& sort);

}  // namespace detail

/// Sorts keys by their bits from `first_bit` up to `end_bit`; the fewer, the quicker. Keys that are
/// equal in those bits keep their order. It takes as much memory again, and `keys.data()` may
/// change.
///
/// ```
/// sort_keys(arcs, 2 * std::bit_width(vertices));
/// ```
void sort_keys(Buffer<std::uint64_t>& keys, int end_bit = 64, int first_bit = 0);

/// The same for keys that each have a value of 4 or 8 bytes, on the same device.
template <class Value>
void sort_pairs(Buffer<std::uint64_t>& keys, Buffer<Value>& values, int end_bit = 64,
                int first_bit = 0) {
  static_assert(sizeof(Value) == 4 || sizeof(Value) == 8);
  if (keys.size() != values.size()) throw InputError("a sort needs a value for each key");
  if (keys.empty()) return;
  Buffer<std::uint64_t> spare_keys(keys.device(), keys.size());
  Buffer<Value> spare_values(keys.device(), keys.size());
  if (!detail::radix_sort(keys.device(),
                          {keys.data(), spare_keys.data(), values.data(), spare_values.data(),
                           sizeof(Value), keys.size(), first_bit, end_bit})) {
    return;
  }
  keys = std::move(spare_keys);
  values = std::move(spare_values);
}

/// A key that sorts as the number does. Both zeros have the same key.
YOKE_FN inline std::uint64_t sort_key(double number) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  number += 0.0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return (bits & sign) != 0 ? ~bits : bits | sign;
}

/// Replaces each value by the sum of those before it, and returns the last of these sums. So the
/// sizes of n lists, and any one value after them, become the lists' offsets and their total.
Offset exclusive_sum(Buffer<Offset>& values);

}  // namespace yoke
