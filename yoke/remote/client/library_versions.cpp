#include <algorithm>
#include <bit>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include <cublas_v2.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <yoke/remote/client/device.hpp>
#include <yoke/remote/client/library_versions.hpp>

namespace yoke::remote::detail {
namespace {

/// A job may have many devices on a server, and may come back to it.
void tell_once(const std::string& message) {
  static std::mutex mutex;
  static auto& told = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (told.insert(message).second) tell_user(message);
}

int is_linked_with_blas(dl_phdr_info* loaded, std::size_t /*size*/, void* /*unused*/) {
  for (const ElfW(Phdr) & segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
    // The loader makes the address of the names absolute only where it can write.
    if (segment.p_type != PT_DYNAMIC || (segment.p_flags & PF_W) == 0) continue;
    const std::span tags(std::bit_cast<const ElfW(Dyn)*>(loaded->dlpi_addr + segment.p_vaddr),
                         segment.p_memsz / sizeof(ElfW(Dyn)));
    const auto end = std::ranges::find(tags, DT_NULL, &ElfW(Dyn)::d_tag);
    const auto names = std::ranges::find(tags.begin(), end, DT_STRTAB, &ElfW(Dyn)::d_tag);
    if (names == end || names->d_un.d_ptr < loaded->dlpi_addr) continue;
    for (const ElfW(Dyn) & tag : std::span(tags.begin(), end)) {
      if (tag.d_tag != DT_NEEDED) continue;
      const std::string_view name = std::bit_cast<const char*>(names->d_un.d_ptr + tag.d_un.d_val);
      if (name == facts_about(LibraryId::cublas).soname) return 1;
    }
  }
  return 0;
}

/// 0 if the program has no copy of its own.
int version_of_program(LibraryId library) {
  if (library != LibraryId::cublas) {
    void* const own = dlopen(facts_about(library).soname, RTLD_LAZY | RTLD_NOLOAD);
    return own != nullptr ? version_of(library, own) : 0;
  }
  // The shim stands for the copy that a native run would use, or else for the one that Yoke was
  // built with.
  try {
    const InRealLibrary marked;
    return installed_version(library);
  } catch (const CallError&) {
    return 10000 * CUBLAS_VER_MAJOR + 100 * CUBLAS_VER_MINOR + CUBLAS_VER_PATCH;
  }
}

/// The shim for cuBLAS is in every job, so that library counts only if some code asks for it.
bool is_loaded(LibraryId library) {
  return library == LibraryId::cublas ? dl_iterate_phdr(is_linked_with_blas, nullptr) != 0
                                      : version_of_program(library) != 0;
}

/// Returns why the program cannot use the GPU's version, or nothing. The program has chosen its
/// calls by its own copy's version, so the GPU's must be no older. cuBLAS is exempt: its routines
/// are the same throughout a major version, and one that is missing fails by its name.
std::string compare_versions(LibraryId library, int of_gpu) {
  const int of_program = of_gpu != 0 ? version_of_program(library) : 0;
  if (of_program == 0 || of_program == of_gpu) return "";
  const std::string both =
      fmt::format("the program has {} {}, and the GPU's machine has {}", facts_about(library).name,
                  version_text(of_program), version_text(of_gpu));
  if (library != LibraryId::cublas && of_gpu / 100 < of_program / 100) {
    return both + "; put the folder of a newer one in the server's LD_LIBRARY_PATH";
  }
  tell_once(both + ", so results may differ from a native run's in their last bits");
  return "";
}

}  // namespace

void compare_loaded_libraries(const Executor& server) {
  using enum LibraryId;
  for (const LibraryId library : {cublas, cublas_lt, cudnn, cusolver, cufft}) {
    if (!is_loaded(library)) continue;
    std::string obstacle;
    try {
      obstacle = compare_versions(library, server.run(requests::GetLibraryVersion{library}));
    } catch (const CallError& error) {
      obstacle = error.what();
    }
    if (obstacle.empty()) continue;
    tell_once(fmt::format("any use of {} will fail: {}", facts_about(library).name, obstacle));
  }
}

void require_usable_version(LibraryId library, int of_gpu) {
  const std::string obstacle = compare_versions(library, of_gpu);
  if (obstacle.empty()) return;
  throw CallError(errors_of(library) + facts_about(library).not_supported, obstacle);
}

}  // namespace yoke::remote::detail
