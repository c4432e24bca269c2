add_executable(echo_worker echo_worker.cpp)
target_link_libraries(echo_worker PRIVATE Yoke::remote)

yoke_test(remote_server SOURCES server_test.cpp wire_test.cpp LIBRARIES Yoke::remote)
target_compile_definitions(remote_server_test PRIVATE ECHO_WORKER="$<TARGET_FILE:echo_worker>")
add_dependencies(remote_server_test echo_worker)
