#include "array.hpp"

#include <array>
#include <cstdint>
#include <string>

#include <nanobind/stl/string.h>

namespace yoke::python {
namespace {

using Foreign = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;

Array adopt(ExecutionContext& context, const Foreign& foreign) {
  const int kind = foreign.device_type();
  const bool on_gpu = kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value;
  if (on_gpu ? foreign.device_id() != context.device().cuda_ordinal()
             : kind != nb::device::cpu::value) {
    throw InputError("an array is on another device than " + context.device().name());
  }
  return {std::make_shared<SharedMemory>(context, std::make_shared<Foreign>(foreign)),
          foreign.data(), foreign.size(), foreign.dtype(), on_gpu};
}

Array copy_of(const Array& array, ExecutionContext& context, nb::handle on_progress, bool to_host) {
  const Device target = to_host ? context.device().host() : context.device();
  Array bytes = array;
  bytes.size *= array.dtype.bits / 8;
  bytes.dtype.bits = 8;
  Buffer<std::uint8_t> copied;
  context.run(on_progress, [&](const ProgressCallback&) {
    copied = bytes.borrow<std::uint8_t>(array.device()).copy_to(target);
  });
  Array copy = Array::of(context, std::move(copied));
  copy.size = array.size;
  copy.dtype = array.dtype;
  copy.width = array.width;
  copy.on_gpu = target.is_cuda();
  return copy;
}

/// An object with DLPack's methods and, on the host, the buffer protocol.
nb::object lend(nb::pointer_and_handle<Array> self) {
  const Array& array = *self.p;
  if (array.on_gpu) array.memory_owner->lent = true;
  static std::uint64_t nothing = 0;  // NumPy takes a null address for an order to allocate.
  // NOLINTNEXTLINE(*-const-cast): the package marks what must not be written.
  void* const data = array.size == 0 && !array.on_gpu ? &nothing : const_cast<void*>(array.data);
  const std::array shape{array.width == 0 ? array.size : array.size / array.width, array.width};
  return nb::ndarray<nb::array_api>(data, array.width == 0 ? 1 : 2, shape.data(), self.h, nullptr,
                                    array.dtype,
                                    array.on_gpu ? nb::device::cuda::value : nb::device::cpu::value,
                                    array.on_gpu ? array.device().cuda_ordinal() : 0)
      .cast(nb::rv_policy::reference);
}

std::string dtype_of(const Array& array) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype.code);
  const std::string bits = std::to_string(array.dtype.bits);
  if (code == Int) return "int" + bits;
  if (code == UInt) return "uint" + bits;
  return code == Float ? "float" + bits : "void";
}

}  // namespace

void bind_array(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_static("adopt", adopt, "context"_a, "array"_a.noconvert())
      .def("copy", copy_of, "context"_a, "on_progress"_a, "to_host"_a)
      .def("lend", lend)
      .def_ro("size", &Array::size)
      .def_ro("width", &Array::width)
      .def_prop_ro("dtype", dtype_of)
      .def_prop_ro("gpu", [](const Array& array) { return array.device().cuda_ordinal(); });
}

}  // namespace yoke::python
