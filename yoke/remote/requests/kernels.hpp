#pragma once

#include <string>
#include <string_view>

#include <yoke/remote/cuda/capture.hpp>
#include <yoke/remote/requests/request.hpp>

namespace yoke::remote::detail::requests {

struct LoadModule {
  static constexpr std::uint32_t number = 15;
  Id module = 0;
  ByteView image;
  /// Its variables and constants, whose addresses must not escape if the device is to move.
  std::vector<std::string> symbols;

  auto fields() { return std::tie(module, image, symbols); }
  void execute(LocalGpu& gpu) const {
    gpu.kernels().load(module, image);
    std::vector<Range> ranges;
    ranges.reserve(symbols.size());
    for (const std::string& name : symbols)
      ranges.push_back(gpu.kernels().find_variable(module, name));
    gpu.address_watch().add(std::move(ranges));
  }
};

struct UnloadModule {
  static constexpr std::uint32_t number = 16;
  Id module = 0;

  auto fields() { return std::tie(module); }
  void execute(LocalGpu& gpu) const { gpu.kernels().unload(module); }
};

/// Returns an empty range if the module has no variable of that name.
struct FindVariable {
  static constexpr std::uint32_t number = 17;
  Id module = 0;
  std::string_view name;

  auto fields() { return std::tie(module, name); }
  Range execute(LocalGpu& gpu) const {
    return gpu.kernels().find_variable(module, std::string(name));
  }
};

/// Gives a kernel its id, and returns the layout of its parameters.
struct FindKernel {
  static constexpr std::uint32_t number = 18;
  Id kernel = 0;
  Id module = 0;
  std::string_view name;

  auto fields() { return std::tie(kernel, module, name); }
  std::vector<Parameter> execute(LocalGpu& gpu) const {
    return gpu.kernels().find_kernel(kernel, module, std::string(name));
  }
};

struct GetKernelAttributes {
  static constexpr std::uint32_t number = 19;
  Id kernel = 0;

  auto fields() { return std::tie(kernel); }
  KernelAttributes execute(LocalGpu& gpu) const { return gpu.kernels().attributes_of(kernel); }
};

struct SetKernelAttribute {
  static constexpr std::uint32_t number = 20;
  Id kernel = 0;
  int which = 0;
  int value = 0;

  auto fields() { return std::tie(kernel, which, value); }
  void execute(LocalGpu& gpu) const { gpu.kernels().set_attribute(kernel, which, value); }
};

struct GetOccupancy {
  static constexpr std::uint32_t number = 21;
  Occupancy question{};
  KernelLaunch launch;
  std::uint32_t argument = 0;

  auto fields() { return std::tie(question, launch, argument); }
  std::uint64_t execute(LocalGpu& gpu) const {
    return gpu.kernels().occupancy(question, launch, argument);
  }
};

struct LaunchKernel {
  static constexpr std::uint32_t number = 22;
  KernelLaunch launch;
  ByteView parameters;

  auto fields() { return std::tie(launch, parameters); }
  void execute(LocalGpu& gpu) const {
    gpu.kernels().launch(launch, gpu.stream(launch.stream), parameters);
  }
};

/// Fails as the launch would, but runs nothing: the launch is captured in a graph that is dropped.
struct CheckLaunch {
  static constexpr std::uint32_t number = 32;
  KernelLaunch launch;
  ByteView parameters;

  auto fields() { return std::tie(launch, parameters); }
  void execute(LocalGpu& gpu) const {
    Capture capture(gpu.context());
    gpu.kernels().launch(launch, capture.origin(), parameters);
  }
};

inline constexpr RequestList<LoadModule, UnloadModule, FindVariable, FindKernel,
                             GetKernelAttributes, SetKernelAttribute, GetOccupancy, LaunchKernel,
                             CheckLaunch>
    kernel_requests;

}  // namespace yoke::remote::detail::requests
