yoke_test(geo_plan_files SOURCES plan_files_test.cpp LIBRARIES Yoke::geo)
set_source_files_properties(plan_files_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
