yoke_test(partition SOURCES kronecker_test.cpp partition_test.cpp LIBRARIES Yoke::graph)
