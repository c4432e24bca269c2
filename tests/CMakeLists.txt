find_package(GTest REQUIRED)
include(GoogleTest)

# yoke_test(NAME SOURCES … LIBRARIES …): one GoogleTest program, build/tests/NAME_test.
function(yoke_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} NO_PRETTY_VALUES
                       DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(graph)
add_subdirectory(spgemm)
add_subdirectory(geo)
add_subdirectory(remote)
add_subdirectory(cli)
