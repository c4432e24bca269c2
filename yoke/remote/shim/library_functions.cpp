// Defines each function of wire/library_table.hpp, and keeps the descriptors that they make.

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include <yoke/remote/shim/libraries.hpp>
#include <yoke/remote/wire/library_table.hpp>

namespace yoke::remote::detail {
namespace {

#define YOKE_NAME(name, letters) name,
enum class LtNumber : std::uint32_t { YOKE_CUBLAS_LT_FUNCTIONS(YOKE_NAME, YOKE_NAME) };
enum class DnnNumber : std::uint32_t { YOKE_CUDNN_FUNCTIONS(YOKE_NAME, YOKE_NAME) };
enum class SolverNumber : std::uint32_t { YOKE_CUSOLVER_FUNCTIONS(YOKE_NAME, YOKE_NAME) };

constexpr LibraryId library_of(LtNumber /*number*/) { return LibraryId::cublas_lt; }
[[maybe_unused]] constexpr LibraryId library_of(DnnNumber /*number*/) { return LibraryId::cudnn; }
constexpr LibraryId library_of(SolverNumber /*number*/) { return LibraryId::cusolver; }

/// A call as it is sent, and its *shape*: the same without what cannot change its status or its
/// answer, which are scalars and all of an address but its alignment.
struct EncodedCall {
  Bytes exact;
  Bytes shape;
};

/// A recipe of wire/library_call.hpp. Frameworks make their descriptors anew for each operation, so
/// each step is encoded once, in its place.
class Recipe {
 public:
  Recipe() {
    constexpr std::size_t usual_bytes = 256;
    bytes_.reserve(usual_bytes);
    bytes_.resize(sizeof(Count));
  }

  [[nodiscard]] ByteView bytes() const { return bytes_; }

  void append(const LibraryCall& step) {
    const std::size_t start = bytes_.size();
    bytes_.resize(start + sizeof(Count));
    encode_library_call(bytes_, step);
    set_count(start, bytes_.size() - start - sizeof(Count));
    set_count(0, count_at(0) + 1);
  }

  void erase(std::size_t index) {
    std::size_t start = sizeof(Count);
    for (; index > 0; --index) start += sizeof(Count) + count_at(start);
    const auto first = bytes_.begin() + static_cast<std::ptrdiff_t>(start);
    bytes_.erase(first, first + std::ptrdiff_t{sizeof(Count)} + count_at(start));
    set_count(0, count_at(0) - 1);
  }

 private:
  using Count = std::uint32_t;  ///< Of the steps, and before each step, of its bytes.

  [[nodiscard]] Count count_at(std::size_t at) const {
    Count count = 0;
    std::memcpy(&count, &bytes_[at], sizeof count);
    return count;
  }

  void set_count(std::size_t at, std::size_t value) {
    const auto count = static_cast<Count>(value);
    std::memcpy(&bytes_[at], &count, sizeof count);
  }

  Bytes bytes_;
};

/// What a descriptor of the program points to.
struct RecordedDescriptor {
  using Key = std::pair<std::uint32_t, std::uint64_t>;  ///< A function, and what it sets.

  const void* type = nullptr;
  std::optional<std::uint64_t> data_type;
  std::vector<Key> settings;  ///< Of the steps after the first, which creates it.
  Recipe exact;
  Recipe shape;

  void erase_setting(std::vector<Key>::iterator setting) {
    exact.erase(1 + (setting - settings.begin()));
    shape.erase(1 + (setting - settings.begin()));
    settings.erase(setting);
  }

