# The benchmarks check their answers against these references too.
add_library(graph_reference STATIC reference.cpp)
target_link_libraries(graph_reference PUBLIC Yoke::core)
yoke_use_precompiled(common_headers graph_reference)

yoke_portable_sources(grouping_test.cu operators_test.cu)
yoke_test(graph
  SOURCES algorithms_test.cpp beyond_halo_test.cpp grouping_test.cu operators_test.cu
          published_test.cpp registry_test.cpp
  OPTIMISED growth_test.cpp halo_test.cpp many_sources_test.cpp samples.cpp traps_test.cpp
  LIBRARIES Yoke::graph Yoke::io graph_reference)
yoke_test(partition SOURCES building_test.cpp kronecker_test.cpp partition_test.cpp
          LIBRARIES Yoke::graph)
