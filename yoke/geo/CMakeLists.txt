include(${PROJECT_SOURCE_DIR}/cmake/StarPU.cmake)
find_package(hwy 1.0 REQUIRED)
# OpenBLAS is loaded when it is needed, so it is found here but not linked.
find_path(YOKE_OPENBLAS_INCLUDE openblas_config.h PATH_SUFFIXES openblas-pthread openblas REQUIRED)
find_library(YOKE_OPENBLAS_LIBRARY openblas REQUIRED)

yoke_library(geo
  SOURCES correlation_table.cpp data.cpp execution.cpp factor.cpp gaussian_mixture.cpp
          likelihood.cpp matern.cpp predict.cpp ranks.cpp regression.cpp score.cpp simulate.cpp
          singular.cpp sites.cpp stiffness.cpp trend.cpp
          cpu/openblas.cpp cpu/processor.cpp cpu/vectors.cpp
          ranks/account.cpp ranks/service.cpp ranks/survey.cpp ranks/team.cpp ranks/timing.cpp
          tasks/bus_folder.cpp tasks/codelets.cpp tasks/engine.cpp tasks/layout.cpp
          tasks/operations.cpp tasks/recorder.cpp tasks/runtime.cpp tasks/tile.cpp tasks/triangle.cpp
  CUDA_SOURCES cuda/kernels.cu cuda/libraries.cpp cuda/processor.cpp cuda/thin.cu
  HEADERS cluster.hpp data.hpp execution.hpp fit.hpp likelihood.hpp matern.hpp model.hpp
          model_file.hpp plan.hpp predict.hpp ranks.hpp report.hpp simulate.hpp trace.hpp)
add_subdirectory(fit)
add_subdirectory(planner)
include(planner/files.cmake)
add_subdirectory(report)
add_subdirectory(trace)

target_include_directories(yoke_geo SYSTEM PRIVATE ${YOKE_OPENBLAS_INCLUDE})
target_link_libraries(yoke_geo PUBLIC Yoke::core Yoke::io
                               PRIVATE Yoke::starpu hwy::hwy ${CMAKE_DL_LIBS})
set_source_files_properties(cpu/openblas.cpp PROPERTIES
                            COMPILE_DEFINITIONS YOKE_OPENBLAS_FILE="${YOKE_OPENBLAS_LIBRARY}")
set_source_files_properties(cuda/libraries.cpp PROPERTIES COMPILE_DEFINITIONS
                            YOKE_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
