#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>

#include <yoke/core/communicator.hpp>
#include <yoke/core/group.hpp>
#include <yoke/core/group/courier.hpp>

namespace yoke::detail {

/// A part's place in its group, for one run.
struct Seat {
  int rank;
  int size;
  const Device* device;
  Courier* courier;  ///< Null on the CPU, and for a part that is alone.
  std::mutex* turn;  ///< Null unless the parts take turns.
};

/// What all Communicators share: they meter the work between meetings. As it stands, it is the link
/// of a part that is alone.
class Link : public Communicator {
 public:
  explicit Link(const Seat& seat) : seat_(seat) {}

  [[nodiscard]] int rank() const final { return seat_.rank; }
  [[nodiscard]] int size() const final { return seat_.size; }
  [[nodiscard]] const Device& device() const final { return *seat_.device; }

  void trade(std::span<const std::byte> outgoing, std::span<std::byte> incoming) final;
  void transfer(const Device& where, std::span<const Parcel> outgoing,
                std::span<const Parcel> incoming) final;

  /// Runs `body` as this part, and returns all of its usage but the memory.
  PartUsage work(const std::function<void(Communicator&)>& body);

 protected:
  [[nodiscard]] Courier& courier() const { return *seat_.courier; }

  /// Copies the parcels that `sender` has for this part, from the memory of `theirs`. On a GPU the
  /// copies are left with the courier.
  void collect(const Device& where, std::span<const Parcel> incoming, int sender,
               const Device& theirs, std::span<const Parcel> offered) const;

 private:
  virtual void trade_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming);
  virtual void move_parcels(const Device& where, std::span<const Parcel> outgoing,
                            std::span<const Parcel> incoming);

  void begin_stretch();
  void end_stretch(PartUsage::Stretch stretch);

  Seat seat_;
  std::unique_lock<std::mutex> turn_;
  std::chrono::steady_clock::time_point began_;
  PartUsage usage_;
};

/// What a meeting throws when the parts have not made the same calls.
[[noreturn]] void throw_out_of_step();

}  // namespace yoke::detail
