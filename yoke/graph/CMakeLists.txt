# Each has a source of this name in algorithms/. The command lists them in this order.
set(algorithms bfs sssp connected_components strong_components betweenness pagerank triangles kcore
               label_propagation degree closeness spectral communities backbones neighbourhoods
               layout)
# These are compiled for both processors too, but are reached through the calls of others.
set(variants path_to_target weighted_clustering)

find_path(YOKE_METIS_INCLUDE metis.h REQUIRED)
find_library(YOKE_METIS_LIBRARY metis REQUIRED)

# The host compiler takes an algorithm's source as it is, and nvcc through a file that includes it.
foreach(name ${algorithms} ${variants})
  list(APPEND algorithm_sources algorithms/${name}.cpp)
  if(YOKE_QUICK_BUILD AND NOT name STREQUAL layout)
    list(APPEND joined_sources algorithms/${name}.cpp)
  else()
    yoke_gpu_instances(${name} algorithms/${name}.cpp)
    list(APPEND algorithm_kernels ${${name}})
  endif()
endforeach()
if(joined_sources)
  yoke_gpu_instances(joined_algorithms ${joined_sources})
  list(APPEND algorithm_kernels ${joined_algorithms})
endif()
foreach(name ${algorithms})
  string(APPEND algorithm_list "YOKE_ALGORITHM(${name})\n")
endforeach()
file(CONFIGURE OUTPUT algorithm_list.inc CONTENT "${algorithm_list}")
set_source_files_properties(registry.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
# A layout is the same on every processor only if all of them round alike.
set_source_files_properties(algorithms/layout.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/layout.cu PROPERTIES
                            COMPILE_OPTIONS "--fmad=false;-Xcompiler=-ffp-contract=off")

file(GLOB public_headers CONFIGURE_DEPENDS *.hpp)
file(GLOB_RECURSE engine_headers CONFIGURE_DEPENDS halo/*.hpp operators/*.hpp operators/*.cuh)

yoke_gpu_instances(storage_instances storage/replicas.cpp storage/selected.cpp storage/summary.cpp)

yoke_library(graph
  SOURCES
    ${algorithm_sources} algorithms/label_equivalences.cpp
    frontier.cpp generate.cpp graph.cpp reductions.cpp registry.cpp shares.cpp weights.cpp
    report/drawing.cpp report/report.cpp
    halo/exchange.cpp halo/hubs.cpp halo/results.cpp halo/sides.cpp halo/touched.cpp
    halo/transfer.cpp halo/updates.cpp
    operators/census.cpp operators/cpu/executor.cpp operators/piles_in_parts.cpp
    operators/session.cpp operators/cpu/sources.cpp operators/sources.cpp
    partition/blocks.cpp partition/metis.cpp partition/owners.cpp partition/renumber.cpp
    partition/split.cpp partition/vertex_set.cpp storage/summary.cpp
    placement.cpp storage/replicas.cpp storage/selected.cpp transform.cpp
  CUDA_SOURCES
    ${algorithm_kernels} operators/cuda/halo_updates.cu operators/cuda/launcher.cpp
    storage/kronecker.cu ${storage_instances}
    operators/cuda/source_lanes.cu
  HEADERS ${public_headers}
  TEMPLATE_HEADERS ${engine_headers} storage/halo_side.hpp storage/layout_cache.hpp
    storage/replicas.hpp storage/sets.hpp storage/storage.hpp)

yoke_compile_by_folder_if_quick(yoke_graph)
target_include_directories(yoke_graph SYSTEM PRIVATE ${YOKE_METIS_INCLUDE})
target_link_libraries(yoke_graph PUBLIC Yoke::io PRIVATE ${YOKE_METIS_LIBRARY})
