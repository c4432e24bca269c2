# What a wheel has beside the module: the command, and what leads auditwheel to the libraries that
# Yoke loads only when a job needs them.

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)

# An empty library that needs the real one, whose functions dlsym then finds through it.
function(add_proxy name library)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(${name} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(yoke_python ${name})
  install(TARGETS ${name} DESTINATION yoke/lib/yoke ${in_wheel})
endfunction()

if(YOKE_WITH_GEO)
  add_proxy(yoke_openblas ${YOKE_OPENBLAS_LIBRARY})
  add_proxy(yoke_clp ${YOKE_CLP_LIBRARY})
endif()

# NVIDIA's packages for CUDA 13 share a folder; those for CUDA 12 have one each.
set(nvidia cu13 cuda_runtime cublas cusolver cusparse)
list(TRANSFORM nvidia REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
set_target_properties(yoke_python PROPERTIES
                      INSTALL_RPATH "$ORIGIN/lib/yoke;${nvidia}" INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS yoke_command DESTINATION yoke/bin ${in_wheel})
if(TARGET yoke_cudart)
  install(TARGETS yoke_cudart yoke_cublas DESTINATION yoke/lib/yoke/remote ${in_wheel})
  install(TARGETS yoke_driver yoke_nvml DESTINATION yoke/lib/yoke/remote/driver ${in_wheel})
endif()
