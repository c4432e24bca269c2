#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <yoke/remote/image/image.hpp>
#include <yoke/remote/wire/types.hpp>

/// The device code that the program has registered. None of these is ever freed.
namespace yoke::remote::detail {

struct RegisteredModule {
  Id id = 0;
  ByteView image;  ///< Empty if it is of an unknown form, or its library was unloaded.
  Bytes owned;     ///< The image, if the program loaded it at run time.
  bool has_managed_variables = false;
  std::map<std::string, struct RegisteredKernel*> by_name;  ///< The kernels that were looked up.
  std::mutex inspecting;
  std::map<std::uint32_t, ImageFacts> facts;  ///< By compute capability.

  /// Inspects the image the first time. Safe from any thread.
  const ImageFacts& facts_for(const GpuDescription& gpu);
};

struct RegisteredKernel {
  Id id = 0;
  RegisteredModule* module = nullptr;
  std::string name;
  /// The first device to load it finds these.
  std::once_flag measured;
  std::vector<Parameter> parameters;
};

struct RegisteredVariable {
  RegisteredModule* module = nullptr;
  std::string name;
  std::size_t bytes = 0;
};

/// Knows kernels and variables by the host addresses that stand for them. Safe from any thread.
class ModuleRegistry {
 public:
  static ModuleRegistry& of_program();

  RegisteredModule& add_module(ByteView image);
  /// For a module that the program loads at run time.
  RegisteredModule& add_copy_of(ByteView image);
  /// Null unless that made it.
  RegisteredModule* module_at(const void* address) const;
  /// The host address is null for a kernel that the program has looked up by its name.
  RegisteredKernel& add_kernel(RegisteredModule& module, const void* host_address,
                               const char* name);
  void add_variable(RegisteredModule& module, const void* host_address, const char* name,
                    std::size_t bytes);
  void forget(RegisteredModule& module);

  /// A kernel's own address will do too. Both are null if there is none.
  RegisteredKernel* kernel_at(const void* address) const;
  const RegisteredVariable* variable_at(const void* address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::deque<RegisteredModule> modules_;
  std::deque<RegisteredKernel> kernels_;
  std::deque<RegisteredVariable> variables_;
  std::unordered_map<const void*, RegisteredModule*> module_at_;
  std::unordered_map<const void*, RegisteredKernel*> kernel_at_;
  std::unordered_map<const void*, const RegisteredVariable*> variable_at_;
};

}  // namespace yoke::remote::detail
