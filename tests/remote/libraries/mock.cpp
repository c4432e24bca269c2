// One library that stands in for cuBLASLt, cuDNN, cuSOLVER, cuFFT and NVML. Each function of the
// table gives a hash of all its arguments, so a result shows whether they all arrived.
//
//   FAKE_LIBRARY_MINOR   its minor version (5)
//   FAKE_WORKSPACE       the bytes that a plan needs (64)
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <cufftXt.h>
#include <dlfcn.h>

#include <yoke/remote/wire/library_call.hpp>
#include <yoke/remote/wire/library_table.hpp>

#include "../driver/basics.hpp"
#include "../job/kernels.hpp"

namespace {

using namespace yoke::remote::detail;  // NOLINT(google-build-using-namespace)
using Word = std::uint64_t;
/// The hash of each call that has created or set it.
using MockDescriptor = std::map<std::string, Word>;

/// As in cuBLASLt, it is looked up when the library is loaded, which a job may do by itself.
void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
void* const launch_on_host = driver != nullptr ? dlsym(driver, "cuLaunchHostFunc") : nullptr;

/// In the stream's order if there is a driver, and otherwise at once.
void run_on(void* stream, std::function<void()> work) {
  if (launch_on_host == nullptr) return work();
  const auto run = [](void* kept) { (*static_cast<std::function<void()>*>(kept))(); };
  // It is never freed, since a graph may run it any number of times.
  reinterpret_cast<decltype(&cuLaunchHostFunc)>(launch_on_host)(static_cast<CUstream>(stream), run,
                                                                new std::function(std::move(work)));
}

Word hash_of(const LibraryFunction& function, const LibraryWords& words) {
  Word hash = 0;
  for (std::size_t i = 0; i < function.count; ++i) {
    const LibraryParameter& parameter = function.parameters[i];
    if (parameter.is_in("vfky")) hash = fake::mix(hash + words[i]);
    if (parameter.role == 'D') {
      for (const auto& [name, each] : *reinterpret_cast<MockDescriptor*>(words[i])) {
        hash = fake::mix(hash + each);
      }
    } else if (parameter.is_in("sai")) {
      const std::size_t bytes =
          parameter.role == 's' ? sizeof(float) : host_bytes(parameter, words);
      for (const char byte : std::span(reinterpret_cast<const char*>(words[i]), bytes)) {
        hash = fake::mix(hash + byte);
      }
    }
  }
  return hash;
}

int perform(LibraryId library, std::string_view name, const LibraryWords& words) {
  const LibraryFunction& function =
      *std::ranges::find(functions_of(library), name, &LibraryFunction::name);
  const Word hash = hash_of(function, words);
  const std::string key(name.ends_with("DropoutDescriptor") ? "dropout" : name);
  void* stream = nullptr;
  std::vector<Word*> outputs;
  for (std::size_t i = 0; i < function.count; ++i) {
    const LibraryParameter& parameter = function.parameters[i];
    void* const target = reinterpret_cast<void*>(words[i]);
    if (parameter.role == 'N') *static_cast<void**>(target) = new MockDescriptor{{"", hash}};
    if (parameter.role == 'S') (*static_cast<MockDescriptor*>(target))[key] = hash;
    if (parameter.role == 'X') delete static_cast<MockDescriptor*>(target);
    if (parameter.role == 'H') stream = *static_cast<void**>(target);
    if (parameter.role == 'T') stream = target;
    if (parameter.role == 'd') outputs.push_back(static_cast<Word*>(target));
    if (parameter.is_in("orw")) {
      const std::size_t bytes = parameter.role == 'w' ? words[i + 1] : host_bytes(parameter, words);
      std::memset(target, static_cast<int>(1 + (hash + i) % 255), bytes);
    }
  }
  if (function.has_any("NSXorO")) return 0;
  run_on(stream, [=] {
    for (std::size_t i = 0; i < outputs.size(); ++i) *outputs[i] += hash + i;
  });
  return 0;
}

template <LibraryId library, const char* name, class Prototype>
struct Mock;

template <LibraryId library, const char* name, class Status, class... Arguments>
struct Mock<library, name, Status(Arguments...)> {
  static Status run(Arguments... arguments) {
    LibraryWords words{};
    Word* word = words.data();
    (std::memcpy(word++, &arguments, sizeof(Arguments)), ...);  // NOLINT(bugprone-sizeof-*)
    return static_cast<Status>(perform(library, name, words));
  }
};

/// A handle is its stream.
template <class Status, class Handle>
Status create(Handle* handle) {
  *handle = reinterpret_cast<Handle>(new void*());
  return {};
}

template <class Status>
Status set_stream(void* handle, cudaStream_t stream) {
  *static_cast<void**>(handle) = stream;
  return {};
}

template <class Status>
Status property(libraryPropertyType part, int* value) {
  *value = static_cast<int>(part == MINOR_VERSION ? fake::setting("FAKE_LIBRARY_MINOR", 5) : 1);
  return {};
}

/// A descriptor of the backend. Each has a factor, which the heuristics choose, and which passes to
/// those that are made from it.
struct Backend {
  std::map<int, std::vector<Word>> attributes;
  Word factor = 0;
};

struct Fft {
  Word size = 0;
  cudaStream_t stream = nullptr;
  Word* work = nullptr;
};

std::vector<Fft> ffts;

}  // namespace

