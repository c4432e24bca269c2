# The stand-ins have the interfaces of CUDA 13's libraries, and are made from its headers.
set(has_cuda_13 OFF)
if(YOKE_HAS_CUDA AND CUDAToolkit_VERSION_MAJOR EQUAL 13)
  set(has_cuda_13 ON)
endif()
option(YOKE_REMOTE "Build what lends and borrows GPUs" ${has_cuda_13})
if(YOKE_REMOTE)
  find_package(CUDAToolkit 13 REQUIRED)
endif()

# All that programs which borrow a GPU share with the command. It is loaded into them, so of the core
# it takes only the objects that it uses, and not MPI or the real CUDA runtime.
add_library(yoke_remote_base STATIC executor.hpp)
target_include_directories(yoke_remote_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_definitions(yoke_remote_base PUBLIC YOKE_HAS_REMOTE=$<BOOL:${YOKE_REMOTE}>)
target_link_libraries(yoke_remote_base PUBLIC fmt::fmt Threads::Threads
                                       PRIVATE $<TARGET_FILE:yoke_core> ${CMAKE_DL_LIBS})
add_dependencies(yoke_remote_base yoke_core)
yoke_use_precompiled(common_headers yoke_remote_base)

yoke_library(remote HEADERS broker.hpp costs.hpp jobs.hpp place.hpp server.hpp simulate.hpp)
target_link_libraries(yoke_remote PUBLIC yoke_remote_base Yoke::core Yoke::io)
set_target_properties(yoke_remote yoke_remote_base PROPERTIES LINKER_LANGUAGE CXX)

add_subdirectory(wire)
add_subdirectory(server)
add_subdirectory(jobs)
add_subdirectory(policy)
add_subdirectory(simulator)
add_subdirectory(broker)
if(YOKE_REMOTE)
  add_subdirectory(cuda)
  add_subdirectory(standin)
  yoke_use_precompiled(common_headers yoke_remote_cuda yoke_remote_image yoke_cudart yoke_cublas_calls)
endif()
