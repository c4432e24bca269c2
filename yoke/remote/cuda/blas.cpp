#include <bit>
#include <string>
#include <vector>

#include <cublas_v2.h>
#include <dlfcn.h>

#include <yoke/remote/cuda/blas.hpp>
#include <yoke/remote/cuda/real_library.hpp>
#include <yoke/remote/wire/blas_call.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

void check_blas(int status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw CallError(blas_errors + status);
}

class BlasLibrary {
  template <class... T>
  using Setter = int (*)(cublasContext*, T...);

  template <class Function>
  Function find(const char* name) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) {
      throw CallError(blas_errors + CUBLAS_STATUS_NOT_SUPPORTED,
                      std::string("the cuBLAS on the GPU's machine has no ") + name);
    }
    return reinterpret_cast<Function>(function);
  }

  void* library_ =
      open_real_library("libcublas.so.13", blas_errors + CUBLAS_STATUS_NOT_INITIALIZED);

 public:
  /// It stays loaded, and a failure is tried again.
  static const BlasLibrary& get() {
    static const BlasLibrary library;
    return library;
  }

  [[nodiscard]] void* routine(const char* name) const { return find<void*>(name); }

  int (*create)(cublasContext**) = find<decltype(create)>("cublasCreate_v2");
  Setter<> destroy = find<Setter<>>("cublasDestroy_v2");
  Setter<CUstream_st*> set_stream = find<decltype(set_stream)>("cublasSetStream_v2");
  Setter<void*, std::size_t> set_workspace = find<decltype(set_workspace)>("cublasSetWorkspace_v2");
  Setter<int> set_pointer_mode = find<Setter<int>>("cublasSetPointerMode_v2");
  Setter<int> set_math_mode = find<Setter<int>>("cublasSetMathMode");
  Setter<int> set_atomics_mode = find<Setter<int>>("cublasSetAtomicsMode");
  Setter<int> set_multiprocessors = find<Setter<int>>("cublasSetSmCountTarget");
};

}  // namespace

class Blas::State {
 public:
  State() { check_blas(library_.create(&handle_)); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { library_.destroy(handle_); }

  /// Setting the stream also brings back the default workspace, so it comes first.
  void apply(CUstream_st* stream, const BlasSettings& settings) {
    check_blas(library_.set_stream(handle_, stream));
    if (settings.has_workspace != 0) {
      check_blas(library_.set_workspace(handle_, std::bit_cast<void*>(settings.workspace),
                                        settings.workspace_bytes));
    }
    update(library_.set_pointer_mode, applied_.pointer_mode, settings.pointer_mode);
    update(library_.set_math_mode, applied_.math_mode, settings.math_mode);
    update(library_.set_atomics_mode, applied_.atomics_mode, settings.atomics_mode);
    update(library_.set_multiprocessors, applied_.multiprocessors, settings.multiprocessors);
  }

  void run(const BlasCall& call) {
    const BlasRoutine& routine = blas_routines()[call.routine];
    void*& function = functions_[call.routine];
    if (function == nullptr) function = library_.routine(routine.name);
    check_blas(routine.invoke(function, handle_, call.arguments));
  }

 private:
  void update(int (*set)(cublasContext*, int), int& applied, int wanted) {
    if (applied == wanted) return;
    check_blas(set(handle_, wanted));
    applied = wanted;
  }

  const BlasLibrary& library_ = BlasLibrary::get();
  std::vector<void*> functions_ = std::vector<void*>(blas_routines().size());
  cublasContext* handle_ = nullptr;
  BlasSettings applied_;
};

Blas::Blas() : state_(std::make_unique<State>()) {}

Blas::~Blas() = default;

Bytes Blas::call(CUstream_st* stream, ByteView request) {
  BlasCall call = decode_blas_call(request);
  alignas(sizeof(BlasCall::Scalar)) BlasCall::Scalar result{};
  const std::size_t result_bytes = bind_host_arguments(call, result);
  state_->apply(stream, call.settings);
  if (call.routine != BlasCall::no_routine) state_->run(call);
  return {result.begin(), result.begin() + result_bytes};
}

}  // namespace yoke::remote::detail
