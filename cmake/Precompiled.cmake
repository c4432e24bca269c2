# Reading headers, and instantiating their templates, takes most of a small file's time. So the
# common ones are precompiled, and the files of a folder can be compiled as one.

set(yoke_common_headers
    <algorithm> <array> <atomic> <bit> <chrono> <cmath> <condition_variable> <cstring> <filesystem>
    <functional> <map> <memory> <mutex> <numeric> <optional> <random> <ranges> <set> <span> <string>
    <thread> <variant> <vector> <fmt/format.h>)

# A precompiled header serves only files that are compiled with the same flags as it was.
function(yoke_match_flags target)
  target_compile_options(${target} PRIVATE
                         "$<$<COMPILE_LANGUAGE:CXX>:-fPIC;-pthread;${OpenMP_CXX_FLAGS};${ARGN}>")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:yoke_fmt_flags>)
endfunction()

add_library(yoke_fmt_flags INTERFACE)
target_compile_definitions(yoke_fmt_flags INTERFACE
                           $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>)
target_include_directories(yoke_fmt_flags SYSTEM INTERFACE
                           $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)

# yoke_precompile(NAME [HEADERS …] [FLAGS …]): the common headers and these, as the target NAME.
function(yoke_precompile name)
  cmake_parse_arguments(arg "" "" "HEADERS;FLAGS" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF YOKE_FLAGS "${arg_FLAGS}")
  target_precompile_headers(${name} PRIVATE ${yoke_common_headers} ${arg_HEADERS})
  yoke_match_flags(${name} ${arg_FLAGS})
endfunction()

# yoke_use_precompiled(NAME TARGETS…) also gives the targets the flags that NAME was made with.
function(yoke_use_precompiled name)
  get_target_property(flags ${name} YOKE_FLAGS)
  foreach(target ${ARGN})
    yoke_match_flags(${target} ${flags})
    target_precompile_headers(${target} REUSE_FROM ${name})
  endforeach()
endfunction()

# yoke_compile_by_folder(TARGET [EXCEPT FILES…]). A name that is private to a file is then seen by
# the folder's later files, so it must neither repeat nor hide one that they use. Not for kernels,
# where the size of a file changes what is inlined.
function(yoke_compile_by_folder target)
  cmake_parse_arguments(arg "" "" EXCEPT ${ARGN})
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(REMOVE_ITEM sources "" ${arg_EXCEPT})
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, where a private type would be a fault.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# The same for a target that has kernels, if the build is one whose speed does not matter.
function(yoke_compile_by_folder_if_quick target)
  if(YOKE_QUICK_BUILD)
    yoke_compile_by_folder(${ARGV})
  endif()
endfunction()

yoke_precompile(common_headers)
