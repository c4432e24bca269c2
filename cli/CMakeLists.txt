find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

add_executable(yoke_command
  completion.cpp generate.cpp geo.cpp graph.cpp main.cpp remote.cpp spgemm.cpp
  common/command.cpp common/devices.cpp common/ending.cpp common/flags.cpp common/job.cpp
  common/ranks.cpp common/report.cpp common/terminal.cpp common/values.cpp
  completion/bash.cpp completion/fish.cpp completion/zsh.cpp
  geo/checkpoint.cpp geo/columns.cpp geo/fit.cpp geo/flags.cpp geo/geo_job.cpp geo/grid.cpp
  geo/input.cpp geo/plan.cpp geo/predict.cpp geo/probe.cpp geo/simulate.cpp geo/summary.cpp
  geo/targets.cpp
  graph/algorithms.cpp graph/flags.cpp graph/load.cpp graph/task.cpp
  remote/broker.cpp remote/costs.cpp remote/jobs.cpp remote/run.cpp remote/serve.cpp
  remote/shared.cpp remote/show.cpp remote/simulate.cpp
  spgemm/flags.cpp spgemm/operands.cpp spgemm/product.cpp spgemm/shared_task.cpp spgemm/task.cpp)
target_link_libraries(yoke_command PRIVATE
                      Yoke::yoke CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# The command only parses and prints.
target_compile_options(yoke_command PRIVATE $<$<CONFIG:Release>:-O1>)
yoke_use_precompiled(common_headers yoke_command)
yoke_compile_by_folder(yoke_command)
set_source_files_properties(common/command.cpp PROPERTIES
                            COMPILE_DEFINITIONS YOKE_VERSION="${PROJECT_VERSION}")
set_target_properties(yoke_command PROPERTIES
                      OUTPUT_NAME yoke RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(YOKE_REMOTE)
  add_dependencies(yoke_command yoke_cudart yoke_cublas)
endif()
