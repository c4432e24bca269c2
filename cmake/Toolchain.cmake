# Compilers, their flags, and yoke_library(), which declares one layer of the library.

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(YOKE_CCACHE ccache)
if(YOKE_CCACHE)
  # So that it caches files that use a precompiled header, and shares results among checkouts.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros
                                  CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${YOKE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

set(YOKE_HAS_CUDA OFF)
if(YOKE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Machine code for Ampere and Hopper; later GPUs compile Hopper's PTX at first use.
      set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "GPU architectures")
    endif()
    set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
    enable_language(CUDA)
    # CMake before 3.25.2 does not know how to ask nvcc for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    find_package(CUDAToolkit 12 REQUIRED)
    set(YOKE_HAS_CUDA ON)
    if(YOKE_QUICK_BUILD AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>)
    endif()
  endif()
endif()

if(YOKE_QUICK_BUILD)
  string(REPLACE -O3 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  string(REPLACE -O3 -O0 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

set(yoke_warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                  -Wno-missing-field-initializers)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${yoke_warnings};-Wpedantic>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall>")
if(YOKE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/PortableSources.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

# yoke_library(NAME SOURCES … [CUDA_SOURCES …] HEADERS … [TEMPLATE_HEADERS …])
#
# HEADERS are the public interface. TEMPLATE_HEADERS must be installed because public templates
# include them, but hold only `detail` code.
function(yoke_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;CUDA_SOURCES;HEADERS;TEMPLATE_HEADERS" ${ARGN})
  add_library(yoke_${name} STATIC ${arg_SOURCES} ${arg_HEADERS} ${arg_TEMPLATE_HEADERS})
  add_library(Yoke::${name} ALIAS yoke_${name})
  if(YOKE_HAS_CUDA)
    target_sources(yoke_${name} PRIVATE ${arg_CUDA_SOURCES})
  endif()
  set_target_properties(yoke_${name} PROPERTIES YOKE_HEADERS "${arg_HEADERS};${arg_TEMPLATE_HEADERS}")
  target_link_libraries(yoke_${name} PRIVATE fmt::fmt)
  yoke_use_precompiled(common_headers yoke_${name})
endfunction()

# yoke_gpu_instances(NAME SOURCES…) sets NAME to a file through which nvcc compiles the instances that
# these sources mark with YOKE_GPU_INSTANCE.
function(yoke_gpu_instances name)
  foreach(source ${ARGN})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    string(APPEND includes "#include <${path}>\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${includes}")
  set(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu PARENT_SCOPE)
endfunction()
