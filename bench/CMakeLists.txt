add_executable(graph_bench graph_bench.cpp graph_cells.cpp graph_specialists.cpp)
target_link_libraries(graph_bench PRIVATE Yoke::graph graph_reference hops fmt::fmt)

add_library(bench_measure STATIC measure.cpp projection.cpp)
target_link_libraries(bench_measure PUBLIC Yoke::core fmt::fmt)

add_executable(graph_scaling graph_scaling.cpp)
target_link_libraries(graph_scaling PRIVATE Yoke::graph bench_measure)

yoke_portable_sources(graph_large_tree.cu)
add_executable(graph_large_bench graph_large.cpp graph_large_tree.cu)
target_link_libraries(graph_large_bench PRIVATE Yoke::graph bench_measure)

add_executable(geo_vecchia_bench geo_vecchia.cpp)
target_link_libraries(geo_vecchia_bench PRIVATE Yoke::geo bench_measure)
if(YOKE_HAS_CUDA)
  add_executable(geo_gpu_bench geo_gpu.cpp geo_cusolver.cpp)
  target_link_libraries(geo_gpu_bench PRIVATE Yoke::geo bench_measure CUDA::cusolver CUDA::cublas)
endif()

add_executable(spgemm_scaling spgemm_scaling.cpp)
target_link_libraries(spgemm_scaling PRIVATE Yoke::spgemm bench_measure)

# Each other benchmark of sparse products is built only where its peer is installed.
add_library(spgemm_measure STATIC spgemm_measure.cpp)
target_link_libraries(spgemm_measure PUBLIC Yoke::spgemm bench_measure)

if(YOKE_HAS_CUDA AND TARGET CUDA::cusparse)
  find_path(YOKE_CUSPARSE_INCLUDE cusparse.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(YOKE_CUSPARSE_INCLUDE)
    add_executable(spgemm_gpu_bench spgemm_gpu.cpp spgemm_cusparse.cpp)
    target_link_libraries(spgemm_gpu_bench PRIVATE spgemm_measure CUDA::cusparse)
  endif()
endif()

find_path(YOKE_GRAPHBLAS_INCLUDE GraphBLAS.h PATH_SUFFIXES suitesparse)
find_library(YOKE_GRAPHBLAS_LIBRARY graphblas)
if(YOKE_GRAPHBLAS_INCLUDE AND YOKE_GRAPHBLAS_LIBRARY)
  add_executable(spgemm_cpu_bench spgemm_cpu.cpp)
  target_include_directories(spgemm_cpu_bench SYSTEM PRIVATE ${YOKE_GRAPHBLAS_INCLUDE})
  target_link_libraries(spgemm_cpu_bench PRIVATE spgemm_measure ${YOKE_GRAPHBLAS_LIBRARY})
endif()

if(TARGET cuda_program_support)
  add_executable(remote_bench remote_cases.cu)
  target_link_libraries(remote_bench PRIVATE cuda_program_support)
endif()

yoke_use_precompiled(common_headers bench_measure graph_bench graph_large_bench graph_scaling
                     spgemm_measure spgemm_scaling)
