// A job for the fake driver and the mock of NVIDIA's libraries: library_job MODE. It checks its own
// results, except in the mode `functions`, whose output is compared with that of a run without
// Yoke.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include <cublasLt.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <yoke/remote/wire/library_call.hpp>

namespace {

using namespace yoke::remote::detail;  // NOLINT(google-build-using-namespace)
using Word = std::uint64_t;

void expect(bool condition, int line) {
  if (condition) return;
  std::fprintf(stderr, "line %d failed\n", line);
  std::exit(3);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == 0)
#define TEXT(name) #name
/// The program is not linked with the libraries, so their functions are looked up.
#define CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, TEXT(name)))

template <class... Arguments>
int call(const std::string& name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name.c_str()))(arguments...);
}

Word word_of(const void* pointer) { return reinterpret_cast<Word>(pointer); }

Word* device_words(std::size_t count) {
  void* words = nullptr;
  OK(cudaMalloc(&words, count * sizeof(Word)));
  OK(cudaMemset(words, 0, count * sizeof(Word)));
  OK(cudaDeviceSynchronize());
  return static_cast<Word*>(words);
}

Word fetch(const Word* word) {
  Word value = 0;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// Says "ready", and waits for a line. False once the input has closed.
bool is_asked_again() {
  std::puts("ready");
  std::fflush(stdout);
  return std::getchar() != EOF;
}

/// Calls functions of the table with arguments that fit their letters.
class Caller {
 public:
  Caller(LibraryId library, Word* device, cudaStream_t stream)
      : library_(library), device_(device), stream_(stream) {
    const std::string prefix = facts_about(library).prefix;
    OK(call(prefix + "Create", &handle_));
    if (library != LibraryId::cublas_lt) OK(call(prefix + "SetStream", handle_, stream));
  }

  /// Returns a sum of the results on the host.
  Word invoke(const LibraryFunction& function, Word own = 0) {
    std::vector<std::vector<unsigned char>> host(function.count);
    LibraryWords words{};
    for (std::size_t i = 0; i < function.count; ++i) {
      const LibraryParameter& parameter = function.parameters[i];
      host[i].assign(1024, static_cast<unsigned char>(i));
      if (parameter.is_in("vk")) words[i] = 3 + i;
      if (parameter.role == 'f') words[i] = 0x40000000 + i;
      if (parameter.is_in("saiorw")) words[i] = word_of(host[i].data());
      if (parameter.is_in("NSX")) words[i] = own;
      if (parameter.is_in("DO")) words[i] = build(parameter.type);
      if (parameter.role == 'd') words[i] = word_of(device_ + i);
      if (parameter.is_in("HT")) words[i] = word_of(parameter.role == 'H' ? handle_ : stream_);
    }
    OK(function.invoke(dlsym(RTLD_DEFAULT, function.name), words));
    Word sum = 0;
    for (std::size_t i = 0; i < function.count; ++i) {
      const LibraryParameter& parameter = function.parameters[i];
      if (parameter.is_in("DO")) invoke_all('X', parameter.type, words[i]);
      if (!parameter.is_in("or")) continue;
      for (const unsigned char byte : host[i]) sum = 31 * sum + byte;
    }
    return sum;
  }

 private:
  void invoke_all(char role, const void* type, Word own) {
    for (const LibraryFunction& each : functions_of(library_)) {
      if (each.parameters[0].role == role && each.parameters[0].type == type) invoke(each, own);
    }
  }

  Word build(const void* type) {
    Word descriptor = 0;
    invoke_all('N', type, word_of(&descriptor));
    invoke_all('S', type, descriptor);
    return descriptor;
  }

  LibraryId library_;
  Word* device_;
  cudaStream_t stream_;
  void* handle_ = nullptr;
};

/// Each function is called twice, since only the first call waits for the server.
void functions() {
  const bool is_job = std::getenv("YOKE_REMOTE_JOB") != nullptr;
  LibraryWords memory{};
  Word* const device = is_job ? device_words(memory.size()) : memory.data();
  for (const LibraryId library : {LibraryId::cublas_lt, LibraryId::cudnn, LibraryId::cusolver}) {
    Caller caller(library, device, is_job ? new_stream() : nullptr);
    for (const LibraryFunction& function : functions_of(library)) {
      if (function.has_any("NSX")) continue;
      Word sum = caller.invoke(function) + caller.invoke(function);
      for (std::size_t i = 0; i < function.count; ++i) {
        if (function.parameters[i].role == 'd')
          sum = 31 * sum + (is_job ? fetch(device + i) : device[i]);
      }
      std::printf("%s %lx\n", function.name, sum);
    }
  }
}

struct BackendAttribute {
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  const void* elements;
  int count = 1;
};

void* finalized(cudnnBackendDescriptorType_t kind,
                const std::vector<BackendAttribute>& attributes) {
  void* descriptor = nullptr;
  OK(CALL(cudnnBackendCreateDescriptor)(kind, &descriptor));
  for (const auto& [name, type, elements, count] : attributes) {
    OK(CALL(cudnnBackendSetAttribute)(descriptor, name, type, count, elements));
  }
  if (!attributes.empty()) OK(CALL(cudnnBackendFinalize)(descriptor));
  return descriptor;
}

/// A plan with the second engine that the heuristics suggest. All else is destroyed.
void* make_dnn_plan(cudnnHandle_t handle) {
  const Word id = 1;
  const bool yes = true;
  const cudnnDataType_t type = CUDNN_DATA_INT64;
  void* const scalar = finalized(CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                                 {{CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, &id},
                                  {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &type},
                                  {CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, &yes}});
  void* const heuristics =
      finalized(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, &scalar}});
  std::array<void*, 3> engines{};
  for (void*& engine : engines) engine = finalized(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, {});
  std::int64_t count = 0;
  OK(CALL(cudnnBackendGetAttribute)(heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                    CUDNN_TYPE_BACKEND_DESCRIPTOR, 3, &count, engines.data()));
  EXPECT(count == 2 && CALL(cudnnBackendFinalize)(engines[2]) == CUDNN_STATUS_BAD_PARAM);
  std::array<char, 64> cause{};
  CALL(cudnnGetLastErrorString)(cause.data(), cause.size());
  EXPECT(std::strcmp(cause.data(), "the mock objects") == 0);
  void* const plan = finalized(
      CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
      {{CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &handle},
       {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, &engines[1]}});
  Word bytes = 0;
  OK(CALL(cudnnBackendGetAttribute)(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                    CUDNN_TYPE_INT64, 1, nullptr, &bytes));
  EXPECT(bytes == 64);
  for (void* each : {scalar, heuristics, engines[0], engines[1], engines[2]}) {
    OK(CALL(cudnnBackendDestroyDescriptor)(each));
  }
  return plan;
}

