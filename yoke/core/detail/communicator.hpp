#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/types.hpp>

namespace yoke::detail {

using Payload = std::vector<std::byte>;

/// Bytes on their way to or from one part. There may be none.
struct PeerMessage {
  int peer;
  void* data;
  std::size_t bytes;
};

/// Gives the places for the messages that have been offered, or nothing to decline them all.
using AcceptOffers = std::function<std::optional<std::span<const PeerMessage>>()>;

/// A count over all parts, seen from one of them.
struct PrefixSum {
  Offset before = 0;  ///< In the earlier parts.
  Offset total = 0;
};

/// One part's link to the others that share a computation, be they threads or MPI ranks. Every
/// collective in Yoke is here, built on the two that a transport implements.
///
/// All parts must make the same calls in the same order. If one has failed, the others' calls
/// throw.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Where this part computes. Its threads are the part's own share.
  [[nodiscard]] virtual const Device& device() const = 0;

  /// Gives each part an equal piece of `outgoing`, and fills `incoming` with a piece from each. It
  /// is for a few bytes in host memory, and quick.
  virtual void all_to_all(std::span<const std::byte> outgoing, std::span<std::byte> incoming) = 0;

  /// Moves messages of any size, which are in the memory of `where`: this part's device, or its
  /// host. A part may send to itself. Between two parts, both list the same messages in the same
  /// order.
  ///
  /// No queued work may still use them, as a GPU's messages travel beside its stream, and not in
  /// it. On return all have arrived, and those that were sent may be changed.
  virtual void send_receive(const Device& where, std::span<const PeerMessage> outgoing,
                            std::span<const PeerMessage> incoming) = 0;

  /// An `all_to_all` and a `send_receive` for the cost of one meeting. Once the pieces have come,
  /// it calls `accept`, which must not fail, and must decline in all parts or in none. True if the
  /// messages were moved.
  virtual bool offer(std::span<const std::byte> outgoing, std::span<std::byte> incoming,
                     const Device& where, std::span<const PeerMessage> messages,
                     const AcceptOffers& accept);

  /// Sends outgoing[r] to part r, and returns what each part sent here.
  template <class T>
  std::vector<T> all_to_all(const std::vector<T>& outgoing) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> incoming(outgoing.size());
    all_to_all(std::as_bytes(std::span(outgoing)), std::as_writable_bytes(std::span(incoming)));
    return incoming;
  }

  /// Every part's `value`, in the order of the parts.
  template <class T>
  std::vector<T> all_gather(const T& value) {
    return all_to_all(std::vector<T>(size(), value));
  }

  /// As `all_to_all`, for vectors or strings of any length in host memory.
  template <class List>
  std::vector<List> all_to_all_v(const std::vector<List>& outgoing) {
    const std::vector<std::size_t> lengths = incoming_lengths(outgoing);
    std::vector<List> incoming(size());
    std::vector<PeerMessage> received;
    for (int peer = 0; peer < size(); ++peer) {
      incoming[peer].resize(lengths[peer]);
      received.push_back(message_of(peer, incoming[peer]));
    }
    send_receive(device().host(), messages_of(outgoing), received);
    return incoming;
  }

  /// The same, with what arrives joined in the order of the parts. `outgoing` may hold views.
  template <class Joined, class List>
  Joined all_to_all_joined(const std::vector<List>& outgoing) {
    const std::vector<std::size_t> lengths = incoming_lengths(outgoing);
    Joined joined(std::reduce(lengths.begin(), lengths.end()), typename Joined::value_type{});
    std::vector<PeerMessage> received;
    auto* next = joined.data();
    for (int peer = 0; peer < size(); next += lengths[peer++]) {
      received.push_back(message_of(peer, std::span(next, lengths[peer])));
    }
    send_receive(device().host(), messages_of(outgoing), received);
    return joined;
  }

  /// Every part's vector or string, joined in the order of the parts.
  template <class List>
  List all_gather_v(const List& own) {
    using View = std::span<const typename List::value_type>;
    return all_to_all_joined<List>(std::vector(size(), View(own.data(), own.size())));
  }

  /// Gives all parts the first one's payload.
  virtual void broadcast(Payload& payload);
  /// Gives the first part every part's payload, and the others none.
  std::vector<Payload> gather(Payload payload);

  void barrier() { all_to_all(std::span<const std::byte>(), std::span<std::byte>()); }

  // These count modulo 2^64.
  PrefixSum exclusive_scan(Offset count);
  Offset sum(Offset count) { return exclusive_scan(count).total; }
  bool any(bool holds) { return sum(holds ? 1 : 0) > 0; }

 private:
  template <class List>
  static PeerMessage message_of(int peer, const List& list) {
    // An outgoing message is only read, and an incoming one is in a list that is not const.
    return {peer, const_cast<void*>(static_cast<const void*>(list.data())),
            list.size() * sizeof(*list.data())};
  }

  template <class List>
  std::vector<PeerMessage> messages_of(const std::vector<List>& lists) const {
    std::vector<PeerMessage> messages(lists.size());
    for (int peer = 0; peer < size(); ++peer) messages[peer] = message_of(peer, lists[peer]);
    return messages;
  }

  template <class List>
  std::vector<std::size_t> incoming_lengths(const std::vector<List>& outgoing) {
    std::vector<std::size_t> lengths(size());
    for (int peer = 0; peer < size(); ++peer) lengths[peer] = outgoing[peer].size();
    return all_to_all(lengths);
  }
};

/// That of a part which is alone, as MPI_COMM_SELF is.
class SelfCommunicator final : public Communicator {
 public:
  explicit SelfCommunicator(Device device) : device_(std::move(device)) {}

  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] const Device& device() const override { return device_; }
  void all_to_all(std::span<const std::byte> outgoing, std::span<std::byte> incoming) override;
  void send_receive(const Device& where, std::span<const PeerMessage> outgoing,
                    std::span<const PeerMessage> incoming) override;

 private:
  Device device_;
};

}  // namespace yoke::detail
