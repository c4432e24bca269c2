#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/core/portable.hpp>
#include <yoke/io/edge_arrays.hpp>

namespace yoke::io::detail {

/// Reads Numbers within a loop. Every item takes the same branch, which costs little, and one
/// kernel then serves all the types.
struct NumberView : Numbers {
  template <class T>
  [[nodiscard]] YOKE_FN T item(Offset i) const {
    return static_cast<const T*>(data)[static_cast<std::ptrdiff_t>(i) * stride];
  }

  /// A negative number is in two's complement. A real must be whole, and within 64 bits.
  [[nodiscard]] YOKE_FN std::uint64_t integer(Offset i) const {
    if (kind == Kind::real) return static_cast<std::int64_t>(floating(i));
    if (item_size == 8) return item<std::uint64_t>(i);
    if (kind == Kind::unsigned_integer) {
      if (item_size == 4) return item<std::uint32_t>(i);
      return item_size == 2 ? item<std::uint16_t>(i) : item<std::uint8_t>(i);
    }
    if (item_size == 4) return std::int64_t{item<std::int32_t>(i)};
    return std::int64_t{item_size == 2 ? item<std::int16_t>(i) : item<std::int8_t>(i)};
  }

  [[nodiscard]] YOKE_FN double real(Offset i) const {
    if (kind == Kind::real) return floating(i);
    if (kind == Kind::unsigned_integer) return static_cast<double>(integer(i));
    return static_cast<double>(static_cast<std::int64_t>(integer(i)));
  }

 private:
  [[nodiscard]] YOKE_FN double floating(Offset i) const {
    return item_size == 8 ? item<double>(i) : item<float>(i);
  }
};

/// Numbers that a device can read: where they are, or else a copy.
class ReadableNumbers {
 public:
  /// Throws InputError if their type is none that a NumberView reads.
  ReadableNumbers(const Numbers& numbers, const Device& device);

  [[nodiscard]] const NumberView& view() const { return view_; }
  /// One of them, for a message.
  [[nodiscard]] std::string shown(Offset i) const;

  /// What a copy to a GPU would take.
  static std::size_t bytes_to_upload(const Numbers& numbers) {
    return numbers.on_gpu ? 0 : numbers.size * numbers.item_size;
  }

 private:
  Device device_;
  Buffer<std::byte> copy_;
  NumberView view_;
};

}  // namespace yoke::io::detail
