# The benchmarks check their answers against this reference too.
add_library(spgemm_reference STATIC reference.cpp)
target_link_libraries(spgemm_reference PUBLIC Yoke::core PRIVATE fmt::fmt)

yoke_portable_sources(semiring_test.cu)
yoke_test(spgemm
  SOURCES product_test.cpp semiring_test.cu shared_test.cpp traps_test.cpp
  LIBRARIES Yoke::spgemm Yoke::io spgemm_reference)

# These files are mostly assertions, which take far longer to optimise than to run.
set_source_files_properties(product_test.cpp shared_test.cpp traps_test.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)
