add_executable(echo_worker echo_worker.cpp)
target_link_libraries(echo_worker PRIVATE Yoke::remote)
yoke_use_precompiled(common_headers echo_worker)

yoke_test(remote
  SOURCES broker_test.cpp jobs_test.cpp log_queue_test.cpp replay_log_test.cpp server_test.cpp
          simulator_test.cpp wire_test.cpp
  LIBRARIES Yoke::remote)
target_compile_definitions(remote_test PRIVATE ECHO_WORKER="$<TARGET_FILE:echo_worker>")
add_dependencies(remote_test echo_worker)

if(YOKE_REMOTE)
  include(blas.cmake)
  include(client.cmake)
  include(jobs.cmake)
  include(programs.cmake)
  if(YOKE_HAS_CUDNN)
    include(libraries.cmake)
  endif()
endif()
