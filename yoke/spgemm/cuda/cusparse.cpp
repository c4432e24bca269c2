#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <type_traits>

#include <cusparse.h>
#include <fmt/format.h>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/cuda_library.hpp>
#include <yoke/spgemm/backend/dense.hpp>

namespace yoke::spgemm::detail {
namespace {

struct Cusparse {
  yoke::detail::SharedLibrary library;
  YOKE_IMPORT(create, cusparseCreate);
  YOKE_IMPORT(set_stream, cusparseSetStream);
  YOKE_IMPORT(error_string, cusparseGetErrorString);
  YOKE_IMPORT(create_csr, cusparseCreateConstCsr);
  YOKE_IMPORT(destroy_sparse, cusparseDestroySpMat);
  YOKE_IMPORT(create_matrix, cusparseCreateDnMat);
  YOKE_IMPORT(destroy_matrix, cusparseDestroyDnMat);
  YOKE_IMPORT(create_vector, cusparseCreateDnVec);
  YOKE_IMPORT(destroy_vector, cusparseDestroyDnVec);
  YOKE_IMPORT(spmm_workspace, cusparseSpMM_bufferSize);
  YOKE_IMPORT(spmm, cusparseSpMM);
  YOKE_IMPORT(spmv_workspace, cusparseSpMV_bufferSize);
  YOKE_IMPORT(spmv, cusparseSpMV);
};

const Cusparse& cusparse() {
  static const Cusparse functions{
      yoke::detail::load_cuda_library("cusparse", CUSPARSE_VER_MAJOR, YOKE_CUDA_LIBRARY_FOLDER)};
  return functions;
}

void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("cuSPARSE failed: {}", cusparse().error_string(status)));
}

/// Makes a descriptor with `create(&descriptor, arguments…)`, and owns it.
template <class Descriptor, class... Parameters, class Destroy, class... Arguments>
auto describe(cusparseStatus_t (*create)(Descriptor**, Parameters...), Destroy destroy,
              Arguments... arguments) {
  Descriptor* descriptor = nullptr;
  check(create(&descriptor, arguments...));
  return std::unique_ptr<Descriptor, Destroy>(descriptor, destroy);
}

/// Calls `use(handle)` with a GPU's handle, set to its stream. Making a handle takes longer than
/// most products, so each is kept until the process ends.
template <class Use>
void with_handle(const Device& device, Use use) {
  static std::mutex mutex;
  static std::map<int, cusparseHandle_t> handles;
  const std::scoped_lock lock(mutex);
  cudaStream_t stream = yoke::detail::activate(device).stream;
  cusparseHandle_t& handle = handles[device.cuda_ordinal()];
  if (handle == nullptr) check(cusparse().create(&handle));
  check(cusparse().set_stream(handle, stream));
  use(handle);
}

}  // namespace

template <class Value>
void multiply_dense_on_cuda(const Device& device, CsrPattern a, OperandValues<Value> values,
                            Index width, Value* out) {
  if (std::max<Offset>({a.rows, a.cols, a.entries}) > std::numeric_limits<std::int32_t>::max()) {
    throw InputError(
        "on a GPU, a matrix that multiplies a dense one must have fewer than 2^31 rows, columns "
        "and entries; use the CPU");
  }
  constexpr cudaDataType type = std::is_same_v<Value, float> ? CUDA_R_32F : CUDA_R_64F;
  constexpr cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const Value one = 1;
  const Value zero = 0;
  const Cusparse& call = cusparse();
  Buffer<std::int32_t> offsets(device, std::size_t{a.rows} + 1);
  for_each_row(device, static_cast<Index>(a.rows / NarrowOffsets::run + 1),
               NarrowOffsets{a.offsets, offsets.data(), offsets.size()});
  const auto left = describe(call.create_csr, call.destroy_sparse, a.rows, a.cols, a.entries,
                             offsets.data(), a.columns, values.a, CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
  auto* const b = const_cast<Value*>(values.b);  // NOLINT(*-const-cast): it is only read.
  const auto run = [&](auto workspace_for, auto multiply, auto... arguments) {
    with_handle(device, [&](cusparseHandle_t handle) {
      std::size_t bytes = 0;
      check(workspace_for(handle, as_is, arguments..., &bytes));
      Buffer<std::byte> workspace(device, bytes);
      check(multiply(handle, as_is, arguments..., workspace.data()));
    });
  };
  if (width == 1) {
    const auto x = describe(call.create_vector, call.destroy_vector, a.cols, b, type);
    const auto y = describe(call.create_vector, call.destroy_vector, a.rows, out, type);
    return run(call.spmv_workspace, call.spmv, &one, left.get(), x.get(), &zero, y.get(), type,
               CUSPARSE_SPMV_ALG_DEFAULT);
  }
  const auto by_rows = [&](Index rows, Value* data) {
    return describe(call.create_matrix, call.destroy_matrix, rows, width, width, data, type,
                    CUSPARSE_ORDER_ROW);
  };
  const auto right = by_rows(a.cols, b);
  const auto result = by_rows(a.rows, out);
  run(call.spmm_workspace, call.spmm, as_is, &one, left.get(), right.get(), &zero, result.get(),
      type, CUSPARSE_SPMM_CSR_ALG2);
}

template void multiply_dense_on_cuda(const Device&, CsrPattern, OperandValues<double>, Index,
                                     double*);
template void multiply_dense_on_cuda(const Device&, CsrPattern, OperandValues<float>, Index,
                                     float*);

}  // namespace yoke::spgemm::detail
