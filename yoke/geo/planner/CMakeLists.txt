# Clp is loaded when it is needed, so it is found here but not linked.
find_path(YOKE_CLP_INCLUDE coin/Clp_C_Interface.h REQUIRED)
find_library(YOKE_CLP_LIBRARY Clp REQUIRED)

target_sources(yoke_geo PRIVATE
  ../plan.cpp forecast.cpp maps.cpp program.cpp search.cpp simplex.cpp workload.cpp)
target_include_directories(yoke_geo SYSTEM PRIVATE ${YOKE_CLP_INCLUDE})
set_source_files_properties(simplex.cpp TARGET_DIRECTORY yoke_geo PROPERTIES
                            COMPILE_DEFINITIONS YOKE_CLP_FILE="${YOKE_CLP_LIBRARY}")