  /// Call it after appending the step, which replaces an earlier one with the same key.
  void note_setting(Key key) {
    constexpr std::size_t usual_settings = 8;
    if (const auto earlier = std::ranges::find(settings, key); earlier != settings.end()) {
      erase_setting(earlier);
    }
    settings.reserve(usual_settings);
    settings.push_back(key);
  }
};

RecordedDescriptor& descriptor_at(std::uint64_t word, const LibraryParameter& parameter) {
  RecordedDescriptor& descriptor = out(pointer_to<RecordedDescriptor*>(word));
  require(descriptor.type == parameter.type);
  return descriptor;
}

std::uint64_t alignment_of(Address address) {
  constexpr Address largest_needed = 256;
  const bool is_address = Range{first_arena, max_devices * arena_bytes}.holds({address, 1});
  return is_address ? first_arena + std::countr_zero(address | largest_needed) : address;
}

std::size_t scalar_bytes(LibraryId library, std::optional<std::uint64_t> type) {
  require(type.has_value());
  constexpr std::uint64_t cudnn_double = 1;
  if (library == LibraryId::cudnn) return *type == cudnn_double ? sizeof(double) : sizeof(float);
  if (*type == CUDA_R_16F || *type == CUDA_R_16BF) return 2;
  if (*type == CUDA_R_64F || *type == CUDA_C_32F) return 8;
  return *type == CUDA_C_64F ? 16 : 4;
}

/// One call of the program, with its arguments as words.
class Invocation {
 public:
  Invocation(LibraryId library, std::uint32_t number, const LibraryWords& words)
      : library_(library),
        number_(number),
        function_(functions_of(library)[number]),
        words_(words) {}

  void perform(ClientJob& job) {
    const LibraryParameter& first = function_.parameters[0];
    if (first.role == 'X') {
      if (words_[0] != 0) delete &descriptor_at(words_[0], first);
    } else if (first.role == 'N') {
      auto made = std::make_unique<RecordedDescriptor>(first.type);
      record_in(*made);
      out(pointer_to<void**>(words_[0])) = made.release();
    } else if (first.role == 'S') {
      RecordedDescriptor& descriptor = descriptor_at(words_[0], first);
      record_in(descriptor);
      descriptor.note_setting({number_, word_for('k').value_or(0)});
    } else {
      function_.is_query() ? ask(job) : post(job);
    }
  }

  /// Sends a call that does work on the handle's stream.
  void post(ClientJob& job) {
    const StreamHandle stream = stream_of(job, handle(job));
    if (library_ == LibraryId::cublas_lt) {
      stream.device->use([&](DeviceContext& context) { open_library(context, library_); });
    }
    if (function_.has_any("w")) refuse_in_capture(stream, function_.name);
    EncodedCall call = encode();
    submit_work(job, stream, requests::PostLibrary{stream.id, library_, std::move(call.exact)},
                yoke::detail::serialize(requests::PostLibrary::number, library_, call.shape));
  }

 private:
  [[nodiscard]] std::optional<std::uint64_t> word_for(char role) const {
    for (std::size_t i = 0; i < function_.count; ++i) {
      if (function_.parameters[i].role == role) return words_[i];
    }
    return std::nullopt;
  }

  /// cuBLASLt's handle may be one of cuBLAS, and has no stream, so it is not looked at.
  [[nodiscard]] LibraryHandle handle(ClientJob& job) const {
    if (library_ != LibraryId::cublas_lt && word_for('H'))
      return handle_at(pointer_to(*word_for('H')));
    return {&current_device(job), pointer_to<cudaStream_t>(word_for('T').value_or(0))};
  }

  /// That of the first descriptor which has one.
  [[nodiscard]] std::optional<std::uint64_t> data_type() const {
    for (std::size_t i = 0; i < function_.count; ++i) {
      const LibraryParameter& parameter = function_.parameters[i];
      if (parameter.role != 'D' || words_[i] == 0) continue;
      if (const auto type = descriptor_at(words_[i], parameter).data_type) return type;
    }
    return std::nullopt;
  }

  /// Calls `take(exact, shape)`, whose bytes last only until it returns.
  template <class Take>
  void describe(bool is_step, Take take) const {
    LibraryCall exact{number_, &function_, words_};
    LibraryCall shape = exact;
    Address attribute = 0;
    for (std::size_t i = is_step ? 1 : 0; i < function_.count; ++i) {
      const LibraryParameter& parameter = function_.parameters[i];
      const auto* const host = pointer_to<const std::byte*>(words_[i]);
      if (parameter.role == 's') {
        exact.bytes[i] = {&out(host), scalar_bytes(library_, data_type())};
      } else if (host == nullptr) {
        continue;
      } else if (parameter.is_in("DS")) {
        const RecordedDescriptor& descriptor = descriptor_at(words_[i], parameter);
        exact.bytes[i] = descriptor.exact.bytes();
        shape.bytes[i] = descriptor.shape.bytes();
      } else if (parameter.is_in("ai")) {
        shape.bytes[i] = exact.bytes[i] = {host, host_bytes(parameter, words_)};
        if (!function_.has_any("k") || exact.bytes[i].size() != sizeof attribute) continue;
        std::memcpy(&attribute, host, sizeof attribute);
        attribute = alignment_of(attribute);
        shape.bytes[i] = std::as_bytes(std::span(&attribute, 1));
      } else if (parameter.is_in("orO")) {
        require(host_bytes(parameter, words_) <= largest_piece);
        shape.words[i] = exact.words[i] = 1;
      } else if (parameter.role == 'd') {
        shape.words[i] = alignment_of(words_[i]);
      } else if (parameter.role == 'z') {
        refuse((std::string(function_.name) + " with its optional array on the host").c_str());
      }
    }
    for (std::size_t i = 0; i < function_.count && !is_step; ++i) {
      if (function_.parameters[i].role == 'f') shape.words[i] = 0;
    }
    take(exact, shape);
  }

