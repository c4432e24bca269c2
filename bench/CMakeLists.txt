add_executable(graph_bench graph_bench.cpp graph_cells.cpp)
target_link_libraries(graph_bench PRIVATE Yoke::graph graph_reference hops fmt::fmt)
