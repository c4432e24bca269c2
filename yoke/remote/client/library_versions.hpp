#pragma once

#include <yoke/remote/client/executor.hpp>

/// Compares the program's copies of NVIDIA's libraries with those on a GPU's machine.
namespace yoke::remote::detail {

/// Tells the user of each library that the program has loaded, and that a server lacks or has in
/// another version. It refuses nothing, as programs load libraries that they never use.
void compare_loaded_libraries(const Executor& server);

/// For a library that the program is about to use, of which the GPU's machine has `of_gpu`. Tells
/// the user of a difference, and throws CallError if the program cannot use that version.
void require_usable_version(LibraryId library, int of_gpu);

}  // namespace yoke::remote::detail
