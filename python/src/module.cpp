// yoke._core: the library's calls, as they are. The package around it checks and converts
// arguments.

#include <exception>
#include <new>

#include <yoke/core/error.hpp>
#include <yoke/geo/likelihood.hpp>

#include "array.hpp"
#include "bindings.hpp"
#include "context.hpp"

namespace yoke::python {
namespace {

void raise_as(const char* name, const std::exception& error) {
  const nb::object type = nb::module_::import_("yoke._errors").attr(name);
  PyErr_SetObject(type.ptr(), decode(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
#if YOKE_WITH_GEO
  } catch (const geo::NotPositiveDefinite& error) {
    raise_as("NotPositiveDefiniteError", error);
#endif
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const OutputError& error) {
    raise_as("OutputError", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemoryError", error);
  } catch (const std::bad_alloc& error) {
    raise_as("OutOfMemoryError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

void bind_all(nb::module_& module) {
  nb::set_leak_warnings(false);  // Objects that are alive at exit are no fault of the user's.
  nb::register_exception_translator(translate);
  module.attr("version") = YOKE_VERSION;
  bind_context(module);
  bind_array(module);
  bind_adjacency(module);
  bind_algorithms(module);
  bind_arrow(module);
  bind_edges(module);
  bind_graph(module);
  bind_spgemm(module);
  module.attr("has_geo") = YOKE_WITH_GEO != 0;
#if YOKE_WITH_GEO
  bind_geo(module);
#endif
}

}  // namespace
}  // namespace yoke::python

// NOLINTNEXTLINE: the macro's names and casts are nanobind's.
NB_MODULE(_core, module) { yoke::python::bind_all(module); }
