find_package(ZLIB REQUIRED)
yoke_test(io SOURCES read_test.cpp write_test.cpp LIBRARIES Yoke::io ZLIB::ZLIB)
