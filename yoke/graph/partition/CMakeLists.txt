find_path(YOKE_METIS_INCLUDE metis.h REQUIRED)
find_library(YOKE_METIS_LIBRARY metis REQUIRED)

target_sources(yoke_graph PRIVATE
  ../summary.cpp blocks.cpp metis.cpp owners.cpp renumber.cpp split.cpp)
target_include_directories(yoke_graph SYSTEM PRIVATE ${YOKE_METIS_INCLUDE})
target_link_libraries(yoke_graph PRIVATE ${YOKE_METIS_LIBRARY})
if(YOKE_HAS_CUDA)
  target_sources(yoke_graph PRIVATE ../kronecker.cu)
endif()
