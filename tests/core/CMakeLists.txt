yoke_test(core SOURCES csr_test.cpp device_test.cpp group_test.cpp row_block_test.cpp
          LIBRARIES Yoke::core)

# It needs mpirun, so tests/cli/test_ranks.py runs it.
add_executable(ranks_test ranks_test.cpp)
target_link_libraries(ranks_test PRIVATE Yoke::core GTest::gmock GTest::gtest_main)
set_target_properties(ranks_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
