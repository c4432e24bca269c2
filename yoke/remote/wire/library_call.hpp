#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <yoke/remote/wire/types.hpp>

/// A call of a function of library_table.hpp, as it travels from the shim to the real library.
///
/// A call is its function's number, and then for each parameter a word, some bytes, or nothing.
/// Descriptors live in the client. One travels with each call that uses it, as a *recipe*: the
/// calls that created and set it. So the server need keep nothing, and a migration has nothing to
/// carry.
namespace yoke::remote::detail {

/// cuBLAS is here only for its version. Its calls are in blas_table.hpp.
enum class LibraryId : std::uint32_t { cublas_lt, cudnn, cusolver, cufft, cublas };

struct LibraryFacts {
  const char* name;
  const char* soname;
  const char* prefix;  ///< Of its functions.
  // Its own statuses.
  int invalid;
  int not_supported;
  int failed;
};

/// Throws Malformed if there is no such library.
const LibraryFacts& facts_about(LibraryId library);

/// The code of a CallError that carries a status of the library is this plus the status.
constexpr int errors_of(LibraryId library) { return (2 + static_cast<int>(library)) * blas_errors; }

struct LibraryParameter {
  char role = 0;                  ///< Its letter, or `f` for a floating-point number.
  std::uint8_t length_index = 0;  ///< For an array: the parameter that is its length.
  std::uint16_t item_bytes = 0;   ///< Of what a pointer to the host points to.
  const void* type = nullptr;     ///< The same for all descriptors of one type.

  [[nodiscard]] bool is_in(std::string_view roles) const {
    // The mask of a literal is worked out at compile time. Every role is a letter.
    std::uint64_t mask = 0;
    for (const char each : roles) mask |= std::uint64_t{1} << (each % 64);
    return (mask >> (role % 64) & 1) != 0;
  }
};

/// Each has the bits of an argument, with zeros above them.
using LibraryWords = std::array<std::uint64_t, 30>;

struct LibraryFunction {
  const char* name = nullptr;
  std::size_t count = 0;
  std::array<LibraryParameter, LibraryWords{}.size()> parameters{};
  /// Calls a function that has this one's prototype, and returns its status.
  int (*invoke)(void* function, const LibraryWords& words) = nullptr;

  [[nodiscard]] bool has_any(std::string_view roles) const;
  /// Whether it answers a question, and does no work on a stream.
  [[nodiscard]] bool is_query() const { return has_any("orO"); }
};

/// In the order of the table.
std::span<const LibraryFunction> functions_of(LibraryId library);

/// The result for a parameter `O`.
struct TensorShape {
  static constexpr int max_rank = 8;

  int type = 0;
  int rank = 0;
  std::array<int, max_rank> sizes{};
  std::array<int, max_rank> strides{};
};

inline constexpr std::size_t largest_scalar = 16;

/// The bytes of an array or a result, given the call's numbers. Throws Malformed if they are too
/// many.
std::size_t host_bytes(const LibraryParameter& parameter, const LibraryWords& words);

struct LibraryCall {
  std::uint32_t number = 0;
  const LibraryFunction* function = nullptr;
  /// Numbers and device addresses. For a result, 1 if the program wants it.
  LibraryWords words{};
  /// What pointers to the host point to, and recipes. Empty for a null pointer.
  std::array<ByteView, LibraryWords{}.size()> bytes{};
};

void encode_library_call(Bytes& to, const LibraryCall& call);
/// Checks every length. Throws Malformed.
LibraryCall decode_library_call(LibraryId library, ByteView bytes);
/// The calls of a recipe, of which the first creates a descriptor of that type and the rest set it.
/// Throws Malformed.
std::vector<LibraryCall> decode_recipe(LibraryId library, const void* type, ByteView recipe);

}  // namespace yoke::remote::detail
