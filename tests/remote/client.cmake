# build/tests/driver/libcuda.so.1: GPUs made of host memory, for whoever has it in LD_LIBRARY_PATH.
add_library(fake_driver MODULE driver/driver.cpp)
target_include_directories(fake_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fake_driver PRIVATE Threads::Threads)
target_compile_options(fake_driver PRIVATE -O1)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/driver)

# build/tests/fake_job: a program whose kernels that driver knows, built as users build theirs.
set(fake_job ${PROJECT_BINARY_DIR}/tests/fake_job)
add_custom_command(OUTPUT ${fake_job} DEPENDS job/job.cu job/kernels.hpp VERBATIM
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O1 -arch=sm_80 -cudart shared
                           -Xcompiler=-Wall -Xlinker=-rpath,${CUDAToolkit_LIBRARY_DIR}
                           ${CMAKE_CURRENT_SOURCE_DIR}/job/job.cu -o ${fake_job})
add_custom_target(fake_job_program ALL DEPENDS ${fake_job})
