#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include <yoke/remote/wire/bytes.hpp>

namespace yoke::remote::detail {

/// Of the handshake, the session and the calls together. Any change to one of them raises it.
inline constexpr std::uint32_t protocol_version = 2;

/// A server that shows no sign of life for this long is lost.
inline constexpr std::chrono::seconds longest_silence{10};

struct Traffic {
  std::atomic<std::uint64_t> sent = 0;
  std::atomic<std::uint64_t> received = 0;
  std::atomic<std::uint64_t> round_trips =
      0;  ///< The replies to calls that the client has waited for.
};

/// A stream of bytes between two peers that have proved the token to each other. One thread uses it
/// at a time. Its calls wait as long as it takes, and throw LinkError once it is closed.
class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// Sends both at once, without delay and without copying them.
  virtual void send(ByteView head, ByteView body = {}) = 0;  // NOLINT(google-default-arguments)
  /// Returns how many bytes it got: at least one. It polls for `spin` before it sleeps, which saves
  /// the time to wake.
  virtual std::size_t receive_some(std::span<std::byte> to, std::chrono::microseconds spin) = 0;
  /// Ends the calls that wait, and fails later ones. Safe from any thread.
  virtual void close() noexcept = 0;

  void receive(std::span<std::byte> to) {
    while (!to.empty()) to = to.subspan(receive_some(to, {}));
  }
};

/// What a job's connection to its worker is for.
enum class ChannelRole : std::uint8_t {
  calls,  ///< There is one.
  lane,   ///< For large copies.
};

inline constexpr std::size_t max_lanes = 8;

}  // namespace yoke::remote::detail
