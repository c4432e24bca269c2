# Includes point one way: distributed/ -> driver/ -> cuda/ -> markov/ -> cpu/ -> backend/.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.cpp backend/*.cpp cpu/*.cpp distributed/*.cpp driver/*.cpp markov/*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cuda/*.cu cuda/*.cpp)
# Semiring::of compiles the kernels in the user's program, so their headers are installed.
file(GLOB kernel_headers CONFIGURE_DEPENDS cpu/*.hpp cuda/*.hpp cuda/*.cuh)

yoke_gpu_instances(distributed_instances distributed/packing.cpp distributed/row_measures.cpp)

yoke_library(spgemm
  SOURCES ${sources}
  CUDA_SOURCES ${cuda_sources} ${distributed_instances}
  HEADERS arithmetic.hpp block_galerkin.hpp complex.hpp convert.hpp dense.hpp device_choice.hpp
          download.hpp exact_integers.hpp
          galerkin.hpp generate.hpp markov_clustering.hpp multiply.hpp options.hpp plan.hpp
          semiring.hpp shared.hpp streaming.hpp
  TEMPLATE_HEADERS backend/cell.hpp backend/interface.hpp backend/prune.hpp ${kernel_headers})

yoke_compile_by_folder_if_quick(yoke_spgemm EXCEPT cuda/cusparse.cpp)
target_link_libraries(yoke_spgemm PUBLIC Yoke::core PRIVATE Yoke::io ${CMAKE_DL_LIBS})
set_source_files_properties(cuda/cusparse.cpp PROPERTIES COMPILE_DEFINITIONS
                            YOKE_CUDA_LIBRARY_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
