#pragma once

#include <chrono>
#include <cstdint>

#include <yoke/remote/wire/channel.hpp>

/// What the server's tests say to echo_worker: a size, and then that many bytes, which come back.
namespace yoke::remote::test {

/// The worker takes a larger size for a malformed message.
inline constexpr std::uint32_t largest_echo = 1 << 24;
/// The worker cannot open this GPU.
inline constexpr int missing_gpu = 9;
/// For the tests that wait for it to pass.
inline constexpr std::chrono::seconds short_silence{1};

inline detail::Bytes echo(detail::Channel& channel, detail::ByteView bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  channel.send(std::as_bytes(std::span(&size, 1)), bytes);
  detail::Bytes back(size);
  channel.receive(back);
  return back;
}

}  // namespace yoke::remote::test
