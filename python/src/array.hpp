#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <nanobind/ndarray.h>

#include <yoke/core/buffer.hpp>

#include "context.hpp"

namespace yoke::python {

/// An argument that is in host memory.
template <class T>
using HostVector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Keeps the memory of some arrays alive.
struct SharedMemory {
  SharedMemory(ExecutionContext& home, std::shared_ptr<const void> memory)
      : context(home), owner(std::move(memory)) {}
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() {
    if (lent) context.retire(std::move(owner));
  }

  ExecutionContext& context;
  std::shared_ptr<const void> owner;
  std::atomic<bool> lent = false;  ///< Whether GPU memory went out through DLPack.
};

/// Numbers in a row, on a context's first device or on its host.
struct Array {
  std::shared_ptr<SharedMemory> memory_owner;
  const void* data = nullptr;
  std::size_t size = 0;
  nb::dlpack::dtype dtype;
  bool on_gpu = false;
  std::size_t width = 0;  ///< If not 0, the numbers are lent as a matrix with rows of this length.

  /// Unsigned numbers are shown as signed, which makes "none" -1 and suits SciPy's indices.
  template <class T>
  static Array within(std::shared_ptr<SharedMemory> memory_owner, const Buffer<T>& buffer) {
    using Shown =
        std::conditional_t<std::is_unsigned_v<T>, std::make_signed<T>, std::type_identity<T>>::type;
    return {std::move(memory_owner), buffer.data(), buffer.size(), nb::dtype<Shown>(), false};
  }

  template <class T>
  static Array of(ExecutionContext& context, Buffer<T> buffer) {
    const bool is_on_gpu = buffer.empty() ? context.device().is_cuda() : buffer.device().is_cuda();
    const auto owner = std::make_shared<Buffer<T>>(std::move(buffer));
    Array array = within(std::make_shared<SharedMemory>(context, owner), *owner);
    array.on_gpu = is_on_gpu;
    return array;
  }

  [[nodiscard]] Device device() const {
    return on_gpu ? memory_owner->context.device() : memory_owner->context.device().host();
  }

  /// The same memory, as a buffer of `target`, which must be the processor that it is on.
  template <class T>
  [[nodiscard]] Buffer<T> borrow(const Device& target) const {
    if (size == 0) return Buffer<T>(target, 0);
    if (dtype.bits != 8 * sizeof(T) || target.cuda_ordinal() != device().cuda_ordinal()) {
      throw InputError("an array has the wrong type, or is on the wrong device");
    }
    // NOLINTNEXTLINE(*-const-cast): borrowed buffers are only read.
    return Buffer<T>::borrow(target, static_cast<T*>(const_cast<void*>(data)), size);
  }
};

void bind_array(nb::module_& module);

}  // namespace yoke::python
