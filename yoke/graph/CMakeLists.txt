# Each has a source of this name in algorithms/. The command lists them in this order.
set(algorithms bfs sssp connected_components strong_components betweenness pagerank triangles kcore
               label_propagation degree)

find_path(YOKE_METIS_INCLUDE metis.h REQUIRED)
find_library(YOKE_METIS_LIBRARY metis REQUIRED)

# The host compiler takes an algorithm's source as it is, and nvcc through a file that includes it.
foreach(name ${algorithms})
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include <yoke/graph/algorithms/${name}.cpp>\n")
  list(APPEND algorithm_sources algorithms/${name}.cpp)
  list(APPEND algorithm_kernels ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  string(APPEND algorithm_list "YOKE_ALGORITHM(${name})\n")
endforeach()
file(CONFIGURE OUTPUT algorithm_list.inc CONTENT "${algorithm_list}")
set_source_files_properties(registry.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB public_headers CONFIGURE_DEPENDS *.hpp)
file(GLOB_RECURSE engine_headers CONFIGURE_DEPENDS halo/*.hpp operators/*.hpp operators/*.cuh)

yoke_gpu_instances(storage_instances storage/selected.cpp storage/summary.cpp)

yoke_library(graph
  SOURCES
    ${algorithm_sources} algorithms/label_equivalences.cpp
    frontier.cpp generate.cpp graph.cpp registry.cpp weights.cpp
    halo/exchange.cpp halo/updates.cpp operators/cpu/executor.cpp operators/session.cpp
    partition/blocks.cpp partition/metis.cpp partition/owners.cpp partition/renumber.cpp
    partition/split.cpp storage/summary.cpp
    placement.cpp storage/selected.cpp transform.cpp
  CUDA_SOURCES
    ${algorithm_kernels} operators/cuda/halo_updates.cu operators/cuda/launcher.cpp
    storage/kronecker.cu ${storage_instances}
  HEADERS ${public_headers}
  TEMPLATE_HEADERS ${engine_headers} storage/sets.hpp storage/storage.hpp)

target_include_directories(yoke_graph SYSTEM PRIVATE ${YOKE_METIS_INCLUDE})
target_link_libraries(yoke_graph PUBLIC Yoke::io PRIVATE ${YOKE_METIS_LIBRARY})
