# Writes to `source` the whole of a library that stands in for `soname`, which is the driver or NVML.
# Its functions are those that `nm` finds in `library`, or else the list `functions`. A call of NAME
# goes to the first of these that there is:
#   the real function, for NVIDIA's libraries when Yoke itself runs them on a local GPU
#   yoke_NAME in the runtime's shim
#   `refusal`
#
# A library that looks a function up on Yoke's behalf gets the real one for good, for all its threads.
# But the program may have loaded the library earlier, so each call is examined too. It passes on 16
# integers or pointers, which is as many as any of these functions takes.

if(library)
  execute_process(COMMAND ${nm} --dynamic --defined-only ${library}
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TW] cu[A-Za-z0-9_]+" functions "${symbols}")
  list(TRANSFORM functions REPLACE "^ . " "")
else()
  string(REPLACE "," ";" functions ${functions})
endif()
list(TRANSFORM functions REPLACE ".+" "FUNCTION(\\0)\n")
list(JOIN functions "" functions)

file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
extern "C" {
#define ARGUMENTS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n, T o, T p
using Function = int(ARGUMENTS(long));
Function* yoke_real_function(const char* soname, const char* name);
int @refusal@(const char* call, const void* caller);
static Function* real_or(const char* name, Function* otherwise) {
  Function* const real = yoke_real_function("@soname@", name);
  return real ? real : otherwise;
}
#define FUNCTION(name)                                                                  \
  __attribute__((weak)) Function yoke_##name;                                           \
  static int call_##name(ARGUMENTS(long)) {                                             \
    Function* const found = real_or(#name, yoke_##name);                                \
    return found ? found(ARGUMENTS()) : @refusal@(#name, __builtin_return_address(0));  \
  }                                                                                     \
  static Function* resolve_##name() { return real_or(#name, call_##name); }             \
  Function name __attribute__((ifunc("resolve_" #name)));
@functions@}
]])
file(TOUCH ${source})
