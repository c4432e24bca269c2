# The benchmarks check their answers against this reference too.
add_library(spgemm_reference STATIC reference.cpp)
target_link_libraries(spgemm_reference PUBLIC Yoke::core PRIVATE fmt::fmt)
yoke_use_precompiled(common_headers spgemm_reference)

yoke_portable_sources(semiring_test.cu)
yoke_test(spgemm
  SOURCES masked_plan_test.cpp matrix_reader_test.cpp product_test.cpp semiring_test.cu
          distributed_test.cpp download_test.cpp values_test.cpp
  OPTIMISED edge_cases_test.cpp
  LIBRARIES Yoke::spgemm Yoke::io spgemm_reference)
