#pragma once

#include <string_view>

#include <nanobind/nanobind.h>

namespace yoke::python {

namespace nb = nanobind;

/// Text from a file, which need not be UTF-8. `errors` is as for `bytes.decode`.
inline nb::str decode(std::string_view text, const char* errors = "backslashreplace") {
  PyObject* const decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors);
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void bind_adjacency(nb::module_& module);
void bind_algorithms(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_edges(nb::module_& module);
void bind_graph(nb::module_& module);
void bind_spgemm(nb::module_& module);
void bind_geo(nb::module_& module);

}  // namespace yoke::python
