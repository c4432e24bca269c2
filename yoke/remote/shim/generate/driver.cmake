# Reads the functions of `library`, the toolkit's stub of the driver, with `nm`, and writes the whole
# source of the driver's shim to `source`. The dynamic linker resolves each function NAME to the
# first of these that there is:
#   the real driver's, for NVIDIA's libraries when Yoke itself runs them on a local GPU
#   yoke_NAME in the runtime's shim
#   a refusal

execute_process(COMMAND ${nm} --dynamic --defined-only ${library}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] cu[A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE "^ . (.+)" "FUNCTION(\\1)\n")
list(JOIN functions "" functions)

file(WRITE ${source} [[
extern "C" {
using Function = int();
Function* yoke_real_driver_function(const char* name);
int yoke_refuse_driver(const char* call, const void* caller);
static Function* choose(const char* name, Function* ours, Function* refusal) {
  Function* const real = yoke_real_driver_function(name);
  return real ? real : ours ? ours : refusal;
}
#define FUNCTION(name)                                                                         \
  __attribute__((weak)) int yoke_##name();                                                     \
  static int refuse_##name() { return yoke_refuse_driver(#name, __builtin_return_address(0)); } \
  static Function* resolve_##name() { return choose(#name, yoke_##name, refuse_##name); }      \
  int name() __attribute__((ifunc("resolve_" #name)));
]] "${functions}}\n")
