// What the shim for the driver, libcuda.so.1, does with the functions that Yoke does not provide.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <fmt/format.h>

#include <yoke/remote/cuda/real_library.hpp>
#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>

namespace yoke::remote::detail {

namespace {

/// Null if it is missing.
void* real_math_library(std::string_view soname) noexcept {
  static std::mutex mutex;
  try {
    static auto& opened = *new std::map<std::string, void*, std::less<>>;
    {
      const std::scoped_lock lock(mutex);
      if (const auto known = opened.find(soname); known != opened.end()) return known->second;
    }
    void* const library = open_real_library(std::string(soname), 0);
    const std::scoped_lock lock(mutex);
    return opened[std::string(soname)] = library;
  } catch (const std::exception&) {
    return nullptr;
  }
}

struct FoundFunction {
  const char* name = nullptr;
  void* function = nullptr;
};

/// On a local GPU, NVIDIA's libraries come here many times in each of their calls, and `dlsym` is
/// slow. So each thread keeps what it has found, by the name's address.
FoundFunction& slot_for(const char* name) {
  constexpr int bits = 9;
  constexpr Address golden_ratio = 0x9E3779B97F4A7C15;
  static thread_local std::array<FoundFunction, 1 << bits> slots;
  return slots[address_of(name) * golden_ratio >> (64 - bits)];
}

}  // namespace

extern "C" {

void* yoke_real_function(const char* soname, const char* name) {
  if (!InRealLibrary::is_marked()) return nullptr;
  FoundFunction& slot = slot_for(name);
  if (slot.name == name) return slot.function;
  const std::string_view wanted = soname;
  void* const library = wanted == "libcuda.so.1"        ? real_driver()
                        : wanted == "libnvidia-ml.so.1" ? real_nvml()
                                                        : real_math_library(wanted);
  if (library == nullptr) return nullptr;
  slot = {name, dlsym(library, name)};
  return slot.function;
}

/// An error would not do: libraries take it to mean that there is no GPU, and carry on without.
int yoke_refuse_driver(const char* call, const void* caller) {
  Dl_info found{};
  const bool is_named = dladdr(caller, &found) != 0 && found.dli_fname != nullptr;
  const std::string file = is_named ? found.dli_fname : "the program";
  const std::string name = std::filesystem::path(file).filename();
  // The compilers want the driver only for its cache, and need no GPU.
  if (name.starts_with("libnvrtc") || name.starts_with("libnvJitLink"))
    return cudaErrorNotSupported;
  tell_user(name.starts_with("libnccl")
                ? "NCCL cannot reach the job's devices, so the job ends. Use a library that goes "
                  "by way of "
                  "the host, such as PyTorch's back end `gloo`"
                : fmt::format("{} went to the CUDA driver for {}, which cannot reach the job's "
                              "devices, so the job ends. "
                              "Code does this if it has CUDA's static runtime inside, as CuPy, "
                              "most of NVIDIA's libraries "
                              "and the programs of plain nvcc do, or if it makes driver calls that "
                              "Yoke lacks, as JAX does. "
                              "Relink your own code with `nvcc -cudart shared`. To let such code "
                              "use this machine's own "
                              "GPUs, give `yoke remote run` the flag --allow-local-driver",
                              file, call));
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // extern "C"
}  // namespace yoke::remote::detail
