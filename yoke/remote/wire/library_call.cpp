#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include <cufft.h>

#include <yoke/remote/wire/library_call.hpp>
#include <yoke/remote/wire/library_table.hpp>

namespace yoke::remote::detail {
namespace {

constexpr std::uint64_t longest_array = 1 << 20;
constexpr std::uint64_t largest_host_workspace = std::uint64_t{1} << 34;
constexpr std::uint32_t longest_recipe = 128;

constexpr std::array all_libraries{
    LibraryFacts{"cuBLASLt", "libcublasLt.so.13", "cublasLt", CUBLAS_STATUS_INVALID_VALUE,
                 CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_EXECUTION_FAILED},
    // A build may lack cuDNN's headers. These are BAD_PARAM, NOT_SUPPORTED and EXECUTION_FAILED.
    LibraryFacts{"cuDNN", "libcudnn.so.9", "cudnn", 2000, 3000, 5000},
    LibraryFacts{"cuSOLVER", "libcusolver.so.12", "cusolverDn", CUSOLVER_STATUS_INVALID_VALUE,
                 CUSOLVER_STATUS_NOT_SUPPORTED, CUSOLVER_STATUS_EXECUTION_FAILED},
    LibraryFacts{"cuFFT", "libcufft.so.12", "cufft", CUFFT_INVALID_VALUE, CUFFT_NOT_SUPPORTED,
                 CUFFT_EXEC_FAILED},
    LibraryFacts{"cuBLAS", "libcublas.so.13", "cublas", CUBLAS_STATUS_INVALID_VALUE,
                 CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_EXECUTION_FAILED}};

template <class T>
constexpr char type_tag = 0;

/// The type as C passes it, so that many functions share an `invoke`.
template <class T>
using AsPassed =
    std::conditional_t<std::is_pointer_v<T>, void*, std::conditional_t<std::is_enum_v<T>, int, T>>;

template <class T>
T argument_of(std::uint64_t word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <class... T>
int invoke_with(void* function, const LibraryWords& words) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return reinterpret_cast<int (*)(T...)>(function)(argument_of<T>(words[I])...);
  }(std::index_sequence_for<T...>{});
}

/// Takes its letter from the front of `letters`.
template <class T>
constexpr LibraryParameter library_parameter(std::string_view& letters) {
  LibraryParameter parameter{letters.at(0)};
  letters.remove_prefix(1);
  if (parameter.role == 'a' || parameter.role == 'r') {
    parameter.length_index = static_cast<std::uint8_t>(letters.at(0) - '0');
    letters.remove_prefix(1);
  }
  const bool is_number = parameter.role == 'v' || parameter.role == 'k' || parameter.role == 'y';
  if (is_number == std::is_pointer_v<T>) throw Error("a letter does not fit its parameter");
  if constexpr (std::is_floating_point_v<T>) parameter.role = 'f';
  if constexpr (std::is_pointer_v<T>) {
    using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
    parameter.type = &type_tag<std::remove_cv_t<std::remove_pointer_t<Target>>>;
    parameter.item_bytes = 1;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a result may be a pointer.
    if constexpr (!std::is_void_v<Target> && requires { sizeof(Target); })
      parameter.item_bytes = sizeof(Target);
  }
  if (parameter.role == 'O') parameter.item_bytes = sizeof(TensorShape);
  return parameter;
}

template <class Status, class... T>
constexpr LibraryFunction library_function(Status (* /*prototype*/)(T...), const char* name,
                                           std::string_view letters) {
  const LibraryFunction function{
      name, sizeof...(T), {library_parameter<T>(letters)...}, invoke_with<AsPassed<T>...>};
  if (!letters.empty()) throw Error("a row has more letters than parameters");
  return function;
}

#define YOKE_ROW(name, letters) \
  library_function(std::add_pointer_t<decltype(name)>{}, #name, letters),
// Each list ends with an empty row, since cuDNN's may have no other.
constexpr LibraryFunction lt_functions[] = {YOKE_CUBLAS_LT_FUNCTIONS(YOKE_ROW, YOKE_ROW){}};
constexpr LibraryFunction dnn_functions[] = {YOKE_CUDNN_FUNCTIONS(YOKE_ROW, YOKE_ROW){}};
constexpr LibraryFunction solver_functions[] = {YOKE_CUSOLVER_FUNCTIONS(YOKE_ROW, YOKE_ROW){}};

constexpr std::string_view sent_as_words = "vfkydorO";
constexpr std::string_view sent_as_bytes = "siaDS";

void check_lengths(const LibraryCall& call) {
  for (std::size_t i = 0; i < call.function->count; ++i) {
    const LibraryParameter& parameter = call.function->parameters[i];
    const std::size_t given = call.bytes[i].size();
    bool is_right = true;
    if (parameter.is_in("ai")) is_right = given == 0 || given == host_bytes(parameter, call.words);
    if (parameter.is_in("orO")) {
      is_right = call.words[i] <= 1 && host_bytes(parameter, call.words) <= largest_piece;
    }
    if (parameter.role == 's') is_right = given > 0 && given <= largest_scalar;
    if (parameter.role == 'w') is_right = call.words[i + 1] <= largest_host_workspace;
    if (!is_right) throw Malformed("an argument of a library's function has a wrong length");
  }
}

}  // namespace

const LibraryFacts& facts_about(LibraryId library) {
  const auto index = static_cast<std::size_t>(library);
  if (index >= all_libraries.size()) throw Malformed("there is no such library");
  return all_libraries[index];
}

bool LibraryFunction::has_any(std::string_view roles) const {
  return std::ranges::any_of(std::span(parameters).first(count),
                             [&](const LibraryParameter& each) { return each.is_in(roles); });
}

std::span<const LibraryFunction> functions_of(LibraryId library) {
  const auto rows = [](std::span<const LibraryFunction> all) { return all.first(all.size() - 1); };
  switch (library) {
    case LibraryId::cublas_lt:
      return rows(lt_functions);
    case LibraryId::cudnn:
      return rows(dnn_functions);
    case LibraryId::cusolver:
      return rows(solver_functions);
    default:
      return {};
  }
}

std::size_t host_bytes(const LibraryParameter& parameter, const LibraryWords& words) {
  const std::uint64_t length = parameter.is_in("ar") ? words[parameter.length_index] : 1;
  if (length > longest_array) throw Malformed("an array for a library's function is too long");
  return length * parameter.item_bytes;
}

void encode_library_call(Bytes& to, const LibraryCall& call) {
  // Frameworks make some twenty such calls for each product, so this does not grow `to` piecemeal.
  const auto for_each_field = [&](auto visit) {
    visit(&call.number, sizeof call.number);
    for (std::size_t i = 0; i < call.function->count; ++i) {
      const LibraryParameter& parameter = call.function->parameters[i];
      if (parameter.is_in(sent_as_words)) {
        visit(&call.words[i], sizeof call.words[i]);
      } else if (parameter.is_in(sent_as_bytes)) {
        const auto length = static_cast<std::uint32_t>(call.bytes[i].size());
        visit(&length, sizeof length);
        if (length > 0) visit(call.bytes[i].data(), length);
      }
    }
  };
  std::size_t at = to.size();
  std::size_t end = at;
  for_each_field([&](const void* /*field*/, std::size_t bytes) { end += bytes; });
  to.resize(end);
  for_each_field([&](const void* field, std::size_t bytes) {
    std::memcpy(&to[at], field, bytes);
    at += bytes;
  });
}

LibraryCall decode_library_call(LibraryId library, ByteView bytes) {
  Decoder decode(bytes);
  LibraryCall call;
  decode(call.number);
  const std::span<const LibraryFunction> functions = functions_of(library);
  if (call.number >= functions.size()) {
    throw Malformed(
        "a library has no function of that number; run the same Yoke on the client and "
        "the server, built with the same libraries");
  }
  call.function = &functions[call.number];
  for (std::size_t i = 0; i < call.function->count; ++i) {
    if (call.function->parameters[i].is_in(sent_as_words)) decode(call.words[i]);
    if (call.function->parameters[i].is_in(sent_as_bytes)) decode(call.bytes[i]);
  }
  decode.finish();
  check_lengths(call);
  return call;
}

std::vector<LibraryCall> decode_recipe(LibraryId library, const void* type, ByteView recipe) {
  Decoder decode(recipe);
  std::uint32_t count = 0;
  decode(count);
  if (count == 0 || count > longest_recipe) throw Malformed("a recipe is empty or too long");
  std::vector<LibraryCall> calls;
  calls.reserve(count);
  while (calls.size() < count) {
    ByteView step;
    decode(step);
    const char role = calls.empty() ? 'N' : 'S';
    const LibraryCall& call = calls.emplace_back(decode_library_call(library, step));
    const LibraryParameter& own = call.function->parameters[0];
    if (own.role != role || own.type != type || !call.bytes[0].empty()) {
      throw Malformed("a recipe has a call that is not for its descriptor");
    }
  }
  decode.finish();
  return calls;
}

}  // namespace yoke::remote::detail