// NOLINTBEGIN(readability-*, misc-unused-parameters)
// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration.
#define MOCK(library, name)                                            \
  static constexpr char text_##name[] = #name;                         \
  static decltype(name)* resolve##name() {                             \
    return Mock<LibraryId::library, text_##name, decltype(name)>::run; \
  }                                                                    \
  decltype(name) name __attribute__((ifunc("resolve" #name)));
// NOLINTEND(bugprone-macro-parentheses)
#define MOCK_LT(name, letters) MOCK(cublas_lt, name)
#define MOCK_DNN(name, letters) MOCK(cudnn, name)
#define MOCK_SOLVER(name, letters) MOCK(cusolver, name)

extern "C" {

YOKE_CUBLAS_LT_FUNCTIONS(MOCK_LT, MOCK_LT)
YOKE_CUDNN_FUNCTIONS(MOCK_DNN, MOCK_DNN)
YOKE_CUSOLVER_FUNCTIONS(MOCK_SOLVER, MOCK_SOLVER)

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create<cublasStatus_t>(handle); }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return create<cudnnStatus_t>(handle); }
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create<cusolverStatus_t>(handle);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return set_stream<cudnnStatus_t>(handle, stream);
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return set_stream<cusolverStatus_t>(handle, stream);
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType part, int* value) {
  return property<cudnnStatus_t>(part, value);
}

void cudnnGetLastErrorString(char* message, size_t size) {
  std::snprintf(message, size, "the mock objects");
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t, void** descriptor) {
  *descriptor = new Backend;
  return {};
}

cudnnStatus_t cudnnBackendDestroyDescriptor(void* descriptor) {
  delete static_cast<Backend*>(descriptor);
  return {};
}

cudnnStatus_t cudnnBackendSetAttribute(void* descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* elements) {
  Backend& own = *static_cast<Backend*>(descriptor);
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
    own.factor = (*static_cast<Backend* const*>(elements))->factor;
  const auto* const words = static_cast<const Word*>(elements);
  const bool is_kept = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR;
  own.attributes[name] = {words, words + (is_kept ? count : 0)};
  return {};
}

cudnnStatus_t cudnnBackendFinalize(void* descriptor) {
  const bool is_empty = static_cast<Backend*>(descriptor)->attributes.empty();
  return is_empty ? CUDNN_STATUS_BAD_PARAM : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(void* const, cudnnBackendAttributeName_t,
                                       cudnnBackendAttributeType_t type, int64_t capacity,
                                       int64_t* count, void* elements) {
  *count = type == CUDNN_TYPE_BACKEND_DESCRIPTOR ? 2 : 1;
  for (int64_t i = 0; i < std::min(capacity, *count); ++i) {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) static_cast<Backend**>(elements)[i]->factor = 10 + i;
    if (type == CUDNN_TYPE_INT64)
      static_cast<Word*>(elements)[i] = fake::setting("FAKE_WORKSPACE", 64);
  }
  return {};
}

/// Adds the factor times its first operand, which is on the host, to its second.
cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void* plan, void* pack) {
  const auto& pointers =
      static_cast<Backend*>(pack)->attributes[CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS];
  const Word term = static_cast<Backend*>(plan)->factor * *reinterpret_cast<Word*>(pointers[0]);
  run_on(*reinterpret_cast<void**>(handle),
         [term, sum = reinterpret_cast<Word*>(pointers[1])] { *sum += term; });
  return {};
}

cufftResult cufftCreate(cufftHandle* plan) {
  *plan = static_cast<int>(ffts.size());
  ffts.emplace_back();
  return {};
}

cufftResult cufftDestroy(cufftHandle) { return {}; }
cufftResult cufftSetAutoAllocation(cufftHandle, int) { return {}; }

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  ffts.at(plan).stream = stream;
  return {};
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* work) {
  ffts.at(plan).work = static_cast<Word*>(work);
  return {};
}

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* sizes, long long*, long long,
                                long long, cudaDataType, long long*, long long, long long,
                                cudaDataType, long long batch, size_t* work_bytes, cudaDataType) {
  ffts.at(plan).size = sizes[rank - 1] * batch;
  *work_bytes = fake::setting("FAKE_WORKSPACE", 64);
  return {};
}

/// Adds the plan's size to the output, by way of the work area.
cufftResult cufftXtExec(cufftHandle plan, void*, void* output, int) {
  const Fft fft = ffts.at(plan);
  run_on(fft.stream, [=] { *static_cast<Word*>(output) += *fft.work = fft.size; });
  return {};
}

/// As in NVML, one function refers to another by its public name.
int nvmlInitWithFlags(unsigned) { return 0; }
int nvmlInit_v2() { return nvmlInitWithFlags(0); }
int nvmlDeviceGetHandleByUUID(const char* uuid, void**) { return std::strlen(uuid) == 40 ? 0 : 6; }
int nvmlDeviceGetPowerUsage(void*, unsigned* milliwatts) { return *milliwatts = 300, 0; }
int nvmlDeviceGetTemperature(void*, int, unsigned* degrees) { return *degrees = 40, 0; }
int nvmlDeviceGetClockInfo(void*, int clock, unsigned* rate) { return *rate = 1000 + clock, 0; }
int nvmlDeviceGetMaxClockInfo(void*, int clock, unsigned* rate) { return *rate = 2000 + clock, 0; }
int nvmlDeviceGetUtilizationRates(void*, unsigned* rates) {
  return rates[0] = 70, rates[1] = 20, 0;
}

}  // extern "C"
// NOLINTEND(readability-*, misc-unused-parameters)
