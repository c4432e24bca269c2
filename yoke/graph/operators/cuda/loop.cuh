#pragma once

#include <cstdint>
#include <type_traits>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/graph/operators/cuda/executor.cuh>
#include <yoke/graph/operators/cuda/launcher.hpp>
#include <yoke/graph/operators/loop_in_parts.hpp>
#include <yoke/graph/operators/perform.hpp>

/// A whole loop as one kernel. It stays resident from step to step, and hands back to the host only
/// when the loop ends, a set needs room, or its allowance of steps is spent.
namespace yoke::graph::detail {
namespace gpu {

/// Every thread of a block must call this.
__device__ inline void copy_state(LoopState& to, const LoopState& from) {
  __syncthreads();
  for (unsigned i = threadIdx.x; i < sizeof(LoopState) / sizeof(uint4); i += blockDim.x) {
    reinterpret_cast<uint4*>(&to)[i] = reinterpret_cast<const uint4*>(&from)[i];
  }
  __syncthreads();
}

/// Ends the first block's time alone, if it is alone, and tells the others what it has done.
__device__ inline void rejoin(const LoopLaunch& launch) {
  if (!shared().solo) return;
  copy_state(launch.scratch->state, shared().state);
  Grid::once([] { shared().solo = false; });
  Grid::sync();
}

/// Makes the executor the right size for a step. False in a block that sat out until the steps grew
/// again, and so must look afresh at where the loop stands.
__device__ inline bool regroup(const LoopLaunch& launch, Offset workload) {
  if (workload > launch.solo_workload) {
    rejoin(launch);
    return true;
  }
  if (shared().solo) return true;
  Grid::sync();  // A slow block may still be reading what the first is about to change.
  if (blockIdx.x == 0) {
    Grid::once([] { shared().solo = true; });
    return true;
  }
  Grid::sync();
  copy_state(shared().state, launch.scratch->state);
  return false;
}

template <bool InParts, class AnyStep>
__device__ void take_step(const LoopLaunch& launch, const AnyStep& step, bool is_last) {
  std::conditional_t<InParts && is_replacing_advance<AnyStep>, PartExecutor, Executor<>> executor(
      launch);
  Offset size = 0;
  if constexpr (requires { workload(executor, step); }) {
    size = workload(executor, step);
    if (!regroup(launch, size)) return;
  }
  const StepOutcome outcome = perform(executor, step);
  executor.once([&] {
    LoopState& state = shared().state;
    state.outcome = outcome == StepOutcome::again ? StepOutcome::next : outcome;
    if (state.outcome != StepOutcome::next) return;
    --state.allowance;
    state.workload += std::min(size, Offset{counted_workload});
    if (outcome == StepOutcome::again) return;
    state.step = is_last ? 0 : state.step + 1;
    state.round += is_last ? 1 : 0;
  });
}

template <class AnyStep>
inline constexpr bool is_condition = false;
template <class Done>
inline constexpr bool is_condition<Until<Done>> = true;

/// Whether the steps run once, and nothing but their sets can end them early.
template <class... Steps>
inline constexpr bool is_plain_sequence =
    (std::is_same_v<Steps, Stop> || ...) && !(is_condition<Steps> || ...);

/// Steps as one argument; nvcc cannot pass a pack of them in constant memory.
template <class First, class Rest>
struct DeviceProgram {
  First first;
  Rest rest;
};

template <class First, class... Rest>
auto program_of(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return DeviceProgram<First, None>{first, {}};
  } else {
    return DeviceProgram<First, decltype(program_of(rest...))>{first, program_of(rest...)};
  }
}

template <bool InParts, class First, class Rest>
__device__ void take_due_step(const LoopLaunch& launch, const DeviceProgram<First, Rest>& program,
                              unsigned ahead) {
  if constexpr (given<Rest>) {
    if (ahead > 0) return take_due_step<InParts>(launch, program.rest, ahead - 1);
  }
  take_step<InParts>(launch, program.first, !given<Rest>);
}

template <class AnyProgram, bool InParts>
__global__ void __launch_bounds__(max_block_threads, 1)
    loop_kernel(const __grid_constant__ LoopLaunch launch,
                const __grid_constant__ AnyProgram program) {
  Shared& block = shared();
  if (threadIdx.x == 0) {
    block.solo = false;
    block.staged = 0;
    block.long_list_count = 0;
  }
  copy_state(block.state, launch.state);
  if (launch.clears_counters) {
    if (blockIdx.x == 0 && threadIdx.x == 0) launch.scratch->counters[launch.state.counter] = {};
    Grid::sync();
  }
  while (block.state.outcome == StepOutcome::next && block.state.allowance > 0) {
    take_due_step<InParts>(launch, program, block.state.step);
  }
  rejoin(launch);
  if (blockIdx.x == 0) copy_state(launch.scratch->final_state, block.state);
}

/// The dynamic shared memory that a step needs.
template <class AnyStep>
std::size_t shared_bytes_for(const AnyStep& step) {
  if constexpr (requires { step.tables.shared_bytes; }) {
    return step.tables.shared_bytes;
  } else {
    return 0;
  }
}

/// Compiled once, in the library.
void take_compiled(RunContext& session, CountAndCompact step, const RoundState& round_state);
void take_compiled(RunContext& session, Admit step, const RoundState& round_state);

/// A loop's kernel, with its sets bound. See loop_in_parts.hpp for the calls that take single
/// steps.
template <class... Steps>
class Stepper {
 public:
  explicit Stepper(RunContext& session, Steps... steps)
      : session_(session),
        gpu_(yoke::detail::activate(session.device)),
        launcher_(session, gpu_.multiprocessors),
        program_(bind(steps...)),
        shared_bytes_(std::max({shared_bytes_for(steps)...})) {
    if (shared_bytes_ == 0) return;
    yoke::detail::check_cuda(
        cudaFuncSetAttribute(kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_bytes_)),
        "asking for shared memory");
  }

