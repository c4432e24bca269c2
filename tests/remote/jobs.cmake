# The programs that tests/cli/test_remote_command.py runs as jobs.
add_executable(pretend_job pretend_job.cpp)
target_link_libraries(pretend_job PRIVATE Yoke::remote)
yoke_use_precompiled(common_headers pretend_job)

# One program, linked in the two ways that would get it the real runtime.
find_package(CUDAToolkit 13 REQUIRED)
add_executable(with_static_runtime runtime_user.cpp)
target_link_libraries(with_static_runtime PRIVATE CUDA::cudart_static)
target_link_options(with_static_runtime PRIVATE LINKER:--strip-all,--gc-sections)
add_executable(with_rpath runtime_user.cpp)
target_link_libraries(with_rpath PRIVATE CUDA::cudart)
target_link_options(with_rpath PRIVATE LINKER:--disable-new-dtags)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME remote.calls_page
         COMMAND Python3::Interpreter docs/remote_calls.py --check $<TARGET_FILE_DIR:yoke_cudart>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
