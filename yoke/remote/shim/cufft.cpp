// The part of cuFFT that PyTorch uses. A plan's stream and work area travel with each transform.

#include <algorithm>
#include <map>
#include <mutex>

#include <cufftXt.h>

#include <yoke/remote/shim/libraries.hpp>

namespace yoke::remote::detail {
namespace {

struct ProgramsPlan {
  LibraryHandle handle;
  Id id = 0;  ///< 0 until it has been made.
  int allocates = 1;
  Address work = 0;
  /// A graph may need the plan again after a move, so a plan that was captured is never destroyed.
  bool is_captured = false;
};

struct FftPlans {
  std::mutex mutex;
  std::map<cufftHandle, ProgramsPlan> plans;
  cufftHandle last = 0;
};

FftPlans& fft_plans() {
  static FftPlans& all = *new FftPlans;  // The program's static destructors may still need it.
  return all;
}

/// Runs `body(job, plan)`. As in cuFFT, only one thread may use a plan at a time.
template <class Body>
cufftResult with_plan(cufftHandle handle, Body body) {
  std::unique_lock lock(fft_plans().mutex);
  const auto found = fft_plans().plans.find(handle);
  if (found == fft_plans().plans.end()) return CUFFT_INVALID_PLAN;
  lock.unlock();
  return static_cast<cufftResult>(
      library_call(LibraryId::cufft, [&](ClientJob& job) { body(job, found->second); }));
}

FftLayout::Side side_of(int rank, const long long* embedding, long long stride, long long distance,
                        cudaDataType type) {
  FftLayout::Side side{{}, stride, distance, embedding != nullptr ? 1 : 0, type};
  if (embedding != nullptr) std::copy_n(embedding, rank, side.embedding.begin());
  return side;
}

}  // namespace

extern "C" {

cufftResult cufftCreate(cufftHandle* handle) {
  return static_cast<cufftResult>(library_call(LibraryId::cufft, [&](ClientJob&) {
    FftPlans& all = fft_plans();
    const std::scoped_lock lock(all.mutex);
    all.plans[out(handle) = ++all.last];
  }));
}

cufftResult cufftDestroy(cufftHandle plan) {
  return with_plan(plan, [&](ClientJob& job, const ProgramsPlan& own) {
    if (own.id != 0 && !own.is_captured && !ClientJob::is_exiting()) {
      job.host_queue().wait_for({.device = own.handle.device});
      own.handle.device->use([&](DeviceContext& context) { context.destroy_object(own.id); });
    }
    const std::scoped_lock lock(fft_plans().mutex);
    fft_plans().plans.erase(plan);
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int autoAllocate) {
  return with_plan(plan, [&](ClientJob&, ProgramsPlan& own) { own.allocates = autoAllocate; });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return with_plan(plan, [&](ClientJob&, ProgramsPlan& own) { own.handle.stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* workArea) {
  return with_plan(plan, [&](ClientJob&, ProgramsPlan& own) { own.work = address_of(workArea); });
}

// NOLINTBEGIN(readability-non-const-parameter)
cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* n, long long* inembed,
                                long long istride, long long idist, cudaDataType inputtype,
                                long long* onembed, long long ostride, long long odist,
                                cudaDataType outputtype, long long batch, size_t* workSize,
                                cudaDataType executiontype) {
  // NOLINTEND(readability-non-const-parameter)
  return with_plan(plan, [&](ClientJob& job, ProgramsPlan& own) {
    require(own.id == 0 && rank >= 1 && rank <= FftLayout::max_rank && workSize != nullptr);
    FftLayout layout{{},
                     side_of(rank, inembed, istride, idist, inputtype),
                     side_of(rank, onembed, ostride, odist, outputtype),
                     batch,
                     rank,
                     executiontype,
                     own.allocates};
    std::copy_n(&out(n), rank, layout.sizes.begin());
    own.handle.device = &current_device(job);
    own.handle.device->use([&](DeviceContext& context) {
      open_library(context, LibraryId::cufft);
      const Id id = context.new_id();
      context.run(requests::CreateFftPlan{id, layout});
      own.id = id;
      *workSize = context.run(requests::GetPlanWorkspace{id});
      context.run_unconfirmed(requests::RequirePlanWorkspace{id, *workSize});
    });
  });
}

cufftResult cufftXtExec(cufftHandle plan, void* input, void* output, int direction) {
  return with_plan(plan, [&](ClientJob& job, ProgramsPlan& own) {
    require(own.id != 0);
    const StreamHandle stream = stream_of(job, own.handle);
    own.is_captured |= stream.device->is_capturing(stream.id);
    submit_work(job, stream,
                requests::ExecuteFftPlan{stream.id, own.id, own.work, address_of(input),
                                         address_of(output), direction},
                yoke::detail::serialize(requests::ExecuteFftPlan::number, own.id, direction));
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
