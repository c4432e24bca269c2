set(remote ${PROJECT_SOURCE_DIR}/yoke/remote)

# Both ends of a call of cuBLAS, and where the real library was when we were built.
target_sources(yoke_remote_base PRIVATE ${remote}/wire/blas_call.cpp)
target_include_directories(yoke_remote_base SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_property(SOURCE ${remote}/cuda/blas.cpp TARGET_DIRECTORY yoke_remote_cuda APPEND PROPERTY
             COMPILE_DEFINITIONS YOKE_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")

# Objects, since from an archive the linker would take nothing in place of the weak stubs.
add_library(yoke_cublas_calls OBJECT cublas_handle.cpp cublas_helpers.cpp cublas_routines.cpp)
target_include_directories(yoke_cublas_calls SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(yoke_cublas_calls PUBLIC yoke_remote_base)
target_link_libraries(yoke_cublas PRIVATE yoke_cublas_calls)

add_library(yoke_remote_image STATIC ${remote}/client/image.cpp ${remote}/client/image_cubin.cpp
                                     ${remote}/client/image_findings.cpp
                                     ${remote}/client/image_ptx.cpp)
target_include_directories(yoke_remote_image PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(yoke_remote_image SYSTEM PRIVATE ${YOKE_ZSTD_INCLUDE})
target_link_libraries(yoke_remote_image PRIVATE ${YOKE_ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
target_link_libraries(yoke_cudart PRIVATE yoke_remote_image)
