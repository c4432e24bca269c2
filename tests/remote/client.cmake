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

# The code under test is compiled again here, with the sanitizers, in place of the library's.
set(sanitized_sources client/heap.cpp place.cpp wire/blas_call.cpp wire/calls.cpp wire/messages.cpp)
list(TRANSFORM sanitized_sources PREPEND ${PROJECT_SOURCE_DIR}/yoke/remote/)
yoke_test(remote_sanitized SOURCES sanitized/fuzz_test.cpp sanitized/heap_test.cpp ${sanitized_sources}
                           LIBRARIES yoke_remote_base)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_include_directories(remote_sanitized_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(remote_sanitized_test PRIVATE ${sanitizers})
set_target_properties(remote_sanitized_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_link_options(remote_sanitized_test PRIVATE ${sanitizers})
