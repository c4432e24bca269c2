#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <yoke/remote/cuda/context.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {

/// A device's code on one GPU. The requests of the same names call these.
class Kernels {
 public:
  explicit Kernels(const PrimaryContext& context) : cuda_(context) {}
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  ~Kernels();

  void load(Id module, ByteView image);
  void unload(Id module);
  Range find_variable(Id module, const std::string& name);
  std::vector<Parameter> find_kernel(Id kernel, Id module, const std::string& name);
  KernelAttributes attributes_of(Id kernel);
  void set_attribute(Id kernel, int which, int value);
  std::uint64_t occupancy(Occupancy question, const KernelLaunch& launch, std::uint32_t number);
  void launch(const KernelLaunch& launch, CUstream stream, ByteView parameters);

 private:
  struct LoadedImage {
    CUmodule handle = nullptr;
    Bytes image;  ///< The driver loads each kernel when it is first used.
  };

  struct LoadedFunction {
    CUfunction handle = nullptr;
    Id module = 0;
    std::vector<Parameter> parameters;
  };

  const PrimaryContext& cuda_;
  std::unordered_map<Id, LoadedImage> modules_;
  std::unordered_map<Id, LoadedFunction> kernels_;
  std::vector<void*> arguments_;
};

}  // namespace yoke::remote::detail
