# Machine code for the GPUs that Yoke knows, and PTX for later ones.
set(digest_image ${CMAKE_CURRENT_BINARY_DIR}/digest.fatbin)
add_custom_command(OUTPUT ${digest_image} DEPENDS digest.cu VERBATIM
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++20 --Werror=all-warnings
          -gencode=arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90,code=sm_90
          -o ${digest_image} ${CMAKE_CURRENT_SOURCE_DIR}/digest.cu)

# The driver is loaded when it is needed, so nothing of CUDA's is linked.
add_library(yoke_remote_cuda STATIC address_watch.cpp arena.cpp blas.cpp capture.cpp
                                    dnn_descriptor.cpp driver.cpp gauges.cpp kernels.cpp library.cpp
                                    local_gpu.cpp real_library.cpp ${digest_image})
target_include_directories(yoke_remote_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(yoke_remote_cuda PUBLIC yoke_remote_base)
target_compile_definitions(yoke_remote_cuda PRIVATE
                           YOKE_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
set_source_files_properties(address_watch.cpp PROPERTIES OBJECT_DEPENDS ${digest_image}
                            COMPILE_DEFINITIONS YOKE_DIGEST_IMAGE="${digest_image}")
yoke_use_precompiled(common_headers yoke_remote_cuda)
yoke_compile_by_folder(yoke_remote_cuda)
