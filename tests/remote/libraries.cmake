# build/tests/remote/mock_libraries has one library under the names of five of NVIDIA's.
set(mocks ${CMAKE_CURRENT_BINARY_DIR}/mock_libraries)
add_library(mock_libraries MODULE libraries/mock.cpp)
target_compile_definitions(mock_libraries PRIVATE YOKE_HAS_CUDNN=1 DISABLE_CUSOLVER_DEPRECATED)
target_link_options(mock_libraries PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(mock_libraries PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${mocks})
file(MAKE_DIRECTORY ${mocks})
foreach(name cublasLt.so.13 cudnn.so.9 cusolver.so.12 cufft.so.12 nvidia-ml.so.1)
  file(CREATE_LINK libmock_libraries.so ${mocks}/lib${name} SYMBOLIC)
endforeach()

set(cubin ${CMAKE_CURRENT_BINARY_DIR}/images/run_time.cubin)
add_custom_command(OUTPUT ${cubin} DEPENDS ${images}/ordinary.ptx VERBATIM
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -cubin -arch=sm_80 ${images}/ordinary.ptx
                           -o ${cubin})
add_executable(library_job libraries/job.cpp ${cubin})
target_compile_definitions(library_job PRIVATE CUBIN="${cubin}" DISABLE_CUSOLVER_DEPRECATED)
target_link_libraries(library_job PRIVATE CUDA::cudart)
# The test of images also needs the PTX, and only one target at a time may make it.
add_dependencies(library_job mock_libraries remote_image_test)

add_executable(wrong_requests libraries/requests.cpp)
target_link_libraries(wrong_requests PRIVATE yoke_remote_cuda)

foreach(target mock_libraries library_job wrong_requests)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${YOKE_CUDNN_INCLUDE})
  target_link_libraries(${target} PRIVATE yoke_remote_base)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
