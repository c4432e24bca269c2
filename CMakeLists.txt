cmake_minimum_required(VERSION 3.22)
project(Yoke VERSION 0.1.0 LANGUAGES CXX)

option(YOKE_CUDA "Build the GPU code if there is a CUDA toolkit" ON)
option(YOKE_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(YOKE_PYTHON "Build the Python module" OFF)
option(YOKE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)

add_subdirectory(yoke library)  # build/yoke is the command.
add_subdirectory(cli)
if(YOKE_PYTHON)
  add_subdirectory(python)
endif()
if(YOKE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
