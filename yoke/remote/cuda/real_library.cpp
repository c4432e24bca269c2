#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <yoke/remote/cuda/real_library.hpp>
#include <yoke/remote/wire/system.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

/// The shim may be loaded too, so the real library's own symbols should come first. But that
/// would also give it the C library's `free` in a program that has another allocator or a
/// sanitizer. There we rely on NVIDIA's linking it with -Bsymbolic.
int binding_flag() {
  void* libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(libc, "free") == dlsym(RTLD_DEFAULT, "free") ? RTLD_DEEPBIND : 0;
}

int add_folder_if_math_library(dl_phdr_info* loaded, std::size_t /*size*/, void* folders) {
  const std::filesystem::path file = loaded->dlpi_name;
  for (const char* start : {"libcublasLt.", "libcudnn.", "libcufft.", "libcusolver."}) {
    if (!file.filename().string().starts_with(start)) continue;
    static_cast<std::vector<std::string>*>(folders)->push_back(file.parent_path());
  }
  return 0;
}

std::vector<std::string> library_folders() {
  std::vector<std::string> folders;
  dl_iterate_phdr(add_folder_if_math_library, &folders);
  const char* path = std::getenv("LD_LIBRARY_PATH");
  std::istringstream list(path == nullptr ? "" : path);
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  folders.insert(folders.end(),
                 {YOKE_TOOLKIT_LIBRARIES, "/usr/local/cuda/lib64", "/usr/lib/x86_64-linux-gnu",
                  "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"});
  return folders;
}

}  // namespace

void* open_real_library(const std::string& soname, int missing) {
  const auto open = [](const std::string& file, int flags) -> void* {
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL | flags);
    if (library == nullptr) return nullptr;
    const link_map* loaded = nullptr;
    Dl_info marked{};
    // The mark may also be found in a library that this one needs.
    void* const mark = dlsym(library, "yoke_blas_shim");
    const bool is_shim = mark != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 &&
                         dladdr(mark, &marked) != 0 &&
                         std::string_view(marked.dli_fname) == loaded->l_name;
    if (is_shim) dlclose(library);
    return is_shim ? nullptr : library;
  };
  if (void* const library = open(soname, RTLD_NOLOAD)) return library;
  // Full paths come first, since the bare name leads to the shim wherever that is loaded.
  std::vector<std::string> candidates = library_folders();
  for (std::string& folder : candidates) folder += "/" + soname;
  candidates.push_back(soname);
  for (const std::string& candidate : candidates) {
    if (void* const library = open(candidate, binding_flag())) return library;
  }
  throw CallError(missing,
                  fmt::format("NVIDIA's {} was not found on the GPU's machine, {}; add its "
                              "folder to LD_LIBRARY_PATH there",
                              soname, machine_name()));
}

}  // namespace yoke::remote::detail
