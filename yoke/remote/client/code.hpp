#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <yoke/remote/client/image.hpp>
#include <yoke/remote/executor.hpp>

/// The device code that the program has registered. None of these is ever freed.
namespace yoke::remote::detail {

struct Module {
  Id id = 0;
  ByteView image;  ///< Empty if it is of an unknown form, or its library was unloaded.
  bool has_managed_variables = false;
  std::optional<ImageFacts> facts;  ///< For migrations, the first of which finds them.
};

struct Kernel {
  Id id = 0;
  Module* module = nullptr;
  std::string name;
  /// The first device to load it finds these.
  std::once_flag measured;
  std::vector<Parameter> parameters;
};

struct Variable {
  Module* module = nullptr;
  std::string name;
  std::size_t bytes = 0;
};

/// Knows kernels and variables by the host addresses that stand for them. Safe from any thread.
class Code {
 public:
  static Code& of_program();

  Module& add_module(ByteView image);
  void add_kernel(Module& module, const void* host_address, const char* name);
  void add_variable(Module& module, const void* host_address, const char* name, std::size_t bytes);
  void forget(Module& module);

  /// A kernel's own address will do too. Both are null if there is none.
  Kernel* kernel_at(const void* address) const;
  const Variable* variable_at(const void* address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::deque<Module> modules_;
  std::deque<Kernel> kernels_;
  std::deque<Variable> variables_;
  std::unordered_map<const void*, Kernel*> kernel_at_;
  std::unordered_map<const void*, const Variable*> variable_at_;
};

}  // namespace yoke::remote::detail
