find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

# python_test(NAME ARGUMENTS…): one run of pytest, on the package and command that this build made.
function(python_test name)
  add_test(NAME python.${name} COMMAND Python::Interpreter -B -m pytest ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${name} PROPERTIES TIMEOUT 600 COST 90 ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;YOKE_COMMAND=$<TARGET_FILE:yoke_command>")
endfunction()

# ./dev puts the oldest NetworkX that pyproject.toml allows there.
set(oldest_networkx ${PROJECT_BINARY_DIR}/networkx-oldest)
if(EXISTS ${oldest_networkx})
  python_test(oldest_networkx test_networkx.py test_networkx_suite.py -m "not cuda"
              -o "pythonpath=${oldest_networkx}")
endif()

python_test(cpu . -m "not cuda")
python_test(cuda . -m cuda)
set_tests_properties(python.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
