find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# install_test(NAME) runs test_NAME.py on this build, and tells it how the build was configured:
# with the same settings, ccache has all that the wheel needs.
function(install_test name)
  add_test(NAME install.${name} COMMAND Python3::Interpreter -B -m pytest test_${name}.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE ";" "\\;" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set(settings YOKE_BUILD=${PROJECT_BINARY_DIR} YOKE_CUDA=${YOKE_HAS_CUDA}
               CXX=${CMAKE_CXX_COMPILER}
               "CMAKE_ARGS=-DYOKE_WERROR=${YOKE_WERROR} -DYOKE_QUICK_BUILD=${YOKE_QUICK_BUILD}")
  set_tests_properties(install.${name} PROPERTIES TIMEOUT 1800 COST 100
                       ENVIRONMENT "${settings};CUDAARCHS=${architectures}")
  if(YOKE_HAS_CUDA)
    set_property(TEST install.${name} APPEND PROPERTY ENVIRONMENT CUDACXX=${CMAKE_CUDA_COMPILER})
  endif()
endfunction()

install_test(cmake)
if(YOKE_PYTHON)
  install_test(release)
  install_test(wheel)
endif()
