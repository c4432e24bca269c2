yoke_library(core
  SOURCES communicator.cpp cpu_backend.cpp csr.cpp device.cpp error.cpp machine.cpp memory.cpp row_sort.cpp
  CUDA_SOURCES cuda_backend.cu
  HEADERS buffer.hpp csr.hpp device.hpp error.hpp memory.hpp portable.hpp progress.hpp types.hpp
  TEMPLATE_HEADERS atomic.hpp backend.hpp communicator.hpp cuda.cuh hash.hpp tasks.hpp warp.cuh)

target_include_directories(yoke_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(yoke_core PUBLIC YOKE_HAS_CUDA=$<BOOL:${YOKE_HAS_CUDA}>)
target_link_libraries(yoke_core PUBLIC OpenMP::OpenMP_CXX Threads::Threads)
if(YOKE_HAS_CUDA)
  set(nvcc_flags --extended-lambda --expt-relaxed-constexpr -Xcompiler=-fopenmp)
  target_compile_options(yoke_core PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
  target_link_libraries(yoke_core PUBLIC CUDA::cudart)
endif()