  [[nodiscard]] EncodedCall encode() const {
    EncodedCall call;
    describe(false, [&](const LibraryCall& exact, const LibraryCall& shape) {
      encode_library_call(call.exact, exact);
      encode_library_call(call.shape, shape);
    });
    return call;
  }

  void record_in(RecordedDescriptor& descriptor) const {
    describe(true, [&](const LibraryCall& exact, const LibraryCall& shape) {
      descriptor.exact.append(exact);
      descriptor.shape.append(shape);
    });
    if (const auto type = word_for('y')) descriptor.data_type = type;
  }

  /// Frameworks ask the same before each operation, so the answers are kept.
  void ask(ClientJob& job) {
    const EncodedCall call = encode();
    const bool gives_addresses = function_.has_any("O");
    const Bytes key = yoke::detail::serialize(requests::AskLibrary::number, library_,
                                              gives_addresses ? call.exact : call.shape);
    handle(job).device->use([&](DeviceContext& context) {
      ByteView rest = context.remember(key, [&] {
        open_library(context, library_);
        context.set_aside_error();
        return context.run(requests::AskLibrary{library_, call.exact});
      });
      for (std::size_t i = 0; i < function_.count; ++i) {
        if (!function_.parameters[i].is_in("orO") || words_[i] == 0) continue;
        const std::size_t bytes = host_bytes(function_.parameters[i], words_);
        require(bytes <= rest.size(), cudaErrorUnknown);
        std::memcpy(pointer_to(words_[i]), rest.data(), bytes);
        rest = rest.subspan(bytes);
      }
    });
  }

