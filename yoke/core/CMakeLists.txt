yoke_gpu_instances(instances detail/batch_sort.cpp)
yoke_library(core
  SOURCES csr.cpp device.cpp error.cpp group.cpp machine.cpp memory.cpp ranks.cpp size.cpp sort.cpp
          detail/batch_sort.cpp detail/child_process.cpp detail/communicator.cpp detail/cpu_backend.cpp
          detail/row_sharing.cpp detail/row_sort.cpp detail/thread_pool.cpp
          group/copy_stream.cpp group/failure.cpp group/link.cpp group/part_threads.cpp
          group/rank_link.cpp group/thread_link.cpp
  CUDA_SOURCES ${instances} detail/csr_check.cu detail/cuda_backend.cu detail/radix_sort.cu
               group/cuda_copy_stream.cu
  HEADERS buffer.hpp csr.hpp current_gpu.hpp device.hpp error.hpp gpu_start.hpp group.hpp machine.hpp
          memory.hpp portable.hpp progress.hpp ranks.hpp row_block.hpp size.hpp sort.hpp types.hpp
  TEMPLATE_HEADERS detail/atomic.hpp detail/backend.hpp detail/binary_search.hpp
                   detail/communicator.hpp detail/cuda.cuh detail/downloads.hpp detail/hash.hpp
                   detail/tasks.hpp detail/thread_pool.hpp detail/warp.cuh)

set_source_files_properties(ranks.cpp PROPERTIES COMPILE_DEFINITIONS YOKE_HAS_MPI=$<BOOL:${YOKE_MPI}>)
if(YOKE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # Only the C interface is used.
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_sources(yoke_core PRIVATE group/mpi_world.cpp group/node.cpp)
  target_link_libraries(yoke_core PRIVATE MPI::MPI_CXX)
endif()

target_include_directories(yoke_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(yoke_core PUBLIC YOKE_HAS_CUDA=$<BOOL:${YOKE_HAS_CUDA}>)
target_link_libraries(yoke_core PUBLIC OpenMP::OpenMP_CXX Threads::Threads)
if(YOKE_HAS_CUDA)
  set(nvcc_flags --extended-lambda --expt-relaxed-constexpr -Xcompiler=-fopenmp)
  target_compile_options(yoke_core PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
  target_link_libraries(yoke_core PUBLIC CUDA::cudart)
endif()
