#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include <yoke/remote/cuda/library.hpp>

namespace yoke::remote::detail {

/// The arguments of cufftXtMakePlanMany.
struct FftLayout {
  static constexpr int max_rank = 3;
  using Sizes = std::array<long long, max_rank>;

  struct Side {
    Sizes embedding{};
    long long stride = 0;
    long long distance = 0;
    int has_embedding = 0;
    int type = 0;
  };

  Sizes sizes{};
  Side input;
  Side output;
  long long batch = 0;
  int rank = 0;
  int execution_type = 0;
  int allocates = 1;  ///< Whether cuFFT allocates the work area.
  int unused = 0;     ///< In place of padding.
};

/// A plan of the real cuFFT. Calls throw CallError.
class FftPlan {
 public:
  FftPlan(LocalGpu& gpu, FftLayout layout) : library_(Library::of(gpu, LibraryId::cufft)) {
    if (layout.rank < 1 || layout.rank > FftLayout::max_rank) throw Malformed("a plan has no rank");
    const auto embedding = [](FftLayout::Side& side) {
      return side.has_embedding != 0 ? side.embedding.data() : nullptr;
    };
    auto& [sizes, in, out, batch, rank, execution_type, allocates, unused] = layout;
    call("Create", &handle_);
    try {
      call("SetAutoAllocation", handle_, allocates);
      call("XtMakePlanMany", handle_, rank, sizes.data(), embedding(in), in.stride, in.distance,
           in.type, embedding(out), out.stride, out.distance, out.type, batch, &work_bytes_,
           execution_type);
    } catch (const CallError&) {
      destroy_(handle_);
      throw;
    }
  }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { destroy_(handle_); }

  [[nodiscard]] std::uint64_t work_bytes() const { return work_bytes_; }

  /// A `work` of 0 leaves the work area as it is.
  void execute(CUstream stream, Address work, Address input, Address output, int direction) {
    for (const Address address : {work, input, output}) library_->require_on_device(address);
    call("SetStream", handle_, stream);
    if (work != 0) call("SetWorkArea", handle_, work);
    call("XtExec", handle_, input, output, direction);
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) {
    library_->require_success(library_->function<Arguments...>(name)(arguments...));
  }

  std::shared_ptr<Library> library_;
  int (*destroy_)(int) = library_->function<int>("Destroy");
  int handle_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace yoke::remote::detail
