find_package(ZLIB REQUIRED)
yoke_test(io SOURCES page_test.cpp read_test.cpp share_test.cpp sheet_test.cpp write_test.cpp
          LIBRARIES Yoke::io ZLIB::ZLIB)
# This file is mostly assertions, which take far longer to optimise than to run.
set_source_files_properties(share_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
