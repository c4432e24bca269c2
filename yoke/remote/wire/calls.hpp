#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <yoke/remote/wire/types.hpp>

/// How requests and their results are framed. The requests themselves are in ../requests.
namespace yoke::remote::detail {

/// Only a fat binary comes near it.
inline constexpr std::uint32_t largest_message = 1 << 30;

/// Comes before a call's arguments.
struct CallHead {
  std::uint32_t bytes = 0;
  std::uint32_t number = 0;
};

/// Comes before a result, or the cause of an error. After those comes what kernels have printed.
struct ReplyHead {
  std::uint32_t bytes = 0;
  std::uint32_t printed_bytes = 0;
  int error = 0;
};

/// On a lane. An upload's bytes follow it. The answer is an error code and, if that is 0, a
/// download's bytes.
struct PieceHead {
  enum class Direction : std::uint32_t { upload, download, download_for_migration };

  Address address = 0;
  std::uint32_t bytes = 0;
  Direction way{};
};

/// A request that was captured for a graph.
struct RecordedCall {
  std::uint32_t number = 0;
  Bytes arguments;

  auto fields() { return std::tie(number, arguments); }
};

/// Appends a request with its head.
template <class Request>
void encode_call(Bytes& to, const Request& request) {
  const std::size_t start = to.size();
  Encoder{to}(CallHead{}, request);
  const CallHead head{static_cast<std::uint32_t>(to.size() - start - sizeof(CallHead)),
                      Request::number};
  std::memcpy(&to[start], &head, sizeof head);
}

}  // namespace yoke::remote::detail
