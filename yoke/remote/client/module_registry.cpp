#include <driver_types.h>

#include <yoke/remote/client/module_registry.hpp>

namespace yoke::remote::detail {

const ImageFacts& RegisteredModule::facts_for(const GpuDescription& gpu) {
  const std::uint32_t capability = 10U * gpu.attributes[cudaDevAttrComputeCapabilityMajor] +
                                   gpu.attributes[cudaDevAttrComputeCapabilityMinor];
  const std::scoped_lock lock(inspecting);
  if (!facts.contains(capability)) facts[capability] = inspect_image(image, capability);
  return facts[capability];
}

ModuleRegistry& ModuleRegistry::of_program() {
  static ModuleRegistry& code =
      *new ModuleRegistry;  // The program's static destructors may still need it.
  return code;
}

RegisteredModule& ModuleRegistry::add_module(ByteView image) {
  const std::scoped_lock lock(mutex_);
  return modules_.emplace_back(static_cast<Id>(modules_.size() + 1), image);
}

RegisteredModule& ModuleRegistry::add_copy_of(ByteView image) {
  RegisteredModule& module = add_module({});
  module.owned.assign(image.begin(), image.end());
  module.image = module.owned;
  const std::scoped_lock lock(mutex_);
  return *(module_at_[&module] = &module);
}

RegisteredModule* ModuleRegistry::module_at(const void* address) const {
  const std::shared_lock lock(mutex_);
  const auto found = module_at_.find(address);
  return found != module_at_.end() ? found->second : nullptr;
}

RegisteredKernel& ModuleRegistry::add_kernel(RegisteredModule& module, const void* host_address,
                                             const char* name) {
  const std::scoped_lock lock(mutex_);
  if (host_address == nullptr && module.by_name.contains(name)) return *module.by_name[name];
  RegisteredKernel& kernel =
      kernels_.emplace_back(static_cast<Id>(kernels_.size() + 1), &module, name);
  if (host_address != nullptr) {
    kernel_at_.emplace(host_address, &kernel);
  } else {
    module.by_name[name] = &kernel;
  }
  kernel_at_.emplace(&kernel, &kernel);
  return kernel;
}

void ModuleRegistry::add_variable(RegisteredModule& module, const void* host_address,
                                  const char* name, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  variable_at_.emplace(host_address, &variables_.emplace_back(&module, name, bytes));
}

void ModuleRegistry::forget(RegisteredModule& module) {
  const std::scoped_lock lock(mutex_);
  const auto is_its = [&](const auto& entry) { return entry.second->module == &module; };
  std::erase_if(kernel_at_, is_its);
  std::erase_if(variable_at_, is_its);
  module_at_.erase(&module);
  module.image = {};
  module.owned = Bytes();
}

RegisteredKernel* ModuleRegistry::kernel_at(const void* address) const {
  const std::shared_lock lock(mutex_);
  const auto found = kernel_at_.find(address);
  return found != kernel_at_.end() ? found->second : nullptr;
}

const RegisteredVariable* ModuleRegistry::variable_at(const void* address) const {
  const std::shared_lock lock(mutex_);
  const auto found = variable_at_.find(address);
  return found != variable_at_.end() ? found->second : nullptr;
}

}  // namespace yoke::remote::detail
