find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
foreach(part graph spgemm geo remote)
  if(NOT part IN_LIST yoke_parts)
    list(FILTER sources EXCLUDE REGEX "^${part}[./]")
  endif()
endforeach()
add_executable(yoke_command ${sources})
target_compile_definitions(yoke_command PRIVATE ${yoke_part_definitions})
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
if(TARGET yoke_cudart)
  add_dependencies(yoke_command yoke_cudart yoke_cublas yoke_driver yoke_nvml)
endif()
