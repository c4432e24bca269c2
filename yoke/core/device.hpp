#pragma once

#include <memory>
#include <string>

#include <yoke/core/memory.hpp>

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one.

namespace yoke {

namespace detail {
class Backend;
}

/// A processor and its memory: the CPU, or one GPU with a stream of its own.
///
/// Copies are cheap and share the stream and the memory budget. Work on a GPU is queued in order;
/// reading a Buffer waits for it.
class Device {
 public:
  /// The CPU. With `threads` at 0 it uses every core that affinity and cgroups allow.
  static Device cpu(int threads = 0);
  /// One GPU, fed by `threads` CPU threads. Throws DeviceError if there is no such GPU.
  static Device cuda(int ordinal = 0, int threads = 0);
  /// The first GPU if there is one that Yoke can use, and otherwise the CPU.
  static Device best(int threads = 0);
  /// How many GPUs there are: 0 without a driver, or in a build without CUDA.
  static int cuda_count();

  [[nodiscard]] bool is_cuda() const;
  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string name() const;
  /// The maker's name for the processor.
  [[nodiscard]] std::string model() const;
  /// CPU threads: this device's own, or those of a GPU's host.
  [[nodiscard]] int threads() const;
  /// The CPU that feeds this device; the CPU is its own host.
  [[nodiscard]] Device host() const;
  [[nodiscard]] MemoryBudget& memory() const;

  /// CUDA's number for the GPU; -1 for the CPU.
  [[nodiscard]] int cuda_ordinal() const;
  /// The stream on which the GPU's work is queued, to order your own with; null for the CPU.
  [[nodiscard]] CUstream_st* cuda_stream() const;

  /// Waits until all queued work is done.
  void synchronize() const;

  /// Not part of the public interface.
  [[nodiscard]] detail::Backend& backend() const { return *backend_; }

  bool operator==(const Device&) const = default;

 private:
  Device(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Backend> host,
         int threads);

  std::shared_ptr<detail::Backend> backend_;
  std::shared_ptr<detail::Backend> host_;
  int threads_;
};

}  // namespace yoke