/// Adds 11 times the term to the sum.
int run_dnn_plan(cudnnHandle_t handle, void* plan, Word term, Word* sum) {
  const std::array<Word, 2> ids{1, 2};
  const std::array<void*, 2> pointers{&term, sum};
  void* const pack =
      finalized(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids.data(), 2},
                 {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers.data(), 2}});
  const int status = CALL(cudnnBackendExecute)(handle, plan, pack);
  OK(CALL(cudnnBackendDestroyDescriptor)(pack));
  return status;
}

/// It adds 600 to its output.
cufftHandle make_fft_plan(cudaStream_t stream) {
  cufftHandle plan = 0;
  std::array<long long, 2> sizes{7, 200};
  std::size_t bytes = 0;
  OK(CALL(cufftCreate)(&plan));
  OK(CALL(cufftSetAutoAllocation)(plan, 0));
  OK(CALL(cufftXtMakePlanMany)(plan, 2, sizes.data(), nullptr, 1, 1, CUDA_C_32F, nullptr, 1, 1,
                               CUDA_C_32F, 3, &bytes, CUDA_C_32F));
  OK(CALL(cufftSetWorkArea)(plan, device_words(bytes)));
  OK(CALL(cufftSetStream)(plan, stream));
  return plan;
}

/// The fake driver gives every module the kernels of fake_job.
CUfunction load_kernel(const char* name, CUmodule* module) {
  CUfunction kernel = nullptr;
  OK(CALL(cuModuleLoadData)(module, ".version 8.0\n"));
  OK(CALL(cuModuleGetFunction)(&kernel, *module, name));
  return kernel;
}

