#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::remote::detail {

/// The absolute path of what a shell would run for `name`. Throws InputError if there is none.
std::filesystem::path find_program(const std::string& name);

/// How a program reaches its libraries.
struct Linkage {
  std::vector<std::string> libraries;  ///< The sonames that it asks for itself.
  bool has_rpath = false;              ///< Which the loader searches before LD_LIBRARY_PATH.
  bool has_static_runtime = false;     ///< CUDA's.
};

/// Takes any file. Of one that is no sound 64-bit ELF file, it tells what it can: perhaps nothing.
Linkage read_linkage(const std::filesystem::path& program);
/// The same, from the file's bytes.
Linkage linkage_of(std::string_view file);

}  // namespace yoke::remote::detail
