yoke_test(core
          SOURCES child_process_test.cpp csr_test.cpp device_test.cpp group_test.cpp
                  row_sharing_test.cpp sort_test.cpp thread_pool_test.cpp
          LIBRARIES Yoke::core)

# It needs mpirun, so tests/cli/test_ranks.py runs it.
yoke_test_program(ranks SOURCES ranks_test.cpp LIBRARIES Yoke::core)