/// Uses plans, a module and a graph of them all once for each line of its input. The first wait is
/// in the midst of the capture.
void state() {
  Word* sum = device_words(3);
  Word* term = sum + 1;
  cudaStream_t stream = new_stream();
  cudaStream_t side = new_stream();
  cudaEvent_t event = nullptr;
  cudnnHandle_t handle = nullptr;
  CUmodule module = nullptr;
  OK(cudaEventCreate(&event));
  OK(CALL(cudnnCreate)(&handle));
  OK(CALL(cudnnSetStream)(handle, stream));
  cudaStream_t of_handle = nullptr;
  OK(CALL(cudnnGetStream)(handle, &of_handle));
  EXPECT(of_handle == stream);
  void* const plan = make_dnn_plan(handle);
  void* const dropped = make_dnn_plan(handle);
  const cufftHandle fft = make_fft_plan(stream);
  CUfunction add = load_kernel("add", &module);
  std::array<void*, 2> arguments{&sum, &term};
  Word on_host = 0;
  EXPECT(run_dnn_plan(handle, plan, 1, &on_host) == CUDNN_STATUS_BAD_PARAM);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(run_dnn_plan(handle, dropped, 2, sum));
  OK(CALL(cufftXtExec)(fft, sum, sum, CUFFT_FORWARD));
  OK(cudaEventRecord(event, stream));
  is_asked_again();
  OK(cudaStreamWaitEvent(side, event));
  OK(cudaMemsetAsync(sum + 2, 5, 1, side));
  OK(cudaMemcpyAsync(term, sum + 2, sizeof(Word), cudaMemcpyDeviceToDevice, side));
  OK(CALL(cuLaunchKernel)(add, 1, 1, 1, 1, 1, 1, 0, side, arguments.data(), nullptr));
  OK(cudaEventRecord(event, side));
  OK(cudaStreamWaitEvent(stream, event));
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(side, &status));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  std::size_t nodes = 0;
  cudaGraph_t under_way = nullptr;
  OK(cudaStreamGetCaptureInfo(side, &status, nullptr, &under_way));
  EXPECT(cudaGraphInstantiateWithFlags(&executable, under_way, 0) == cudaErrorIllegalState);
  OK(cudaStreamEndCapture(stream, &graph));
  EXPECT(graph == under_way);
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphInstantiate(&executable, graph));
  EXPECT(status == cudaStreamCaptureStatusActive && nodes == 5 && fetch(sum) == 0);
  OK(cudaGraphDestroy(graph));
  OK(cudaStreamDestroy(side));
  OK(CALL(cudnnBackendDestroyDescriptor)(dropped));

  for (Word round = 1; is_asked_again(); ++round) {
    OK(cudaGraphLaunch(executable, stream));
    OK(run_dnn_plan(handle, plan, 1000, sum));
    OK(CALL(cufftXtExec)(fft, sum, sum, CUFFT_FORWARD));
    EXPECT(fetch(sum) == round * (22 + 600 + 5 + 11'000 + 600));
  }
  OK(cudaGraphExecDestroy(executable));
  EXPECT(cudaGraphLaunch(executable, stream) == cudaErrorInvalidValue);
  OK(CALL(cufftDestroy)(fft));
  OK(CALL(cudnnDestroy)(handle));
}

void wrong_captures() {
  Word* const word = device_words(1);
  Word value = 0;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  OK(cudaThreadExchangeStreamCaptureMode(&mode));
  EXPECT(cudaStreamBeginCapture(nullptr, mode) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorIllegalState);
  for (const bool copies : {false, true}) {
    OK(cudaStreamBeginCapture(stream, mode));
    OK(cudaMemsetAsync(word, 1, 1, stream));
    const cudaError_t error = copies ? cudaMemcpyAsync(&value, word, 1, cudaMemcpyDefault, stream)
                                     : cudaStreamSynchronize(stream);
    EXPECT(error == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
  }
  EXPECT(fetch(word) == 0);
}

void use_contexts() {
  CUdevice device = -1;
  CUcontext context = nullptr;
  CUcontext current = nullptr;
  unsigned flags = 0;
  int number = 0;
  OK(CALL(cuInit)(0));
  OK(CALL(cuDeviceGetCount)(&number));
  OK(CALL(cuDeviceGet)(&device, number - 1));
  OK(CALL(cuDevicePrimaryCtxGetState)(device, &flags, &number));
  EXPECT(device == 1 && number == 0);
  OK(CALL(cuDevicePrimaryCtxRetain)(&context, device));
  OK(CALL(cuCtxSetCurrent)(context));
  OK(CALL(cuCtxGetCurrent)(&current));
  OK(CALL(cuCtxGetDevice)(&device));
  OK(CALL(cuDeviceGetAttribute)(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device));
  EXPECT(current == context && device == 1 && number == 32);
  std::size_t bytes = 0;
  OK(CALL(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, 4096));
  OK(CALL(cuCtxGetLimit)(&bytes, CU_LIMIT_STACK_SIZE));
  const char* text = nullptr;
  OK(CALL(cuGetErrorString)(CALL(cuDeviceGet)(&device, 7), &text));
  EXPECT(bytes == 4096 && std::strcmp(text, "invalid device ordinal") == 0);
  OK(CALL(cuGetErrorName)(CUDA_ERROR_INVALID_DEVICE, &text));
  EXPECT(std::strcmp(text, "cudaErrorInvalidDevice") == 0);
  OK(cudaGetLastError());
  OK(CALL(cuDevicePrimaryCtxRelease)(1));
  void* found = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &found, CUDA_VERSION, cudaEnableDefault));
  CUdeviceptr memory = 0;
  OK(reinterpret_cast<decltype(&cuMemAlloc)>(found)(&memory, 8));
  OK(CALL(cuMemFree)(memory));
}

