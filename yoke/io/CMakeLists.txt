find_package(ZLIB REQUIRED)
# Found by file, as not every distribution ships CMake packages for these.
find_path(YOKE_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_path(YOKE_ZIP_INCLUDE zip.h REQUIRED)
find_path(YOKE_ZSTD_INCLUDE zstd.h REQUIRED)
find_library(YOKE_ZIP_LIBRARY zip REQUIRED)
find_library(YOKE_ZSTD_LIBRARY zstd REQUIRED)

yoke_library(io
  SOURCES
    bytes.cpp compression.cpp graph_file.cpp matrix_file.cpp output_file.cpp shares.cpp sheet.cpp
    spool.cpp table.cpp team.cpp vertex_ids.cpp vertex_values.cpp
    formats/adjacency.cpp formats/detect.cpp formats/dimacs.cpp formats/edge_columns.cpp
    formats/edge_list.cpp formats/id_keys.cpp formats/listing.cpp formats/matrix_market.cpp
    formats/matrix_market_writer.cpp formats/metis.cpp formats/named_graph.cpp
    formats/npy_archive.cpp formats/npz.cpp formats/npz_writer.cpp formats/numbering.cpp
    formats/shared_ids.cpp formats/teamwork.cpp formats/whole_ids.cpp formats/zip_writer.cpp
    page/axis.cpp page/chart.cpp page/colour.cpp page/markup.cpp page/numbers.cpp page/page.cpp
    page/png.cpp page/stack.cpp page/timeline.cpp
    sheet/header.cpp sheet/layout.cpp sheet/missing.cpp sheet/write.cpp
    text/encoding.cpp text/rows.cpp text/table_head.cpp text/text.cpp text/vertex_table.cpp
    text/words.cpp text/write_blocks.cpp
  HEADERS
    graph_file.hpp matrix_file.hpp output_file.hpp shares.hpp sheet.hpp table.hpp vertex_ids.hpp
    vertex_values.hpp)
yoke_compile_by_folder(yoke_io)

target_include_directories(yoke_io SYSTEM PRIVATE ${YOKE_FAST_FLOAT_INCLUDE} ${YOKE_ZIP_INCLUDE}
                                                  ${YOKE_ZSTD_INCLUDE})
target_link_libraries(yoke_io PUBLIC Yoke::core
                              PRIVATE ZLIB::ZLIB ${YOKE_ZIP_LIBRARY} ${YOKE_ZSTD_LIBRARY})
# GCC 12 wrongly doubts that a Buffer which grows has a device.
target_compile_options(yoke_io PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
