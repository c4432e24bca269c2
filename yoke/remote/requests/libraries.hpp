#pragma once

#include <string>

#include <yoke/remote/cuda/dnn_descriptor.hpp>
#include <yoke/remote/cuda/fft_plan.hpp>
#include <yoke/remote/cuda/library.hpp>
#include <yoke/remote/requests/request.hpp>

namespace yoke::remote::detail::requests {

/// Loads the library, and returns its version. It takes none of the GPU's memory.
struct GetLibraryVersion {
  static constexpr std::uint32_t number = 34;
  LibraryId library{};

  auto fields() { return std::tie(library); }
  int execute(LocalGpu& /*gpu*/) const { return installed_version(library); }
};

/// The program keeps algorithms and sizes that it has got from one version, so a device moves only
/// to a machine that has the same.
struct RequireLibrary {
  static constexpr std::uint32_t number = 35;
  LibraryId library{};
  int version = 0;

  auto fields() { return std::tie(library, version); }
  void execute(LocalGpu& gpu) const {
    const int found = Library::of(gpu, library)->version();
    if (found == version) return;
    throw CallError(CUDA_ERROR_NOT_SUPPORTED,
                    std::string("the program has used ") + facts_about(library).name + " " +
                        version_text(version) + ", and that machine has " + version_text(found));
  }
  [[nodiscard]] ReplayKey replay() const { return {0, static_cast<int>(library)}; }
};

/// Runs a function of wire/library_table.hpp that answers a question.
struct AskLibrary {
  static constexpr std::uint32_t number = 36;
  LibraryId library{};
  ByteView call;

  auto fields() { return std::tie(library, call); }
  Bytes execute(LocalGpu& gpu) const { return Library::of(gpu, library)->call(call, std::nullopt); }
};

/// Runs one that does work on a stream.
struct PostLibrary {
  static constexpr std::uint32_t number = 37;
  Id stream = 0;
  LibraryId library{};
  Bytes call;

  auto fields() { return std::tie(stream, library, call); }
  void execute(LocalGpu& gpu) const { Library::of(gpu, library)->call(call, gpu.stream(stream)); }
};

inline auto& dnn_descriptors(LocalGpu& gpu) {
  gpu.context().enter();
  return gpu.objects<DnnDescriptor::Pointer>();
}

struct DropDnnDescriptor {
  static constexpr std::uint32_t number = 38;
  Id descriptor = 0;

  auto fields() { return std::tie(descriptor); }
  void execute(LocalGpu& gpu) const { dnn_descriptors(gpu).erase(descriptor); }
};

/// Creates, sets and finalizes a descriptor of cuDNN's backend.
struct DefineDnnDescriptor {
  static constexpr std::uint32_t number = 39;
  Id descriptor = 0;
  int kind = 0;
  std::vector<dnn::Attribute> attributes;

  auto fields() { return std::tie(descriptor, kind, attributes); }
  void execute(LocalGpu& gpu) const {
    require_new(dnn_descriptors(gpu), descriptor);
    auto made = std::make_shared<DnnDescriptor>(gpu, kind);
    made->set(gpu, attributes);
    made->finalize();
    dnn_descriptors(gpu)[descriptor] = std::move(made);
  }
  [[nodiscard]] ReplayKey replay() const { return {descriptor}; }
  [[nodiscard]] DropDnnDescriptor undo() const { return {descriptor}; }
};

struct AskDnnDescriptor {
  static constexpr std::uint32_t number = 40;
  Id descriptor = 0;
  dnn::Question question;

  auto fields() { return std::tie(descriptor, question); }
  dnn::Answer execute(LocalGpu& gpu) const {
    return find(dnn_descriptors(gpu), descriptor)->ask(gpu, question);
  }
};

/// Gives an id to one of the descriptors that answer a question, such as an engine that the
/// heuristics suggest.
struct DeriveDnnDescriptor {
  static constexpr std::uint32_t number = 41;
  Id descriptor = 0;
  Id parent = 0;
  dnn::Question question;
  std::uint32_t index = 0;

