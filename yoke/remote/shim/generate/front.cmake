# Writes to `source` the whole of a library that stands in for `soname`, which is the driver or NVML.
# Its functions are those that `nm` finds in `library`, or else the list `functions`. The dynamic
# linker resolves each function NAME to the first of these that there is:
#   the real one, for NVIDIA's libraries when Yoke itself runs them on a local GPU
#   yoke_NAME in the runtime's shim
#   a call of `refusal`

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
using Function = int();
Function* yoke_real_function(const char* soname, const char* name);
int @refusal@(const char* call, const void* caller);
static Function* choose(const char* name, Function* ours, Function* refusal) {
  Function* const real = yoke_real_function("@soname@", name);
  return real ? real : ours ? ours : refusal;
}
#define FUNCTION(name)                                                                    \
  __attribute__((weak)) int yoke_##name();                                                \
  static int refuse_##name() { return @refusal@(#name, __builtin_return_address(0)); }    \
  static Function* resolve_##name() { return choose(#name, yoke_##name, refuse_##name); } \
  int name() __attribute__((ifunc("resolve_" #name)));
@functions@}
]])
file(TOUCH ${source})
