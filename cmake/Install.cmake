# What `cmake --install` puts in place: the command, one shared library with its headers, and the
# package for find_package(Yoke). The whole can be moved afterwards.

include(CMakePackageConfigHelpers)

set(layers core io ${yoke_parts})
list(TRANSFORM layers PREPEND yoke_)

# Being shared, it keeps the libraries that Yoke needs out of its users' builds.
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(yoke_shared SHARED ${objects})
target_link_libraries(yoke_shared PRIVATE Yoke::yoke PUBLIC OpenMP::OpenMP_CXX Threads::Threads)
target_link_options(yoke_shared PRIVATE LINKER:-Bsymbolic-functions LINKER:--as-needed)
target_include_directories(yoke_shared INTERFACE $<INSTALL_INTERFACE:include>)
foreach(property INTERFACE_COMPILE_DEFINITIONS INTERFACE_COMPILE_OPTIONS)
  get_property(value TARGET yoke_core PROPERTY ${property})
  set_property(TARGET yoke_shared PROPERTY ${property} ${value})
endforeach()
target_compile_features(yoke_shared INTERFACE cxx_std_20)
set_target_properties(yoke_shared PROPERTIES
                      OUTPUT_NAME yoke EXPORT_NAME yoke LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION}
                      INSTALL_RPATH "$ORIGIN/yoke"
                      INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(yoke_command PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../lib/yoke" INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS yoke_command DESTINATION bin)
install(TARGETS yoke_shared EXPORT Yoke DESTINATION lib)
if(TARGET yoke_cudart)
  install(TARGETS yoke_cudart yoke_cublas DESTINATION lib/yoke/remote)
  install(TARGETS yoke_driver yoke_nvml DESTINATION lib/yoke/remote/driver)
endif()

# A StarPU that was built for Yoke is in a cache, which its owner may clear.
if(YOKE_WITH_GEO)
  get_target_property(starpu Yoke::starpu IMPORTED_LOCATION)
  cmake_path(GET starpu PARENT_PATH starpu_folder)
  if(NOT starpu_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    file(GLOB starpu_files ${starpu_folder}/libstarpu-1.4.so.* ${starpu_folder}/libstarpumpi-1.4.so.*)
    install(FILES ${starpu_files} DESTINATION lib/yoke)
  endif()
endif()

foreach(layer ${layers})
  get_target_property(folder ${layer} SOURCE_DIR)
  get_target_property(headers ${layer} YOKE_HEADERS)
  foreach(header ${headers})
    cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY ${folder})
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    cmake_path(GET name PARENT_PATH place)
    install(FILES ${header} DESTINATION include/${place})
  endforeach()
endforeach()

configure_file(cmake/YokeConfig.cmake.in package/YokeConfig.cmake @ONLY)
write_basic_package_version_file(package/YokeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/Yoke)
install(FILES cmake/PortableSources.cmake DESTINATION lib/cmake/Yoke)
install(EXPORT Yoke NAMESPACE Yoke:: FILE YokeTargets.cmake DESTINATION lib/cmake/Yoke)

add_custom_command(OUTPUT completion/yoke DEPENDS yoke_command
                   COMMAND ${CMAKE_COMMAND} -E make_directory completion
                   COMMAND yoke_command completion bash > completion/yoke)
add_custom_target(yoke_completion ALL DEPENDS completion/yoke)
install(FILES ${PROJECT_BINARY_DIR}/completion/yoke DESTINATION share/bash-completion/completions)
install(DIRECTORY docs/ DESTINATION share/doc/yoke FILES_MATCHING PATTERN *.md PATTERN *.svg)
install(FILES LICENSE DESTINATION share/doc/yoke)
if(YOKE_REMOTE)
  install(FILES cli/remote/yoke-broker.service DESTINATION lib/systemd/system)
endif()
