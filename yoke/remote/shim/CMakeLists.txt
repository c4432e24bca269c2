# The shims, build/remote/libcudart.so.13 and libcublas.so.13. What they take from NVIDIA's
# libraries, the names of functions and of errors, is read from the toolkit as they are built.

# Adds a source that a command writes in the build folder. It is compiled apart from the target's
# own, so that tools which read compile_commands.json do not look for it.
function(add_generated_source target name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp
                     COMMAND ${CMAKE_CXX_COMPILER} -fPIC -c ${name}.cpp -o ${name}.o VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endfunction()

# Declares yoke_NAME, which has the soname, symbol version and functions of CUDA::NAME. Each function
# that its sources leave out calls `refusal` with its own name, and returns `status`.
function(add_shim name refusal status)
  set(target yoke_${name})
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/generate/stubs.cmake)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  add_custom_command(OUTPUT ${name}_stubs.cpp ${exports} DEPENDS ${script} $<TARGET_FILE:CUDA::${name}>
                     COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM} -Dlibrary=$<TARGET_FILE:CUDA::${name}>
                             -Drefusal=${refusal} -Dstatus=${status}
                             -Dstubs=${name}_stubs.cpp -Dexports=${exports} -P ${script}
                     VERBATIM)

  add_library(${target} SHARED)
  add_generated_source(${target} ${name}_stubs)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # Its threads, and the handlers that run at exit, outlive any dlclose.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic
                                        LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
                        OUTPUT_NAME ${name} SUFFIX .so.${CUDAToolkit_VERSION_MAJOR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote
                        LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
                        BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN)
endfunction()

add_shim(cudart yoke_refuse 801)  # cudaErrorNotSupported
set(client bulk_copy call_sender copies device device_context heap host_queue job migration
           module_registry pinned remote_gpu resource_table)
list(TRANSFORM client REPLACE ".+" "../client/\\0.cpp")
target_sources(yoke_cudart PRIVATE ${client}
  api.cpp blas_exports.cpp copies.cpp devices.cpp driver_guard.cpp kernels.cpp memory.cpp
  pools.cpp properties.cpp registration.cpp streams.cpp)
target_link_libraries(yoke_cudart PRIVATE yoke_remote_base yoke_remote_cuda yoke_remote_image)

add_executable(yoke_error_names generate/error_names.cpp)
target_link_libraries(yoke_error_names PRIVATE CUDA::cudart)
add_custom_command(OUTPUT error_names.cpp DEPENDS yoke_error_names
                   COMMAND yoke_error_names error_names.cpp VERBATIM)
add_generated_source(yoke_cudart error_names)

# Objects, since from an archive the linker would take nothing in place of the weak stubs.
add_library(yoke_cublas_calls OBJECT cublas_handle.cpp cublas_helpers.cpp cublas_routines.cpp)
target_include_directories(yoke_cublas_calls SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(yoke_cublas_calls PUBLIC yoke_remote_base)

add_shim(cublas yoke_name_unsupported 15)  # CUBLAS_STATUS_NOT_SUPPORTED
target_link_libraries(yoke_cublas PRIVATE yoke_cudart yoke_cublas_calls)

# build/remote/driver/libcuda.so.1. It has a folder of its own, so that a job can go without it.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/generate/driver.cmake)
add_custom_command(OUTPUT driver_functions.cpp DEPENDS ${script} $<TARGET_FILE:CUDA::cuda_driver>
                   COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM} -Dlibrary=$<TARGET_FILE:CUDA::cuda_driver>
                           -Dsource=driver_functions.cpp -P ${script}
                   VERBATIM)
add_library(yoke_driver SHARED)
add_generated_source(yoke_driver driver_functions)
target_link_libraries(yoke_driver PRIVATE yoke_cudart)
target_link_options(yoke_driver PRIVATE LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(yoke_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote/driver
                      BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN/..)

yoke_use_precompiled(common_headers yoke_cudart yoke_cublas_calls)
yoke_compile_by_folder(yoke_cudart)
