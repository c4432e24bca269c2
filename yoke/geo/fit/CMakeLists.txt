# Found by file, as distributions disagree on the names of NLopt's CMake package and its targets.
find_path(YOKE_NLOPT_INCLUDE nlopt.h REQUIRED)
find_library(YOKE_NLOPT_LIBRARY nlopt REQUIRED)
find_path(YOKE_JSON_INCLUDE nlohmann/json.hpp REQUIRED)

target_sources(yoke_geo PRIVATE
  ../fit.cpp ../json.cpp ../model_file.cpp
  bobyqa.cpp chart.cpp checkpoint.cpp climb.cpp domain.cpp frame.cpp objective.cpp
  search.cpp standard_errors.cpp subset.cpp)
target_include_directories(yoke_geo SYSTEM PRIVATE ${YOKE_NLOPT_INCLUDE} ${YOKE_JSON_INCLUDE})
target_link_libraries(yoke_geo PRIVATE ${YOKE_NLOPT_LIBRARY})
