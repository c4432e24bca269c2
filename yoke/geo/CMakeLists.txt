include(${PROJECT_SOURCE_DIR}/cmake/StarPU.cmake)
find_package(hwy 1.0 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# Found by file, as distributions disagree on the names of their CMake packages.
find_path(YOKE_JSON_INCLUDE nlohmann/json.hpp REQUIRED)
find_path(YOKE_NLOPT_INCLUDE nlopt.h REQUIRED)
find_library(YOKE_NLOPT_LIBRARY nlopt REQUIRED)
# These two are loaded when they are needed, so they are found here but not linked.
find_path(YOKE_OPENBLAS_INCLUDE openblas_config.h PATH_SUFFIXES openblas-pthread openblas REQUIRED)
find_library(YOKE_OPENBLAS_LIBRARY openblas REQUIRED)
find_path(YOKE_CLP_INCLUDE coin/Clp_C_Interface.h REQUIRED)
find_library(YOKE_CLP_LIBRARY Clp REQUIRED)

# A folder includes the public headers, and only the folders that are listed before it.
yoke_library(geo
  SOURCES
    covariance.cpp data.cpp execution.cpp fit.cpp grid.cpp likelihood.cpp matern.cpp model_file.cpp
    parameterisation.cpp parameters.cpp plan.cpp predict.cpp ranks.cpp report.cpp simulate.cpp
    gis.cpp map.cpp validate.cpp variogram.cpp
    platform/openblas.cpp
    algebra/triangular.cpp
    covariance/covariance_table.cpp covariance/differentiation.cpp covariance/families.cpp
    covariance/family.cpp covariance/gaussian_mixture.cpp covariance/parameter_layout.cpp
    geometry/kd_tree.cpp geometry/sites.cpp
    input/columns.cpp input/repeats.cpp input/screening.cpp input/table.cpp input/totals.cpp
    input/text_columns.cpp
    planner/kind_shares.cpp planner/maps.cpp planner/performance_model.cpp planner/program.cpp
    planner/search.cpp planner/simplex.cpp planner/workload.cpp
    files/cluster_file.cpp files/json.cpp files/plan_file.cpp
    runtime/bus_folder.cpp runtime/codelets.cpp runtime/engine.cpp runtime/layout.cpp
    runtime/operations.cpp runtime/recorder.cpp runtime/runtime.cpp runtime/tile.cpp
    ranks/effort.cpp ranks/probe.cpp ranks/rank_group.cpp ranks/task_times.cpp ranks/timing.cpp
    solver/singular.cpp
    cholesky/factor.cpp cholesky/precision_diagonal.cpp cholesky/tiled_cholesky.cpp
    vecchia/distributed_terms.cpp vecchia/ordering.cpp vecchia/sequential.cpp vecchia/terms.cpp
    vecchia/vecchia_solver.cpp
    cpu/processor.cpp cpu/term_vectors.cpp cpu/vectors.cpp
    kriging/draws.cpp kriging/kriger.cpp kriging/method.cpp kriging/observed.cpp
    kriging/regression.cpp kriging/score.cpp kriging/semivariance.cpp kriging/service.cpp
    kriging/targets.cpp kriging/transform.cpp kriging/trend.cpp
    gis/gdal.cpp gis/geotiff_writer.cpp gis/layer.cpp gis/map_frame.cpp gis/map_writer.cpp
    gis/mask.cpp gis/netcdf_writer.cpp gis/point_table.cpp gis/raster_reader.cpp
    gis/raster_writer.cpp gis/reference_system.cpp gis/table_source.cpp
    fit/bobyqa.cpp fit/checkpoint.cpp fit/hessian_scaling.cpp fit/local_search.cpp fit/objective.cpp
    fit/profile_fit.cpp fit/reparameterisation.cpp fit/common.cpp fit/search.cpp
    fit/search_space.cpp fit/standard_errors.cpp fit/subset.cpp
    scoring/approximation.cpp scoring/ascent.cpp scoring/coordinates.cpp scoring/scales.cpp
    scoring/scoring_fit.cpp scoring/starts.cpp scoring/surface.cpp
    trace/bins.cpp trace/events.cpp trace/groups.cpp trace/lanes.cpp trace/summary.cpp
    report/diagnostics.cpp report/layer.cpp report/maps.cpp report/model_facts.cpp
    report/outliers.cpp report/plan_page.cpp report/profile.cpp report/projection.cpp
    report/raster_grid.cpp report/rows.cpp report/subject.cpp report/trace_panels.cpp
    report/variogram_charts.cpp
  CUDA_SOURCES cuda/kernels.cu cuda/libraries.cpp cuda/processor.cpp cuda/terms.cu cuda/thin.cu
  HEADERS
    gis.hpp map.hpp
    cluster.hpp columns.hpp covariance.hpp data.hpp execution.hpp fit.hpp grid.hpp likelihood.hpp
    matern.hpp model.hpp model_file.hpp names.hpp parameterisation.hpp parameters.hpp plan.hpp
    predict.hpp ranks.hpp report.hpp screening.hpp simulate.hpp table.hpp trace.hpp
    text_columns.hpp validate.hpp variogram.hpp)
# Highway has these include themselves, once for each instruction set. Its vectors are members of
# structs here, which those of no fixed size cannot be, and x86 without AVX2 gets the plain code.
set(vector_sources cpu/term_vectors.cpp cpu/vectors.cpp)
yoke_compile_by_folder(yoke_geo EXCEPT ${vector_sources})
set_source_files_properties(${vector_sources} PROPERTIES COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

target_include_directories(yoke_geo SYSTEM PRIVATE ${YOKE_CLP_INCLUDE} ${YOKE_JSON_INCLUDE}
                                                   ${YOKE_NLOPT_INCLUDE} ${YOKE_OPENBLAS_INCLUDE})
# In a debug build, g++ 12 cannot compile intrinsics whose headers come after fmt's, which leave
# __OPTIMIZE__ defined. So these files do without the precompiled header.
set_source_files_properties(algebra/triangular.cpp ${vector_sources}
                            PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# Eigen is only headers, so users of the installed library need not find it.
target_link_libraries(yoke_geo PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_compile_definitions(yoke_geo PRIVATE
                           EIGEN_DONT_PARALLELIZE
                           YOKE_CLP_FILE="${YOKE_CLP_LIBRARY}"
                           YOKE_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}"
                           YOKE_OPENBLAS_FILE="${YOKE_OPENBLAS_LIBRARY}")
target_link_libraries(yoke_geo PUBLIC Yoke::core Yoke::io
                               PRIVATE Yoke::starpu hwy::hwy ${YOKE_NLOPT_LIBRARY} ${CMAKE_DL_LIBS})
