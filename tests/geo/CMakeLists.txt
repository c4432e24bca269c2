find_path(YOKE_BOOST_MATH_INCLUDE boost/math/special_functions/bessel.hpp REQUIRED)

yoke_test(geo
  SOURCES covariance_test.cpp files_test.cpp fit_test.cpp gaussian_test.cpp kriging_test.cpp
          likelihood_test.cpp matern_test.cpp plan_files_test.cpp planner_test.cpp report_test.cpp
          screening_test.cpp survey_test.cpp task_times_test.cpp trace_test.cpp vecchia_test.cpp
  OPTIMISED reference.cpp survey_cases.cpp
  LIBRARIES Yoke::geo)
target_include_directories(geo_test SYSTEM PRIVATE ${YOKE_BOOST_MATH_INCLUDE} ${YOKE_JSON_INCLUDE})

# It needs mpirun, so tests/cli/test_geo_ranks.py runs it.
yoke_test_program(geo_ranks SOURCES ranks_test.cpp LIBRARIES Yoke::geo)
