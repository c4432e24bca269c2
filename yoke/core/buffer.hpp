#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/detail/backend.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/error.hpp>

namespace yoke {

/// An array in one device's memory, charged to that device's budget. It moves but does not copy.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a Buffer's elements are moved as bytes");

 public:
  Buffer() = default;

  /// The elements start with no particular value.
  Buffer(const Device& device, std::size_t size)
      : device_(device),
        data_(static_cast<T*>(device.backend().allocate(size, sizeof(T)))),
        size_(size),
        capacity_(size) {}

  Buffer(const Device& device, std::size_t size, const T& value) : Buffer(device, size) {
    fill(value);
  }

  /// A copy of values that are in host memory.
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    device.backend().copy(data_, values.data(), values.size_bytes());
  }

  /// Stands for memory of the device that someone else owns, and keeps for as long as this is used.
  /// It is neither freed nor charged to the budget.
  static Buffer borrow(const Device& device, T* data, std::size_t size) {
    Buffer borrowed(device, 0);
    borrowed.data_ = data;
    borrowed.size_ = size;
    return borrowed;
  }

  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  ~Buffer() {
    if (capacity_ > 0) device_->backend().release(data_, capacity_ * sizeof(T));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool is_borrowed() const { return capacity_ == 0 && size_ > 0; }
  /// An address in the device's memory; null if the buffer was made empty.
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }

  [[nodiscard]] const Device& device() const {
    if (!device_) throw Error("this buffer was never given a device");
    return *device_;
  }

  /// The elements of a buffer on the CPU. Throws for one on a GPU.
  [[nodiscard]] std::span<T> span() { return {on_host(), size_}; }
  [[nodiscard]] std::span<const T> span() const { return {on_host(), size_}; }

  [[nodiscard]] T get(std::size_t index) const {
    T value;
    device().backend().copy(&value, element(index), sizeof(T));
    return value;
  }

  void set(std::size_t index, const T& value) {
    device().backend().copy(element(index), &value, sizeof(T));
  }

  void fill(const T& value) {
    static_assert(sizeof(T) <= detail::Backend::largest_fill_pattern);
    if (!empty()) device().backend().fill(data_, size_, std::as_bytes(std::span(&value, 1)));
  }

  /// Keeps the first elements. Shrinking frees nothing; growing past the largest size so far moves.
  void resize(std::size_t size) {
    if (size > capacity_ && size > size_) {
      Buffer larger(device(), size);
      device().backend().copy(larger.data_, data_, size_ * sizeof(T));
      swap(larger);
    }
    size_ = size;
  }

  [[nodiscard]] Buffer copy_to(const Device& target) const {
    Buffer copy(target, size_);
    if (empty()) return copy;
    const Device& mover = device().is_cuda() ? device() : target;
    // Two GPUs' streams are not ordered with each other.
    const bool two_streams = target.is_cuda() && mover != target;
    if (two_streams) target.synchronize();
    mover.backend().copy(copy.data_, data_, size_ * sizeof(T));
    if (two_streams) mover.synchronize();
    return copy;
  }

  /// As copy_to, but without a copy if the buffer is on `target` already.
  [[nodiscard]] Buffer move_to(const Device& target) && {
    Buffer moved = std::move(*this);
    return moved.device_ == target ? std::move(moved) : moved.copy_to(target);
  }

  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    if (!empty()) device().backend().copy(values.data(), data_, size_ * sizeof(T));
    return values;
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[nodiscard]] T* on_host() const {
    if (device_ && device_->is_cuda()) throw Error("this buffer is on a GPU; copy it to the host");
    return data_;
  }

  [[nodiscard]] T* element(std::size_t index) const {
    if (index >= size_) throw InputError("an index is past the end of its array");
    return data_ + index;
  }

  std::optional<Device> device_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;  ///< 0 if the memory is borrowed.
};

}  // namespace yoke
