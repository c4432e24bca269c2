# The shims have the interfaces of CUDA 13's libraries, and are made from its headers.
set(has_cuda_13 OFF)
if(YOKE_HAS_CUDA AND CUDAToolkit_VERSION_MAJOR EQUAL 13)
  set(has_cuda_13 ON)
endif()
option(YOKE_REMOTE "Build what lends and borrows GPUs" ${has_cuda_13})
if(YOKE_REMOTE)
  find_package(CUDAToolkit 13 REQUIRED)
endif()
find_package(OpenSSL 1.1.1 REQUIRED)

# All that programs which borrow a GPU share with the command. It is loaded into them, so of the core
# it takes only the objects that it uses, and not MPI or the real CUDA runtime.
add_library(yoke_remote_base STATIC
  place.cpp client/session.cpp jobs/control.cpp jobs/messages.cpp jobs/registry.cpp
  wire/address.cpp wire/handshake.cpp wire/link.cpp wire/messages.cpp
  wire/shared_memory.cpp wire/socket.cpp wire/system.cpp wire/token.cpp)
target_include_directories(yoke_remote_base PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(yoke_remote_base PUBLIC YOKE_HAS_REMOTE=$<BOOL:${YOKE_REMOTE}>)
target_link_libraries(yoke_remote_base
                      PUBLIC fmt::fmt Threads::Threads
                      PRIVATE $<TARGET_FILE:yoke_core> OpenSSL::SSL ${CMAKE_DL_LIBS})
add_dependencies(yoke_remote_base yoke_core)
yoke_use_precompiled(common_headers yoke_remote_base)

yoke_library(remote
  SOURCES
    comparison.cpp run.cpp
    jobs/prepare.cpp jobs/process.cpp jobs/program.cpp jobs/query.cpp
    broker/broker.cpp broker/check.cpp broker/choice.cpp broker/command.cpp broker/job_folder.cpp
    broker/placeholder.cpp broker/record.cpp broker/request.cpp broker/settings.cpp broker/slurm.cpp
    broker/steps.cpp broker/submission.cpp
    policy/cluster.cpp policy/policy.cpp policy/reservation.cpp policy/timetable.cpp
    server/gpu_service.cpp server/lender.cpp server/loans.cpp server/log_queue.cpp
    server/server.cpp server/worker.cpp server/worker_process.cpp
    simulator/assessment.cpp simulator/event_loop.cpp simulator/outcomes.cpp simulator/pool.cpp
    simulator/queue.cpp simulator/report.cpp
    simulator/repeated_jobs.cpp simulator/sacct.cpp simulator/sacct_columns.cpp
    simulator/sacct_values.cpp simulator/trace_file.cpp simulator/trace_rows.cpp
    simulator/trace_table.cpp simulator/wording.cpp
  HEADERS
    assessment.hpp
    broker.hpp comparison.hpp costs.hpp jobs.hpp loans.hpp place.hpp run.hpp server.hpp simulate.hpp)
yoke_compile_by_folder(yoke_remote)
target_link_libraries(yoke_remote PUBLIC yoke_remote_base Yoke::core Yoke::io)

if(YOKE_REMOTE)
  # cuDNN is not part of the toolkit. Without it, jobs cannot use cuDNN.
  find_path(YOKE_CUDNN_INCLUDE cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(YOKE_CUDNN_LIBRARY libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
  set(YOKE_HAS_CUDNN OFF CACHE INTERNAL "")
  if(YOKE_CUDNN_INCLUDE AND YOKE_CUDNN_LIBRARY)
    set(YOKE_HAS_CUDNN ON CACHE INTERNAL "")
    include_directories(SYSTEM ${YOKE_CUDNN_INCLUDE})
  endif()
  set(library_headers YOKE_HAS_CUDNN=$<BOOL:${YOKE_HAS_CUDNN}> DISABLE_CUSOLVER_DEPRECATED)
  set_source_files_properties(wire/library_call.cpp PROPERTIES COMPILE_DEFINITIONS "${library_headers}")
  target_sources(yoke_remote_base PRIVATE wire/blas_call.cpp wire/library_call.cpp)
  target_include_directories(yoke_remote_base SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_subdirectory(cuda)
  add_subdirectory(image)
  add_subdirectory(shim)
  target_link_libraries(yoke_remote PRIVATE yoke_remote_cuda)
endif()