  LibraryId library_;
  std::uint32_t number_;
  const LibraryFunction& function_;
  const LibraryWords& words_;
};

template <class T>
std::uint64_t bits_of(const T& argument) {
  std::uint64_t word = 0;
  std::memcpy(&word, &argument, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return word;
}

[[gnu::noinline]] int forward_call(LibraryId library, std::uint32_t number,
                                   const LibraryWords& words) noexcept {
  // On a local GPU, the real cuBLAS calls the real cuBLASLt by these same names.
  const LibraryFunction& function = functions_of(library)[number];
  if (void* const real = yoke_real_function(facts_about(library).soname, function.name)) {
    return function.invoke(real, words);
  }
  return library_call(library,
                      [&](ClientJob& job) { Invocation(library, number, words).perform(job); });
}

template <class Number, class... Arguments>
int forward(Number number, Arguments... arguments) {
  return forward_call(library_of(number), static_cast<std::uint32_t>(number),
                      {bits_of(arguments)...});
}

template <auto number, class Prototype>
struct Forwarder;

template <auto number, class Status, class... Arguments>
struct Forwarder<number, Status(Arguments...)> {
  static Status run(Arguments... arguments) {
    return static_cast<Status>(forward_call(library_of(number), static_cast<std::uint32_t>(number),
                                            {bits_of(arguments)...}));
  }
};

}  // namespace

/// The dynamic linker asks `resolve` for each function, which spares us writing out its parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration.
#define YOKE_EXPORT(Number, name)                          \
  static decltype(::name)* resolve##name() {               \
    return Forwarder<Number::name, decltype(::name)>::run; \
  }                                                        \
  decltype(::name) name __attribute__((ifunc("resolve" #name)));
// NOLINTEND(bugprone-macro-parentheses)
#define YOKE_EXPORT_LT(name, letters) YOKE_EXPORT(LtNumber, name)
#define YOKE_EXPORT_DNN(name, letters) YOKE_EXPORT(DnnNumber, name)
#define YOKE_EXPORT_SOLVER(name, letters) YOKE_EXPORT(SolverNumber, name)
#define YOKE_BY_HAND(name, letters)

extern "C" {

YOKE_CUBLAS_LT_FUNCTIONS(YOKE_EXPORT_LT, YOKE_BY_HAND)
YOKE_CUDNN_FUNCTIONS(YOKE_EXPORT_DNN, YOKE_BY_HAND)
YOKE_CUSOLVER_FUNCTIONS(YOKE_EXPORT_SOLVER, YOKE_BY_HAND)

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              size_t sizeInBytes) {
  std::int32_t value = 0;
  const bool is_ours = !InRealLibrary::is_marked() && buf != nullptr && sizeInBytes == sizeof value;
  if (is_ours) std::memcpy(&value, buf, sizeof value);
  if (attr == CUBLASLT_MATMUL_DESC_POINTER_MODE && value != CUBLASLT_POINTER_MODE_HOST) {
    yoke_name_unsupported("cublasLtMatmul with its scalars on the device");
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const int status =
      forward(LtNumber::cublasLtMatmulDescSetAttribute, matmulDesc, attr, buf, sizeInBytes);
  if (status == 0 && is_ours && attr == CUBLASLT_MATMUL_DESC_SCALE_TYPE) {
    reinterpret_cast<RecordedDescriptor*>(matmulDesc)->data_type = value;
  }
  return static_cast<cublasStatus_t>(status);
}

#if YOKE_HAS_CUDNN
/// It seeds the states once. Whenever the descriptor is made again, they are only restored.
cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc, cudnnHandle_t handle,
                                        float dropout, void* states, size_t stateSizeInBytes,
                                        unsigned long long seed) {
  const LibraryWords words{bits_of(dropoutDesc), bits_of(handle),  bits_of(dropout),
                           bits_of(states),      stateSizeInBytes, seed};
  const auto invocation = [&](DnnNumber number) {
    return Invocation(LibraryId::cudnn, static_cast<std::uint32_t>(number), words);
  };
  return static_cast<cudnnStatus_t>(library_call(LibraryId::cudnn, [&](ClientJob& job) {
    if (states == nullptr) return invocation(DnnNumber::cudnnSetDropoutDescriptor).perform(job);
    invocation(DnnNumber::cudnnSetDropoutDescriptor).post(job);
    invocation(DnnNumber::cudnnRestoreDropoutDescriptor).perform(job);
  }));
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc,
                                      int32_t pseudoLayer, size_t weightSpaceSize,
                                      const void* weightSpace, int32_t linLayerID,
                                      cudnnTensorDescriptor_t mDesc, void** mAddr,
                                      cudnnTensorDescriptor_t bDesc, void** bAddr) {
  TensorShape matrix;
  TensorShape bias;
  // cuDNN wants a place for the address wherever it is given a descriptor.
  void* unwanted = nullptr;
  int status =
      forward(DnnNumber::cudnnGetRNNWeightParams, handle, rnnDesc, pseudoLayer, weightSpaceSize,
              weightSpace, linLayerID, &matrix, mAddr != nullptr ? mAddr : &unwanted, &bias,
              bAddr != nullptr ? bAddr : &unwanted);
  for (const auto& [descriptor, shape] : {std::pair(mDesc, matrix), std::pair(bDesc, bias)}) {
    if (status != 0 || descriptor == nullptr) continue;
    if (shape.rank > 0 && shape.rank <= TensorShape::max_rank) {
      status = forward(DnnNumber::cudnnSetTensorNdDescriptor, descriptor, shape.type, shape.rank,
                       shape.sizes.data(), shape.strides.data());
    } else {  // The network has no such weights, and the descriptor is left as it was created.
      auto& recorded = *reinterpret_cast<RecordedDescriptor*>(descriptor);
      while (!recorded.settings.empty()) recorded.erase_setting(recorded.settings.begin());
    }
  }
  return static_cast<cudnnStatus_t>(status);
}
#endif

}  // extern "C"
}  // namespace yoke::remote::detail
