find_path(YOKE_BOOST_MATH_INCLUDE boost/math/special_functions/bessel.hpp REQUIRED)

yoke_test(geo
  SOURCES kriging_test.cpp likelihood_test.cpp matern_test.cpp reference.cpp
  LIBRARIES Yoke::geo)
target_include_directories(geo_test SYSTEM PRIVATE ${YOKE_BOOST_MATH_INCLUDE})
# These files are mostly assertions, which take far longer to optimise than to run.
set_source_files_properties(kriging_test.cpp likelihood_test.cpp matern_test.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)

# It needs mpirun, so tests/cli/test_geo_ranks.py runs it.
add_executable(geo_ranks_test ranks_test.cpp)
target_compile_options(geo_ranks_test PRIVATE -O0)
target_link_libraries(geo_ranks_test PRIVATE Yoke::geo GTest::gmock)
set_target_properties(geo_ranks_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

include(fit.cmake)
include(plan_files.cmake)
include(planner.cmake)
include(report.cmake)
include(trace.cmake)
