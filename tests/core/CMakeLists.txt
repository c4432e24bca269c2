yoke_test(core SOURCES csr_test.cpp device_test.cpp group_test.cpp row_sharing_test.cpp
          LIBRARIES Yoke::core)

# It needs mpirun, so tests/cli/test_ranks.py runs it.
yoke_test_program(ranks SOURCES ranks_test.cpp LIBRARIES Yoke::core)