  std::uint32_t loop() {
    do {
      launch();
      if (is_plain_sequence<Steps...> && launcher_.can_leave(sizeof...(Steps))) return 0;
    } while (launcher_.take_back());
    return launcher_.round();
  }

  template <class AnyStep>
  StepOutcome take(std::uint32_t index, const AnyStep& step, const RoundState& round_state) {
    bool has_sets = false;
    for_each_set(step, [&](auto /*ref*/) { has_sets = true; });
    if (!has_sets && !is_condition<AnyStep>) {  // It has nothing to tell the host.
      start(index, round_state);
      return StepOutcome::next;
    }
    do {
      start(index, round_state);
      launcher_.take_back();
    } while (launcher_.outcome() == StepOutcome::grow);
    return launcher_.outcome();
  }

  template <class AnyStep, class Then>
  void take_before(std::uint32_t index, const AnyStep& /*step*/, const RoundState& round_state,
                   Then then) {
    start(index, round_state);
    launcher_.take_back(then());
    if (launcher_.outcome() == StepOutcome::grow) throw Error("a step was begun without room");
  }

  /// The step must name no sets.
  template <class AnyStep, class Meanwhile>
  void take_aside(const AnyStep& step, const RoundState& round_state, Meanwhile meanwhile) {
    Stepper<AnyStep>(session_, step).start(0, round_state);
    meanwhile();
  }

  template <class AnyStep>
  void take_extra(const AnyStep& step, const RoundState& round_state) {
    if constexpr (std::is_same_v<AnyStep, CountAndCompact> || std::is_same_v<AnyStep, Admit>) {
      take_compiled(session_, step, round_state);
    } else {
      Stepper<AnyStep>(session_, step).take(0, step, round_state);
    }
  }

  void start(std::uint32_t index, const RoundState& round_state) {
    launcher_.aim(index, round_state);
    launch();
  }

 private:
  using AnyProgram = decltype(program_of(std::declval<Steps>()...));

  using Kernel = void (*)(LoopLaunch, AnyProgram);

  [[nodiscard]] Kernel kernel() const {
    constexpr bool differs_in_parts = (is_replacing_advance<Steps> || ...);
    if (session_.exchange) return loop_kernel<AnyProgram, differs_in_parts>;
    return loop_kernel<AnyProgram, false>;
  }

  AnyProgram bind(Steps&... steps) {
    (for_each_set(steps, [&](auto& ref) { launcher_.bind(ref); }), ...);
    return program_of(steps...);
  }

  void launch() {
    cudaLaunchAttribute cooperative{};
    cooperative.id = cudaLaunchAttributeCooperative;
    cooperative.val.cooperative = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = launcher_.blocks();
    config.blockDim = launcher_.block_threads();
    config.dynamicSmemBytes = shared_bytes_;
    config.stream = gpu_.stream;
    config.attrs = &cooperative;
    config.numAttrs = 1;
    yoke::detail::check_cuda(cudaLaunchKernelEx(&config, kernel(), launcher_.prepare(), program_),
                             "starting a loop");
  }

  RunContext& session_;
  yoke::detail::CudaContext gpu_;
  Launcher launcher_;
  AnyProgram program_;
  std::size_t shared_bytes_;
};

template <class Body>
__global__ void for_each_kernel(Offset count, Body body) {
  const Offset i = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

}  // namespace gpu

struct OnCuda {
  template <class Body>
  static void for_each(const Device& device, Offset count, Body body) {
    if (count == 0) return;
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
    gpu::for_each_kernel<<<blocks, threads, 0, yoke::detail::activate(device).stream>>>(count,
                                                                                        body);
    yoke::detail::check_cuda(cudaGetLastError(), "starting a kernel");
  }

  template <class... Steps>
  static std::uint32_t loop(RunContext& session, const Steps&... steps) {
    gpu::Stepper<Steps...> stepper(session, steps...);
    return session.exchange ? LoopInParts(session, stepper).run(steps...) : stepper.loop();
  }
};

}  // namespace yoke::graph::detail
