#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include <yoke/remote/wire/types.hpp>

/// cuDNN's backend interface as it travels. Its numbers are repeated here, so that a server can be
/// built without cuDNN's headers; shim/cudnn_backend.cpp checks them.
namespace yoke::remote::detail::dnn {

inline constexpr int handle_type = 0;
inline constexpr int boolean_type = 2;
inline constexpr int int64_type = 3;
inline constexpr int pointer_type = 6;
inline constexpr int descriptor_type = 15;

inline constexpr int plan_workspace_size = 402;
inline constexpr int tensor_id = 906;
inline constexpr int tensor_is_by_value = 908;
inline constexpr int pack_ids = 1000;
inline constexpr int pack_pointers = 1001;
inline constexpr int pack_workspace = 1003;
inline constexpr int pack_descriptor = 16;

inline constexpr std::int64_t max_elements = 1 << 24;
inline constexpr std::int64_t max_descriptors = 1 << 14;

/// The size of one element of an attribute. It is 0 for a type that holds an address of the host,
/// or that is not known.
constexpr std::size_t element_bytes(int type) {
  switch (type) {
    case handle_type:
    case pointer_type:
    case descriptor_type:
      return 0;
    case boolean_type:
    case 24:  // CHAR
      return 1;
    case int64_type:
    case 5:  // DOUBLE
      return 8;
    case 26:  // FRACTION
      return 16;
    default:  // FLOAT, INT32, and the enumerations of cuDNN 9.19
      return type > 0 && type <= 30 ? 4 : 0;
  }
}

/// One call of cudnnBackendSetAttribute.
struct Attribute {
  int name = 0;
  int type = 0;
  Bytes elements;  ///< Ids for descriptors, and nothing for the handle.

  auto fields() { return std::tie(name, type, elements); }
};

/// One call of cudnnBackendGetAttribute.
struct Question {
  int name = 0;
  int type = 0;
  int capacity = 0;
  int descriptor_kind = 0;  ///< Of the descriptors that are to be filled, if that is the type.

  auto operator<=>(const Question&) const = default;
};

struct Answer {
  std::int64_t count = 0;
  Bytes elements;

  auto fields() { return std::tie(count, elements); }
};

/// What a variant pack gives for one tensor.
struct Operand {
  std::int64_t tensor = 0;
  Address address = 0;
  std::array<std::byte, 16> value{};  ///< In place of the address, if it is passed by value.
};

}  // namespace yoke::remote::detail::dnn
