yoke_test(geo_planner SOURCES planner_test.cpp LIBRARIES Yoke::geo)
set_source_files_properties(planner_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
