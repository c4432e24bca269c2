#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include <yoke/remote/cuda/arena.hpp>
#include <yoke/remote/cuda/capture.hpp>
#include <yoke/remote/cuda/kernels.hpp>

namespace yoke::remote::detail {

/// Some rows in this process's own memory.
struct HostRows {
  std::byte* bytes = nullptr;
  std::uint64_t pitch = 0;
};

class LocalGpu;

/// Room for one piece of a large copy, which is pinned if it is given a GPU.
class Staging {
 public:
  explicit Staging(LocalGpu* gpu);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] std::span<std::byte> first(std::size_t bytes) {
    return {pages_->bytes.data(), bytes};
  }

 private:
  struct alignas(4096) Pages {
    std::array<std::byte, largest_piece> bytes;
  };

  LocalGpu* gpu_;
  std::unique_ptr<Pages> pages_;
};

/// One device's state on a GPU of this machine, on which requests execute. The client could create
/// all of it again, except for the contents of the memory.
///
/// Calls throw CallError. Only one thread may call at a time, except where a comment says
/// otherwise.
class LocalGpu {
 public:
  struct DriverStream {
    CUstream handle;
    bool blocks;  ///< Whether it synchronises with the legacy stream.
  };

  /// A `memory_limit` of 0 means no limit.
  LocalGpu(int gpu, Address arena, std::uint64_t memory_limit = 0);
  LocalGpu(const LocalGpu&) = delete;
  LocalGpu& operator=(const LocalGpu&) = delete;
  ~LocalGpu();

  /// The same, but a failure names the machine, which `role` describes.
  static std::unique_ptr<LocalGpu> open(std::string_view role, int gpu, Address arena,
                                        std::uint64_t memory_limit = 0);
  static int count_gpus();
  /// Destroys this process's primary context on a GPU. The context outlasts a LocalGpu if cuBLAS
  /// holds a reference to it.
  static void reset(int gpu);

  /// Calls a function of the driver within this GPU's context, and throws CallError if it fails.
  template <class Function, class... Arguments>
  void call(Function* function, Arguments... arguments) const {
    cuda_.enter();
    check(function(arguments...));
  }

  [[nodiscard]] const PrimaryContext& context() const { return cuda_; }
  AddressWatch& address_watch() { return address_watch_; }
  Arena& arena() { return arena_; }
  Kernels& kernels() { return kernels_; }
  std::unordered_map<Id, DriverStream>& streams() { return streams_; }
  std::unordered_map<Id, CUevent>& events() { return events_; }
  CUstream stream(Id id) {
    if (capture_ != nullptr) return capture_->stream(id);
    return id == 0 ? nullptr : find(streams_, id).handle;
  }
  CUevent event(Id id) { return capture_ != nullptr ? capture_->event(id) : find(events_, id); }

  /// Runs `work` while all ids of streams and events stand for those of the capture.
  template <class Work>
  void within(Capture& capture, Work work) {
    capture_ = &capture;
    try {
      work();
    } catch (...) {
      capture_ = nullptr;
      throw;
    }
    capture_ = nullptr;
  }

  /// The device's objects of any other type, such as cuBLAS handles, by id. Those that are left at
  /// the end are destroyed within the context, once the GPU is idle and before the streams.
  template <class Object>
  std::unordered_map<Id, Object>& objects() {
    using Table = std::unordered_map<Id, Object>;
    static const std::size_t index = new_table_index();
    if (index >= tables_.size()) tables_.resize(index + 1);
    if (!tables_[index]) tables_[index] = std::make_shared<Table>();
    return *static_cast<Table*>(tables_[index].get());
  }

  /// Safe from any thread.
  [[nodiscard]] std::uint64_t mapped_bytes() const { return arena_.mapped_bytes(); }

  /// Whether the work was done within so many microseconds.
  bool wait(Awaited awaited, std::uint32_t microseconds);

  void copy_in(Id on, Rows to, HostRows from, Extent extent);
  void copy_out(Id on, HostRows to, Rows from, Extent extent);
  /// A copy of at most `largest_piece` bytes, which is done when this returns.
  Bytes read(Id on, Rows from, Extent extent);

  // Copies of pinned memory are faster, and asynchronous. It is not an error if the driver will not
  // pin. These are safe from any thread.
  void pin(std::span<std::byte> memory);
  void unpin(std::byte* memory);

 private:
  static std::size_t new_table_index();
  void start_copy_out(Id on, HostRows to, Rows from, Extent extent);
  bool has_ended(Awaited awaited);

  PrimaryContext cuda_;
  AddressWatch address_watch_;
  Arena arena_;
  Kernels kernels_;
  Staging staging_;
  std::unordered_map<Id, DriverStream> streams_;
  std::unordered_map<Id, CUevent> events_;
  Capture* capture_ = nullptr;
  std::vector<std::shared_ptr<void>> tables_;
};

/// Describes a copy of rows within the GPU.
CUDA_MEMCPY2D rows_copy(Extent extent, Rows to, Rows from);

}  // namespace yoke::remote::detail
