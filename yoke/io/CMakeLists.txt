find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
# Found by file, as not every distribution ships CMake packages for these.
find_path(YOKE_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_path(YOKE_UTF8PROC_INCLUDE utf8proc.h REQUIRED)
find_path(YOKE_ZIP_INCLUDE zip.h REQUIRED)
find_path(YOKE_ZSTD_INCLUDE zstd.h REQUIRED)
find_library(YOKE_UTF8PROC_LIBRARY utf8proc REQUIRED)
find_library(YOKE_ZIP_LIBRARY zip REQUIRED)
find_library(YOKE_ZSTD_LIBRARY zstd REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
yoke_gpu_instances(instances arrays/entry_totals.cpp arrays/integer_ids.cpp
                   arrays/sparse_arrays.cpp)
yoke_library(io
  SOURCES ${sources}
  CUDA_SOURCES ${instances}
  HEADERS
    distributed_ids.hpp edge_arrays.hpp text_numbering.hpp
    arcs.hpp edge_columns.hpp graph_file.hpp handling.hpp matrix_file.hpp output_file.hpp shares.hpp
    sheet.hpp table.hpp triples.hpp vertex_ids.hpp vertex_values.hpp)
yoke_compile_by_folder(yoke_io)

target_include_directories(yoke_io SYSTEM PRIVATE ${YOKE_FAST_FLOAT_INCLUDE} ${YOKE_ZIP_INCLUDE}
                                                  ${YOKE_ZSTD_INCLUDE} ${YOKE_UTF8PROC_INCLUDE})
target_link_libraries(yoke_io PUBLIC Yoke::core
                              PRIVATE PNG::PNG pugixml::pugixml ZLIB::ZLIB ${YOKE_ZIP_LIBRARY}
                                      ${YOKE_ZSTD_LIBRARY} ${YOKE_UTF8PROC_LIBRARY})
# GCC 12 wrongly doubts that a Buffer which grows has a device.
target_compile_options(yoke_io PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
target_compile_definitions(yoke_io PRIVATE ZLIB_CONST)
