#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/sort.hpp>

namespace yoke {
namespace detail {
namespace {

/// With more, the places that a pass writes to no longer fit in a core's cache.
constexpr int widest_digit = 11;

/// Moves the keys to the spare array in the order of one digit, unless they all have the same.
template <std::size_t ValueSize>
bool sort_by_digit(const Device& host, const RadixSort& sort, int shift, int bits) {
  const std::size_t digits = std::size_t{1} << bits;
  const Blocks slices{sort.count, std::max<std::size_t>(sort.count / host.threads() + 1, 1 << 15)};
  std::vector<Offset> places(slices.count() * digits);
  const auto for_each_key = [&](auto visit) {
    for_each_task(host, slices.count(), [&](std::size_t slice) {
      Offset* const own = &places[slice * digits];
      const std::uint64_t* const keys = sort.keys;
      const std::uint64_t mask = digits - 1;
      for (std::size_t i = slices.begin(slice), end = slices.end(slice); i < end; ++i) {
        visit(own[keys[i] >> shift & mask], i);
      }
    });
  };
  for_each_key([](Offset& count, std::size_t /*i*/) { ++count; });
  Offset total = 0;
  for (std::size_t digit = 0; digit < digits; ++digit) {
    const Offset before = total;
    for (std::size_t at = digit; at < places.size(); at += digits) {
      total += std::exchange(places[at], total);
    }
    if (total - before == sort.count) return false;
  }
  for_each_key([sort](Offset& next, std::size_t i) {
    const Offset place = next++;
    sort.spare_keys[place] = sort.keys[i];
    if constexpr (ValueSize > 0) {
      std::memcpy(static_cast<std::byte*>(sort.spare_values) + place * ValueSize,
                  static_cast<const std::byte*>(sort.values) + i * ValueSize, ValueSize);
    }
  });
  return true;
}

bool radix_sort_on_cpu(const Device& host, RadixSort sort) {
  const auto pass = sort.value_size == 0   ? sort_by_digit<0>
                    : sort.value_size == 4 ? sort_by_digit<4>
                                           : sort_by_digit<8>;
  const int bits = sort.end_bit - sort.first_bit;
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int digit_bits = (bits + passes - 1) / passes;
  bool is_in_spare = false;
  for (int shift = sort.first_bit; shift < sort.end_bit; shift += digit_bits) {
    if (!pass(host, sort, shift, std::min(digit_bits, sort.end_bit - shift))) continue;
    std::swap(sort.keys, sort.spare_keys);
    std::swap(sort.values, sort.spare_values);
    is_in_spare = !is_in_spare;
  }
  return is_in_spare;
}

}  // namespace

bool radix_sort(const Device& device, const RadixSort& sort) {
  if (sort.first_bit < 0 || sort.first_bit > sort.end_bit || sort.end_bit > 64) {
    throw InputError("the bits of a sort's keys must be a range within 0 to 64");
  }
  if (sort.count < 2 || sort.first_bit == sort.end_bit) return false;
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return radix_sort_on_gpu(device, sort);
#endif
  return radix_sort_on_cpu(device, sort);
}

}  // namespace detail

void sort_keys(Buffer<std::uint64_t>& keys, int end_bit, int first_bit) {
  if (keys.empty()) return;
  Buffer<std::uint64_t> spare(keys.device(), keys.size());
  if (detail::radix_sort(keys.device(), {keys.data(), spare.data(), nullptr, nullptr, 0,
                                         keys.size(), first_bit, end_bit})) {
    keys = std::move(spare);
  }
}

Offset exclusive_sum(Buffer<Offset>& values) {
  if (values.empty()) return 0;
  values.device().backend().exclusive_sum(values.data(), values.size());
  return values.get(values.size() - 1);
}

}  // namespace yoke
