# Only CMake 3.26 and later know the component that the stable ABI needs.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi OPTIONAL_COMPONENTS Development.SABIModule)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${stable_abi})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_ROOT)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()
unset(nanobind_DIR CACHE)  # It may be another interpreter's.
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(yoke_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN yoke
                    src/adjacency.cpp src/algorithms.cpp src/array.cpp src/context.cpp
                    src/arrow.cpp src/edges.cpp src/transform.cpp
                    src/graph.cpp src/module.cpp src/spgemm.cpp)
target_sources(yoke_python PRIVATE src/modularity.cpp)
if(YOKE_WITH_GEO)
  target_sources(yoke_python PRIVATE src/geo.cpp src/geo_data.cpp src/geo_maps.cpp src/geo_model.cpp)
  target_link_libraries(yoke_python PRIVATE Yoke::geo)
endif()
target_sources(yoke_python PRIVATE src/spgemm_jobs.cpp)
yoke_compile_by_folder(yoke_python)
target_link_libraries(yoke_python PRIVATE Yoke::graph Yoke::spgemm Yoke::io)
target_compile_definitions(yoke_python PRIVATE YOKE_VERSION="${PROJECT_VERSION}" ${yoke_part_definitions})
# The libraries' symbols must not meet those of another module in the process.
target_link_options(yoke_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(yoke_python PROPERTIES OUTPUT_NAME _core
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/yoke)
install(TARGETS yoke_python LIBRARY DESTINATION yoke COMPONENT python EXCLUDE_FROM_ALL)

# The stubs of the graph algorithms come from the library's registry.
set(stubs ${CMAKE_CURRENT_BINARY_DIR}/yoke/_algorithms.pyi)
set(stub_writer ${CMAKE_CURRENT_SOURCE_DIR}/yoke/_signatures.py)
set_property(TARGET yoke_python APPEND PROPERTY LINK_DEPENDS ${stub_writer})
add_custom_command(TARGET yoke_python POST_BUILD BYPRODUCTS ${stubs}
                   COMMAND Python::Interpreter -I ${stub_writer} $<TARGET_FILE:yoke_python> ${stubs})
install(FILES ${stubs} DESTINATION yoke COMPONENT python EXCLUDE_FROM_ALL)

# nanobind's own sources are not held to our warnings.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^nanobind")
set_target_properties(${targets} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
target_compile_options(${targets} PRIVATE -w)

# With links to the sources and a record of the entry points, PYTHONPATH can name this folder.
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.py *.pyi py.typed)
foreach(file ${package_files})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()
file(CONFIGURE OUTPUT yoke.dist-info/METADATA CONTENT [[
Metadata-Version: 2.1
Name: yoke
Version: @PROJECT_VERSION@
]])
file(CONFIGURE OUTPUT yoke.dist-info/entry_points.txt CONTENT [[
[networkx.backends]
yoke = yoke.networkx:backend

[networkx.backend_info]
yoke = _yoke_networkx:info
]])