  auto fields() { return std::tie(descriptor, parent, question, index); }
  void execute(LocalGpu& gpu) const {
    require_new(dnn_descriptors(gpu), descriptor);
    auto part = DnnDescriptor::part_of(gpu, find(dnn_descriptors(gpu), parent), question, index);
    dnn_descriptors(gpu)[descriptor] = std::move(part);
  }
  [[nodiscard]] ReplayKey replay() const { return {descriptor}; }
  [[nodiscard]] DropDnnDescriptor undo() const { return {descriptor}; }
};

struct ExecuteDnnPlan {
  static constexpr std::uint32_t number = 42;
  Id stream = 0;
  Id plan = 0;
  Address workspace = 0;
  std::vector<dnn::Operand> operands;
  std::vector<dnn::Attribute> others;  ///< The rest of the variant pack.

  auto fields() { return std::tie(stream, plan, workspace, operands, others); }
  void execute(LocalGpu& gpu) const {
    find(dnn_descriptors(gpu), plan)->execute(gpu, gpu.stream(stream), operands, workspace, others);
  }
};

struct DestroyFftPlan {
  static constexpr std::uint32_t number = 43;
  Id plan = 0;

  auto fields() { return std::tie(plan); }
  void execute(LocalGpu& gpu) const {
    gpu.context().enter();
    gpu.objects<FftPlan>().erase(plan);
  }
};

struct CreateFftPlan {
  static constexpr std::uint32_t number = 44;
  Id plan = 0;
  FftLayout layout;

  auto fields() { return std::tie(plan, layout); }
  void execute(LocalGpu& gpu) const {
    require_new(gpu.objects<FftPlan>(), plan);
    gpu.objects<FftPlan>().try_emplace(plan, gpu, layout);
  }
  [[nodiscard]] ReplayKey replay() const { return {plan}; }
  [[nodiscard]] DestroyFftPlan undo() const { return {plan}; }
};

struct ExecuteFftPlan {
  static constexpr std::uint32_t number = 45;
  Id stream = 0;
  Id plan = 0;
  Address work = 0;
  Address input = 0;
  Address output = 0;
  int direction = 0;

  auto fields() { return std::tie(stream, plan, work, input, output, direction); }
  void execute(LocalGpu& gpu) const {
    gpu.context().enter();
    find(gpu.objects<FftPlan>(), plan).execute(gpu.stream(stream), work, input, output, direction);
  }
};

/// The workspace that a plan of cuFFT or cuDNN needs.
struct GetPlanWorkspace {
  static constexpr std::uint32_t number = 46;
  Id plan = 0;

  auto fields() { return std::tie(plan); }
  std::uint64_t execute(LocalGpu& gpu) const {
    if (gpu.objects<FftPlan>().contains(plan)) return gpu.objects<FftPlan>().at(plan).work_bytes();
    const dnn::Question question{dnn::plan_workspace_size, dnn::int64_type, 1};
    std::uint64_t bytes = 0;
    Decoder{AskDnnDescriptor{plan, question}.execute(gpu).elements}(bytes);
    return bytes;
  }
};

/// A plan that is made again on another GPU must make do with the workspace that the program has.
struct RequirePlanWorkspace {
  static constexpr std::uint32_t number = 47;
  Id plan = 0;
  std::uint64_t bytes = 0;

  auto fields() { return std::tie(plan, bytes); }
  void execute(LocalGpu& gpu) const {
    if (GetPlanWorkspace{plan}.execute(gpu) <= bytes) return;
    throw CallError(CUDA_ERROR_NOT_SUPPORTED,
                    "a plan of cuDNN or cuFFT would need a larger workspace on that GPU");
  }
  [[nodiscard]] ReplayKey replay() const { return {plan}; }
};

inline constexpr RequestList<GetLibraryVersion, RequireLibrary, AskLibrary, PostLibrary,
                             DropDnnDescriptor, DefineDnnDescriptor, AskDnnDescriptor,
                             DeriveDnnDescriptor, ExecuteDnnPlan, DestroyFftPlan, CreateFftPlan,
                             ExecuteFftPlan, GetPlanWorkspace, RequirePlanWorkspace>
    library_requests;

}  // namespace yoke::remote::detail::requests
