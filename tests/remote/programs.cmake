# Ordinary CUDA programs, which tests/cli/test_remote_gpu.py and bench/remote.py run.
add_library(cuda_program_support INTERFACE)
target_include_directories(cuda_program_support INTERFACE programs)
target_link_libraries(cuda_program_support INTERFACE CUDA::cudart)

set(sources addresses.cu blas.cpp list.cu main.cpp pipelines.cu sort.cu virtual.cu walk_copies.cu
            walk_device.cpp walk_launches.cu walk_memory.cpp walk_streams.cu)
list(TRANSFORM sources PREPEND programs/)
add_executable(cuda_programs ${sources})
target_link_libraries(cuda_programs PRIVATE cuda_program_support CUDA::cublas Threads::Threads)
target_compile_options(cuda_programs PRIVATE $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O1,-O1>)
set_target_properties(cuda_programs PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# Clusters of blocks need Hopper's code, whatever the rest is built for.
set_source_files_properties(programs/walk_launches.cu PROPERTIES
                            COMPILE_OPTIONS -gencode=arch=compute_90,code=compute_90)
