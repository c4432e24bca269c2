yoke_test(geo_fit SOURCES files_test.cpp fit_test.cpp reference.cpp LIBRARIES Yoke::geo)
target_include_directories(geo_fit_test SYSTEM PRIVATE ${YOKE_BOOST_MATH_INCLUDE})
set_source_files_properties(files_test.cpp fit_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
