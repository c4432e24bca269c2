#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <yoke/remote/cuda/local_gpu.hpp>
#include <yoke/remote/wire/calls.hpp>

/// A request is one thing that a client asks of a GPU. It is a struct with these members:
///
/// - `number` identifies it on the wire. A released request keeps its number, its fields and its
///   result type, or else `protocol_version` must be raised.
/// - `fields()` ties together the members that are sent.
/// - `execute(LocalGpu&)` does the work on the GPU's machine, and throws CallError. If it returns a
///   value, the client waits for it. If not, the request may be batched, and its error may be
///   reported by the next request that returns a value.
/// - `replay()` is only for a request whose effect must survive a migration. It returns the
///   ReplayKey of what the request creates or sets. See client/replay_log.hpp.
/// - `undo()` is for such a request that creates an object. It returns the request that destroys
/// it.
namespace yoke::remote::detail {

template <class Request>
using ResultOf = decltype(std::declval<const Request&>().execute(std::declval<LocalGpu&>()));

template <class Request>
inline constexpr bool has_result = !std::is_void_v<ResultOf<Request>>;

template <class... Requests>
struct RequestList {
  template <class Request>
  static constexpr bool contains = (std::is_same_v<Request, Requests> || ...);

  template <class... Others>
  constexpr RequestList<Requests..., Others...> operator+(RequestList<Others...> /*others*/) const {
    return {};
  }
};

/// The handler that runs a request.
struct Execute {
  LocalGpu& gpu;

  template <class Request>
  ResultOf<Request> operator()(const Request& request) const {
    return request.execute(gpu);
  }
};

/// How the server deals with the requests of one number.
template <class Handler>
struct Dispatch {
  /// Decodes a request, passes it to the handler, and appends the encoded result. Throws Malformed,
  /// or what the handler throws.
  void (*perform)(Handler& handler, ByteView arguments, Bytes& result) = nullptr;
  bool has_result = false;  ///< Whether the client is waiting for a reply.
};

template <class Handler, class Request>
void decode_and_handle(Handler& handler, ByteView arguments, Bytes& result) {
  Request request;
  yoke::detail::deserialize<Malformed>(arguments, request);
  if constexpr (has_result<Request>) {
    Encoder{result}(handler(request));
  } else {
    handler(request);
  }
}

/// Throws Malformed if no request in the list has that number.
template <class Handler, class... Requests>
const Dispatch<Handler>& find_dispatch(RequestList<Requests...> /*list*/, std::uint32_t number) {
  static constexpr std::array table = [] {
    std::array<Dispatch<Handler>, std::max({Requests::number...}) + 1> entries{};
    ((entries[Requests::number] = {decode_and_handle<Handler, Requests>, has_result<Requests>}),
     ...);
    return entries;
  }();
  static_assert(
      [] {
        std::array numbers{Requests::number...};
        std::ranges::sort(numbers);
        return std::ranges::adjacent_find(numbers) == numbers.end();
      }(),
      "two requests have the same number");
  if (number >= table.size() || table[number].perform == nullptr) {
    throw Malformed(
        "there is no call of that number; run the same Yoke on the client and the server");
  }
  return table[number];
}

}  // namespace yoke::remote::detail
