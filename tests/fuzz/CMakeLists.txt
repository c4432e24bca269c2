# build/tests/fuzz_test: the parsers, compiled again with the address and undefined-behaviour
# sanitizers. The libraries give it the rest; of two definitions, the linker keeps the first.
add_executable(fuzz_test)

# Each call makes one unit, as a unit costs seconds before its first line.
function(sanitize_together group folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/ OUTPUT_VARIABLE sources)
  target_sources(fuzz_test PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

get_target_property(readers yoke_io SOURCES)
list(FILTER readers INCLUDE REGEX "\\.cpp$")
list(FILTER readers EXCLUDE REGEX "page/|arrays/|text_numbering|write|output_file|spool|share|reader_group|parallel_read|^table")
sanitize_together(io yoke/io ${readers})
sanitize_together(core yoke/core detail/cpu_backend.cpp csr.cpp detail/row_sort.cpp size.cpp)
sanitize_together(geo yoke/geo files/json.cpp model_file.cpp fit/checkpoint.cpp
                  files/cluster_file.cpp files/plan_file.cpp)
sanitize_together(remote yoke/remote place.cpp broker/record.cpp broker/request.cpp jobs/program.cpp
                  simulator/repeated_jobs.cpp simulator/sacct.cpp simulator/sacct_columns.cpp
                  simulator/sacct_values.cpp simulator/trace_file.cpp simulator/trace_rows.cpp
                  simulator/trace_table.cpp wire/token.cpp)
sanitize_together(client yoke/remote/image cubin.cpp findings.cpp image.cpp ptx.cpp)
sanitize_together(tests tests/fuzz fuzzer.cpp files_test.cpp remote_test.cpp)
if(YOKE_REMOTE)
  find_package(CUDAToolkit 13 REQUIRED)
  target_include_directories(fuzz_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  sanitize_together(client yoke/remote client/heap.cpp wire/blas_call.cpp wire/library_call.cpp
                    wire/messages.cpp)
  target_compile_definitions(fuzz_test PRIVATE YOKE_HAS_CUDNN=$<BOOL:${YOKE_HAS_CUDNN}>
                                               DISABLE_CUSOLVER_DEPRECATED)
  if(YOKE_HAS_CUDNN)
    target_include_directories(fuzz_test SYSTEM PRIVATE ${YOKE_CUDNN_INCLUDE})
  endif()
  sanitize_together(tests tests/fuzz heap_test.cpp wire_test.cpp)
endif()

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(fuzz_test PRIVATE ${sanitizers} -O0 -g0
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_definitions(fuzz_test PRIVATE _GLIBCXX_ASSERTIONS ZLIB_CONST)
target_include_directories(fuzz_test SYSTEM PRIVATE ${YOKE_FAST_FLOAT_INCLUDE} ${YOKE_JSON_INCLUDE}
                                                    ${YOKE_ZIP_INCLUDE} ${YOKE_ZSTD_INCLUDE})
target_link_options(fuzz_test PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
target_link_libraries(fuzz_test PRIVATE Yoke::geo Yoke::remote fmt::fmt GTest::gtest_main)
set_target_properties(fuzz_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME fuzz COMMAND fuzz_test)
set_tests_properties(fuzz PROPERTIES TIMEOUT 300)
