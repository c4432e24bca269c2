// What the shim for the driver, libcuda.so.1, does with the functions that Yoke does not provide.

#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>
#include <fmt/format.h>

#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>

namespace yoke::remote::detail {

extern "C" {

void* yoke_real_driver_function(const char* name) { return InRealLibrary::driver_function(name); }

/// An error would not do: libraries take it to mean that there is no GPU, and carry on without.
int yoke_refuse_driver(const char* call, const void* caller) {
  Dl_info library{};
  const bool is_named = dladdr(caller, &library) != 0 && library.dli_fname != nullptr;
  tell_user(fmt::format(
      "{} went to the CUDA driver for {}, which cannot reach the job's devices, so the job ends. "
      "Code does this if it has CUDA's static runtime inside, as CuPy, most of NVIDIA's libraries "
      "and the programs of plain nvcc do, or if it makes driver calls that Yoke lacks, as JAX "
      "does. "
      "Relink your own code with `nvcc -cudart shared`. To let such code use this machine's own "
      "GPUs, give `yoke remote run` the flag --allow-local-driver",
      is_named ? library.dli_fname : "the program", call));
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // extern "C"
}  // namespace yoke::remote::detail
