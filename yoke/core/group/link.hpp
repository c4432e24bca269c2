#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/group.hpp>
#include <yoke/core/group/copy_stream.hpp>

namespace yoke::detail {

/// A part's place in its group, for one run.
struct RankContext {
  int rank;
  int size;
  const Device* device;
  CopyStream* copy_stream;  ///< Null on the CPU, and for a part that is alone.
  std::mutex* turn;         ///< Null unless the parts take turns.
};

/// What all Communicators share: they meter the work between collectives. As it stands, it is the
/// link of a part that is alone.
class MeteredLink : public Communicator {
 public:
  explicit MeteredLink(const RankContext& rank_context) : rank_context_(rank_context) {}

  [[nodiscard]] int rank() const final { return rank_context_.rank; }
  [[nodiscard]] int size() const final { return rank_context_.size; }
  [[nodiscard]] const Device& device() const final { return *rank_context_.device; }

  void all_to_all(std::span<const std::byte> outgoing, std::span<std::byte> incoming) final;
  void send_receive(const Device& where, std::span<const PeerMessage> outgoing,
                    std::span<const PeerMessage> incoming) final;
  bool offer(std::span<const std::byte> outgoing, std::span<std::byte> incoming,
             const Device& where, std::span<const PeerMessage> messages,
             const AcceptOffers& accept) final;

  /// Runs `body` as this part, and returns all of its usage but the memory.
  PartUsage work(const std::function<void(Communicator&)>& body);

 protected:
  [[nodiscard]] CopyStream& copy_stream() const { return *rank_context_.copy_stream; }

  /// Copies the messages that `sender` has for this part, from the memory of `theirs`. On a GPU the
  /// copies are left with the copy stream.
  void collect(const Device& where, std::span<const PeerMessage> incoming, int sender,
               const Device& theirs, std::span<const PeerMessage> offered) const;

 private:
  virtual void exchange_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming);
  /// `meet` waits for all parts, and then says where the messages go.
  virtual void move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                             const AcceptOffers& meet);

  void begin_superstep();
  /// Counts the `pieces` that go to other parts as sent, and as many as received.
  PartUsage::Superstep end_superstep(std::span<const std::byte> pieces);
  void note(const PartUsage::Superstep& superstep);

  RankContext rank_context_;
  std::unique_lock<std::mutex> turn_;
  std::chrono::steady_clock::time_point began_;
  PartUsage usage_;
};

/// What a collective throws when the parts have not made the same calls.
[[noreturn]] void throw_out_of_step();

}  // namespace yoke::detail
