yoke_test(geo_trace SOURCES trace_test.cpp LIBRARIES Yoke::geo)
target_include_directories(geo_trace_test SYSTEM PRIVATE ${YOKE_JSON_INCLUDE})
# This file is mostly assertions, which take far longer to optimise than to run.
set_source_files_properties(trace_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
