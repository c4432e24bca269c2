find_package(ZLIB REQUIRED)
yoke_test(io SOURCES page_test.cpp read_test.cpp share_test.cpp sheet_test.cpp write_test.cpp
          LIBRARIES Yoke::io ZLIB::ZLIB)
