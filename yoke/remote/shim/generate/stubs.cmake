# Reads the functions of `library` with `nm`, and writes two files for those that match `pattern`
# and not `except`:
#   stubs    C++ with a weak definition of each, which calls `refusal` and returns `status`
#   exports  a version script that exports these, under the library's own version. With `is_own`,
#            it also exports yoke_* and hides all else.
#
# If `soname` is set, a stub passes the calls that NVIDIA's libraries make on Yoke's behalf to the
# real library of that name. Its functions must take at most 24 integers and pointers.

execute_process(COMMAND ${nm} --dynamic --defined-only ${library}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES " A ([^\n@]+)")
  message(FATAL_ERROR "${library} has no symbol version")
endif()
set(version ${CMAKE_MATCH_1})
string(REGEX MATCHALL " [TWi] [A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE "^ . " "")
list(FILTER functions INCLUDE REGEX "${pattern}")
list(FILTER functions EXCLUDE REGEX "${except}")

set(definitions "")
set(parameters "")
set(arguments "")
if(soname)
  foreach(index RANGE 23)
    list(APPEND arguments a${index})
  endforeach()
  list(TRANSFORM arguments PREPEND "long " OUTPUT_VARIABLE parameters)
  list(JOIN parameters "," parameters)
  list(JOIN arguments "," arguments)
  set(definitions "using Real = int(${parameters});\nReal* yoke_real_function(const char*, const char*);\n")
endif()
set(names "")
foreach(name IN LISTS functions)
  string(APPEND definitions "[[gnu::weak]] int ${name}(${parameters}) {\n")
  if(soname)
    string(APPEND definitions "  if (Real* real = yoke_real_function(\"${soname}\", \"${name}\")) return real(${arguments});\n")
  endif()
  string(APPEND definitions "  ${refusal}(\"${name}\");\n  return ${status};\n}\n")
  string(APPEND names "  ${name};\n")
endforeach()

file(WRITE ${stubs} "extern \"C\" {\nint ${refusal}(const char* call);\n${definitions}}\n")
if(is_own)
  string(APPEND names "  yoke_*;\nlocal:\n  *;\n")
endif()
file(WRITE ${exports} "${version} {\nglobal:\n${names}};\n")
