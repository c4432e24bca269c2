# The shims, build/remote/libcudart.so.13 and libcublas.so.13. What they take from NVIDIA's
# libraries, the names of functions and of errors, is read from the toolkit as they are built.

# Adds a source that a command writes in the build folder. It is compiled apart from the target's
# own, so that tools which read compile_commands.json do not look for it.
function(add_generated_source target name)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp
                     COMMAND ${CMAKE_CXX_COMPILER} -fPIC -c ${name}.cpp -o ${name}.o VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endfunction()

# Gives `target` the functions of the file `library`, under its symbol version. Each function that the
# target's sources leave out calls `refusal` with its own name, and returns `status`. Any further
# arguments are for generate/stubs.cmake.
function(add_stubs target name library refusal status)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/generate/stubs.cmake)
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  add_custom_command(OUTPUT ${name}_stubs.cpp ${exports} DEPENDS ${script} ${library}
                     COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM} -Dlibrary=${library}
                             -Drefusal=${refusal} -Dstatus=${status} -Dpattern=. -Dexcept=^$ ${ARGN}
                             -Dstubs=${name}_stubs.cpp -Dexports=${exports} -P ${script}
                     VERBATIM)
  add_generated_source(${target} ${name}_stubs)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
endfunction()

# Declares yoke_NAME, which has the soname and the functions of CUDA::NAME.
function(add_shim name refusal status)
  set(target yoke_${name})
  add_library(${target} SHARED)
  add_stubs(${target} ${name} $<TARGET_FILE:CUDA::${name}> ${refusal} ${status} -Dis_own=ON ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # Its threads, and the handlers that run at exit, outlive any dlclose.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete LINKER:-z,defs
                                        LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
                        OUTPUT_NAME ${name} SUFFIX .so.${CUDAToolkit_VERSION_MAJOR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote
                        LINKER_LANGUAGE CXX
                        BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN)
endfunction()

add_shim(cudart yoke_refuse 801)  # cudaErrorNotSupported
set(client bulk_copy call_sender captures copies device device_context heap host_queue job
           library_versions migration module_registry pinned remote_gpu resource_table)
list(TRANSFORM client REPLACE ".+" "../client/\\0.cpp")
target_sources(yoke_cudart PRIVATE ${client}
  api.cpp blas_exports.cpp copies.cpp cufft.cpp cusparse.cpp devices.cpp driver_api.cpp
  driver_guard.cpp graphs.cpp kernels.cpp libraries.cpp library_functions.cpp memory.cpp nvml.cpp
  pools.cpp properties.cpp registration.cpp streams.cpp)
target_compile_definitions(yoke_cudart PRIVATE ${library_headers})
target_link_libraries(yoke_cudart PRIVATE yoke_remote_base yoke_remote_cuda yoke_remote_image)

# The runtime's shim also has the functions of these libraries that need a GPU. Each status is the
# library's NOT_SUPPORTED.
add_stubs(yoke_cudart cublasLt $<TARGET_FILE:CUDA::cublasLt> yoke_name_unsupported 15
          "-Dpattern=^cublasLt(Create|Destroy|Matmul|Matrix)" -Dsoname=libcublasLt.so.13)
add_stubs(yoke_cudart cusolver $<TARGET_FILE:CUDA::cusolver> yoke_name_unsupported 9
          -Dpattern=^cusolverDn)
add_stubs(yoke_cudart cufft $<TARGET_FILE:CUDA::cufft> yoke_name_unsupported 16
          -Dpattern=^cufft "-Dexcept=Get(Version|Property)$")
add_stubs(yoke_cudart cusparse $<TARGET_FILE:CUDA::cusparse> yoke_name_unsupported 10
          -Dpattern=^cusparse "-Dexcept=Get(Version|Property|Error)")
if(YOKE_HAS_CUDNN)
  add_stubs(yoke_cudart cudnn ${YOKE_CUDNN_LIBRARY} yoke_name_unsupported 3000 -Dpattern=^cudnn
            "-Dexcept=Version|GetProperty|GetErrorString|Callback")
  target_sources(yoke_cudart PRIVATE cudnn_backend.cpp)
endif()

add_executable(yoke_error_names generate/error_names.cpp)
target_link_libraries(yoke_error_names PRIVATE CUDA::cudart)
add_custom_command(OUTPUT error_names.cpp DEPENDS yoke_error_names
                   COMMAND yoke_error_names error_names.cpp VERBATIM)
add_generated_source(yoke_cudart error_names)

# Objects, since from an archive the linker would take nothing in place of the weak stubs.
add_library(yoke_cublas_calls OBJECT cublas_handle.cpp cublas_helpers.cpp cublas_routines.cpp)
target_include_directories(yoke_cublas_calls SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(yoke_cublas_calls PUBLIC yoke_remote_base)

# The status is CUBLAS_STATUS_NOT_SUPPORTED.
add_shim(cublas yoke_name_unsupported 15 -Dsoname=libcublas.so.13)
target_link_libraries(yoke_cublas PRIVATE yoke_cudart yoke_cublas_calls)

# Declares yoke_NAME, a library in build/remote/driver that has only the names of the functions of
# `soname`. Any further arguments are for generate/front.cmake.
function(add_front name file soname)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/generate/front.cmake)
  add_custom_command(OUTPUT ${name}_front.cpp DEPENDS ${script}
                     COMMAND ${CMAKE_COMMAND} -Dnm=${CMAKE_NM} -Dsoname=${soname} ${ARGN}
                             -Drefusal=yoke_refuse_${name} -Dsource=${name}_front.cpp -P ${script}
                     VERBATIM)
  add_library(yoke_${name} SHARED)
  add_generated_source(yoke_${name} ${name}_front)
  target_link_libraries(yoke_${name} PRIVATE yoke_cudart)
  target_link_options(yoke_${name} PRIVATE LINKER:-soname,${soname} LINKER:-z,nodelete LINKER:-z,now)
  set_target_properties(yoke_${name} PROPERTIES
                        OUTPUT_NAME ${file} PREFIX "" SUFFIX "" NO_SONAME ON LINKER_LANGUAGE CXX
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/remote/driver
                        BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN/..)
endfunction()

# These have a folder of their own, so that a job can go without them. Triton links its launchers
# with the first, so it must be found by its name. The second is used only if it is preloaded.
add_front(driver libcuda.so.1 libcuda.so.1 -Dlibrary=$<TARGET_FILE:CUDA::cuda_driver>)
set(nvml Init Init_v2 InitWithFlags Shutdown DeviceGetCount_v2 DeviceGetHandleByIndex_v2
         DeviceGetHandleByPciBusId_v2 DeviceGetName DeviceGetUUID DeviceGetMemoryInfo
         DeviceGetComputeRunningProcesses DeviceGetUtilizationRates DeviceGetTemperature
         DeviceGetPowerUsage DeviceGetClockInfo DeviceGetMaxClockInfo
         # PyTorch needs these to exist.
         DeviceGetNvLinkRemoteDeviceType DeviceGetNvLinkRemotePciInfo_v2 SystemGetCudaDriverVersion_v2)
list(JOIN nvml ",nvml" nvml)
add_front(nvml libyoke_nvml.so libnvidia-ml.so.1 -Dfunctions=nvml${nvml})

yoke_use_precompiled(common_headers yoke_cudart yoke_cublas_calls)
yoke_compile_by_folder(yoke_cudart)