void describe_memory(CUdeviceptr word) {
  const std::array<cuuint64_t, 2> sizes{16, 32};
  const std::array<cuuint32_t, 2> box{16, 1};
  CUtensorMap map{};
  OK(CALL(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2,
                                  reinterpret_cast<void*>(word), sizes.data(), sizes.data(),
                                  box.data(), box.data(), {}, CU_TENSOR_MAP_SWIZZLE_64B, {}, {}));
  EXPECT(map.opaque[0] == word && map.opaque[1] == 32 &&
         map.opaque[2] == CU_TENSOR_MAP_SWIZZLE_64B);
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* value = &type;
  OK(CALL(cuPointerGetAttributes)(1, &which, &value, word));
  void* found = nullptr;
  std::size_t free = 0;
  std::size_t total = 0;
  OK(CALL(cuGetProcAddress)("cuMemGetInfo", &found, CUDA_VERSION, 0, nullptr));
  OK(reinterpret_cast<decltype(&cuMemGetInfo)>(found)(&free, &total));
  OK(CALL(cuCtxSynchronize)());
  EXPECT(type == CU_MEMORYTYPE_DEVICE && 0 < free && free < total);
}

/// Its last call is one that Yoke lacks, and ends the job.
void driver() {
  use_contexts();
  CUdeviceptr word = 0;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  Word value = 4;
  int number = 0;
  OK(CALL(cuMemAlloc)(&word, sizeof value));
  OK(CALL(cuMemcpyHtoD)(word, &value, sizeof value));
  OK(CALL(cuPointerGetAttribute)(&number, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, word));
  EXPECT(number == 1);
  EXPECT(CALL(cuPointerGetAttribute)(&value, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 8) != 0);
  describe_memory(word);
  OK(CALL(cuStreamCreate)(&stream, 0));
  CUfunction add = load_kernel("add", &module);
  const auto shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  OK(CALL(cuFuncGetAttribute)(&number, shared, add));
  OK(CALL(cuFuncSetAttribute)(add, shared, number + 1));
  OK(CALL(cuFuncGetAttribute)(&number, shared, add));
  EXPECT(number == (48 << 10) + 1);
  OK(CALL(cuFuncSetCacheConfig)(add, CU_FUNC_CACHE_PREFER_SHARED));
  OK(CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&number, add, 1024, 0));
  std::array<void*, 2> arguments{&word, &word};
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream};
  EXPECT(CALL(cuOccupancyMaxActiveClusters)(&number, add, &config) == CUDA_ERROR_NOT_SUPPORTED);
  cudaFunction_t same = nullptr;
  OK(cudaGetFuncBySymbol(&same, add));
  EXPECT(same == add && cudaGetFuncBySymbol(&same, &value) == cudaErrorInvalidDeviceFunction);
  OK(CALL(cuLaunchKernelEx)(&config, add, arguments.data(), nullptr));
  OK(CALL(cuLaunchCooperativeKernel)(add, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data()));
  OK(CALL(cuStreamSynchronize)(stream));
  OK(CALL(cuMemcpyDtoH)(&value, word, sizeof value));
  EXPECT(value == 16 && number == 2);
  EXPECT(CALL(cuModuleGetFunction)(&add, module, "absent") == CUDA_ERROR_NOT_FOUND);
  OK(CALL(cuModuleUnload)(module));
  EXPECT(CALL(cuLaunchKernelEx)(&config, add, arguments.data(), nullptr) != 0);
  EXPECT(CALL(cuModuleLoad)(&module, "absent") == CUDA_ERROR_FILE_NOT_FOUND);
  EXPECT(CALL(cuModuleLoadData)(&module, "no code") == CUDA_ERROR_INVALID_IMAGE);
  OK(CALL(cuModuleLoad)(&module, CUBIN));
  OK(CALL(cuStreamDestroy)(stream));
  OK(CALL(cuMemFree)(word));
  std::puts("ok");
  CALL(cuMemAllocManaged)(&word, 8, CU_MEM_ATTACH_GLOBAL);
}

