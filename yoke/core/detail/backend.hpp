#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <yoke/core/device.hpp>
#include <yoke/core/memory.hpp>
#include <yoke/core/types.hpp>

namespace yoke::detail {

/// What each kind of Device implements. Pointers are to its own memory unless noted.
class Backend {
 public:
  static constexpr std::size_t largest_fill_pattern = 64;

  Backend(const std::string& name, std::size_t capacity) : name_(name), budget_(name, capacity) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] MemoryBudget& budget() { return budget_; }

  /// Room for `count` elements of `size` bytes, charged to the budget; null if `count` is 0.
  void* allocate(std::size_t count, std::size_t size);
  void release(void* memory, std::size_t bytes) noexcept;

  [[nodiscard]] virtual std::string model() const = 0;
  [[nodiscard]] virtual int cuda_ordinal() const { return -1; }
  [[nodiscard]] virtual CUstream_st* cuda_stream() const { return nullptr; }
  virtual void synchronize() = 0;

  /// Either side may be host memory, which is free for other use once the call returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Writes `count` copies of `pattern`, which is in host memory.
  virtual void fill(void* to, std::size_t count, std::span<const std::byte> pattern) = 0;
  /// Replaces each value by the sum of those before it.
  virtual void exclusive_sum(Offset* values, std::size_t count) = 0;
  /// Copies, in order, the values whose flag is not zero.
  virtual void copy_flagged(Index* to, const Index* from, const std::uint8_t* flags,
                            std::size_t count) = 0;

 private:
  /// Null if the system has no room.
  virtual void* obtain(std::size_t bytes) = 0;
  virtual void discard(void* memory) noexcept = 0;

  std::string name_;
  MemoryBudget budget_;
};

std::shared_ptr<Backend> make_cpu_backend(int threads);
/// `threads` share the host's side of large copies.
std::shared_ptr<Backend> make_cuda_backend(int ordinal, int threads);
int count_cuda_devices();

}  // namespace yoke::detail
