find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# command_test(NAME ARGUMENTS…): one run of pytest, on the command that this build made.
function(command_test name)
  add_test(NAME command.${name} COMMAND Python3::Interpreter -B -m pytest ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(command.${name} PROPERTIES
                       ENVIRONMENT YOKE_COMMAND=$<TARGET_FILE:yoke_command> TIMEOUT 600)
endfunction()

file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
list(REMOVE_ITEM topics remote_gpu remote_slurm remote_torch)
foreach(topic ${topics})
  command_test(${topic} test_${topic}.py -m "not cuda")
endforeach()
command_test(remote_slurm test_remote_slurm.py)
command_test(cuda . -m cuda)

set_tests_properties(command.reference command.geo_reference command.geo_survey_reference
                     command.spgemm_reference PROPERTIES SKIP_REGULAR_EXPRESSION "no reference data at")
set_tests_properties(command.remote_slurm PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED.*tests cannot run")
set_tests_properties(command.examples PROPERTIES FAIL_REGULAR_EXPRESSION "examples are not built")
set_tests_properties(command.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU, and there is none")
