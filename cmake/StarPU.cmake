# Declares Yoke::starpu, which is StarPU with StarPU-MPI, from the prefix in YOKE_STARPU or else from
# the one that starpu.sh gives.

set(YOKE_STARPU "$ENV{YOKE_STARPU}" CACHE PATH "The prefix of a StarPU 1.4; empty to find or build one")
set(starpu_prefix ${YOKE_STARPU})
if(NOT starpu_prefix)
  set(toolkit "")
  if(YOKE_HAS_CUDA)
    get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
  endif()
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/starpu.sh ${toolkit}
                  OUTPUT_VARIABLE starpu_prefix OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
endif()

find_library(starpu_library starpu-1.4 PATHS ${starpu_prefix} NO_DEFAULT_PATH NO_CACHE REQUIRED
             PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
find_package(PkgConfig REQUIRED)
get_filename_component(starpu_folder ${starpu_library} DIRECTORY)
execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --cflags-only-I ${starpu_folder}/pkgconfig/starpu-1.4.pc
                OUTPUT_VARIABLE starpu_includes COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(starpu_includes UNIX_COMMAND ${starpu_includes})
list(TRANSFORM starpu_includes REPLACE "^-I" "")

find_library(starpu_mpi_library starpumpi-1.4 PATHS ${starpu_folder} NO_DEFAULT_PATH NO_CACHE REQUIRED)
find_package(MPI REQUIRED COMPONENTS CXX)

add_library(Yoke::starpu SHARED IMPORTED GLOBAL)
set_target_properties(Yoke::starpu PROPERTIES
                      IMPORTED_LOCATION ${starpu_library}
                      INTERFACE_INCLUDE_DIRECTORIES "${starpu_includes}"
                      INTERFACE_LINK_LIBRARIES "${starpu_mpi_library};MPI::MPI_CXX")
