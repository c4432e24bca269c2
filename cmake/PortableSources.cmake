# yoke_portable_sources(FILES…) has the C++ compiler take these .cu files if Yoke has no GPU code,
# or if the project has not enabled CUDA. They must use CUDA only through Yoke.
function(yoke_portable_sources)
  if(NOT YOKE_HAS_CUDA OR NOT CMAKE_CUDA_COMPILER_LOADED)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
