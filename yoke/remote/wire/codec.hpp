#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <yoke/remote/wire/bytes.hpp>

/// Values as bytes. A plain value is its own bytes, a list is a count of 32 bits and then its
/// items, and a struct with a `fields()` is the members that this ties together.
namespace yoke::remote::detail {

static_assert(std::endian::native == std::endian::little);

/// It has no padding to leak, and any bytes are a valid one.
template <class T>
concept Plain = (std::has_unique_object_representations_v<T> || std::is_floating_point_v<T>) &&
                !std::is_pointer_v<T> && !std::is_same_v<T, bool> && !std::ranges::view<T>;

template <class T>
concept Record = requires(T value) { value.fields(); };

class Encoder {
 public:
  /// Appends to `bytes`.
  explicit Encoder(Bytes& bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      put(static_cast<std::uint8_t>(value));
    } else if constexpr (Record<T>) {
      std::apply(*this, const_cast<T&>(value).fields());  // They are only read.
    } else if constexpr (Plain<T>) {
      append(&value, sizeof value);
    } else if constexpr (put(static_cast<std::uint32_t>(value.size()));
                         Plain<typename T::value_type> && !Record<typename T::value_type>) {
      append(value.data(), value.size() * sizeof(typename T::value_type));
    } else {
      for (const auto& item : value) put(item);
    }
  }

  void append(const void* data, std::size_t size) {
    if (size == 0) return;
    bytes_.resize(bytes_.size() + size);
    std::memcpy(&bytes_[bytes_.size() - size], data, size);
  }

  Bytes& bytes_;
};

/// Throws Malformed rather than read past the end, or make a list that the bytes cannot fill. Views
/// refer to the bytes.
class Decoder {
 public:
  explicit Decoder(ByteView bytes) : rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (take(values), ...);
  }

  /// Call it after the last value.
  void finish() const {
    if (!rest_.empty()) throw Malformed("a message is longer than its contents");
  }

 private:
  template <class T>
  void take(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next(1).front() != std::byte{0};
    } else if constexpr (Record<T>) {
      std::apply(*this, value.fields());
    } else if constexpr (Plain<T>) {
      std::memcpy(&value, next(sizeof value).data(), sizeof value);
    } else {
      std::uint32_t count = 0;
      take(count);
      take_list(value, count);
    }
  }

  void take_list(ByteView& view, std::size_t count) { view = next(count); }

  void take_list(std::string_view& view, std::size_t count) {
    view = {reinterpret_cast<const char*>(next(count).data()), count};
  }

  template <class List, class Item = typename List::value_type>
  void take_list(List& list, std::size_t count) {
    list.clear();
    if constexpr (Plain<Item> && !Record<Item>) {
      const ByteView items = next(count * sizeof(Item));
      list.resize(count);
      if (count > 0) std::memcpy(list.data(), items.data(), items.size());
    } else {
      while (list.size() < count) take(list.emplace_back());
    }
  }

  ByteView next(std::size_t size) {
    if (size > rest_.size()) throw Malformed("a message ends before its contents do");
    const ByteView first = rest_.first(size);
    rest_ = rest_.subspan(size);
    return first;
  }

  ByteView rest_;
};

}  // namespace yoke::remote::detail