/// Whether a descriptor was set once or several times, and whether the GPU has kept it or dropped
/// it, the same settings must give the same product, and others another.
void descriptors() {
  Word* const word = device_words(1);
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t layout = nullptr;
  OK(CALL(cublasLtCreate)(&handle));
  OK(CALL(cublasLtMatmulDescCreate)(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(CALL(cublasLtMatrixLayoutCreate)(&layout, CUDA_R_32F, 1, 1, 1));
  const auto multiply = [&](int batches) {
    const float one = 1;
    const cublasLtMatmulAlgo_t algorithm{};
    OK(CALL(cublasLtMatrixLayoutSetAttribute)(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches,
                                              sizeof batches));
    OK(cudaMemset(word, 0, sizeof(Word)));
    OK(CALL(cublasLtMatmul)(handle, operation, &one, word, layout, word, layout, &one, word, layout,
                            word, layout, &algorithm, word, 0, nullptr));
  };
  const auto product = [&](int batches) { return multiply(batches), fetch(word); };
  const Word first = product(1);
  EXPECT(product(2) != first && product(1) == first);
  for (int batches = 3; batches < 4200; ++batches) multiply(batches);
  EXPECT(product(1) == first);
  OK(CALL(cublasLtDestroy)(handle));
  cusolverDnHandle_t solver = nullptr;
  OK(CALL(cusolverDnCreate)(&solver));
  OK(CALL(cusolverDnDestroy)(solver));
}

/// It has loaded the libraries, but uses none.
void idle() {
  const Word* const word = device_words(1);
  while (is_asked_again()) EXPECT(fetch(word) == 0);
}

void sparse() {
  void* handle = nullptr;
  OK(call("cusparseCreate", &handle));
  OK(call("cusparseSetStream", handle, new_stream()));
  EXPECT(call("cusparseSpMV", handle) != 0);
  OK(call("cusparseDestroy", handle));
}

void gauges() {
  void* gpu = nullptr;
  std::array<unsigned, 7> values{};
  std::array<Word, 3> memory{};
  std::array<char, 64> name{};
  OK(call("nvmlInit_v2"));
  OK(call("nvmlDeviceGetCount_v2", values.data()));
  OK(call("nvmlDeviceGetHandleByIndex_v2", 1, &gpu));
  OK(call("nvmlDeviceGetName", gpu, name.data(), 64));
  OK(call("nvmlDeviceGetMemoryInfo", gpu, memory.data()));
  OK(call("nvmlDeviceGetUtilizationRates", gpu, &values[1]));
  OK(call("nvmlDeviceGetTemperature", gpu, 0, &values[3]));
  OK(call("nvmlDeviceGetPowerUsage", gpu, &values[4]));
  OK(call("nvmlDeviceGetClockInfo", gpu, 1, &values[5]));
  OK(call("nvmlDeviceGetMaxClockInfo", gpu, 2, &values[6]));
  EXPECT((values == std::array{2U, 70U, 20U, 40U, 300U, 1001U, 2002U}));
  std::array<char, 64> text{};
  void* found = nullptr;
  OK(call("nvmlInitWithFlags", 0));
  OK(call("nvmlDeviceGetUUID", gpu, text.data(), 64));
  EXPECT(std::strlen(text.data()) == 40 && call("nvmlDeviceGetUUID", gpu, text.data(), 40) != 0);
  OK(cudaDeviceGetPCIBusId(text.data(), text.size(), 0));
  OK(call("nvmlDeviceGetHandleByPciBusId_v2", text.data(), &found));
  OK(call("nvmlDeviceGetHandleByIndex_v2", 0, &gpu));
  OK(call("nvmlDeviceGetComputeRunningProcesses", gpu, values.data(), nullptr));
  EXPECT(found == gpu && values[0] == 0);
  OK(call("nvmlInit"));
  OK(call("nvmlShutdown"));
  std::printf("%s with %lu MiB\n", name.data(), memory[0] >> 20);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "";
  // As the program's own copy of the libraries.
  EXPECT(mode == "gauges" || dlopen("libcudnn.so.9", RTLD_LAZY | RTLD_GLOBAL) != nullptr);
  if (mode == "functions") functions();
  if (mode == "state") state();
  if (mode == "wrong-captures") wrong_captures();
  if (mode == "driver") driver();
  if (mode == "descriptors") descriptors();
  if (mode == "idle") idle();
  if (mode == "sparse") sparse();
  if (mode == "gauges") gauges();
}
