// cuSPARSE's handles, and none of its routines. MAGMA, which PyTorch uses for some of its dense
// linear algebra, makes a handle that it never computes with.

#include <yoke/remote/shim/libraries.hpp>

namespace yoke::remote::detail {
namespace {

constexpr int sparse_invalid_value = 3;

/// On a local GPU, the real cuSOLVER calls cuSPARSE by the same names.
template <class Function>
Function* real_sparse(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(yoke_real_function("libcusparse.so.12", name));
}

}  // namespace

extern "C" {

int cusparseCreate(LibraryHandle** handle) {
  if (auto* const real = real_sparse(cusparseCreate, "cusparseCreate")) return real(handle);
  if (handle == nullptr) return sparse_invalid_value;
  *handle = new LibraryHandle;
  return 0;
}

int cusparseDestroy(LibraryHandle* handle) {
  if (auto* const real = real_sparse(cusparseDestroy, "cusparseDestroy")) return real(handle);
  delete handle;
  return 0;
}

int cusparseSetStream(LibraryHandle* handle, cudaStream_t stream) {
  if (auto* const real = real_sparse(cusparseSetStream, "cusparseSetStream"))
    return real(handle, stream);
  if (handle == nullptr) return sparse_invalid_value;
  handle->stream = stream;
  return 0;
}

}  // extern "C"
}  // namespace yoke::remote::detail
