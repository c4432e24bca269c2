#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <yoke/core/device.hpp>

namespace yoke {

namespace detail {
class Communicator;
}

/// What one part did, while it was metered.
struct PartUsage {
  /// The work between two collectives with the other parts, and what was sent in the second.
  struct Superstep {
    double busy_seconds;
    std::uint64_t bytes_sent;
    std::uint64_t bytes_received;
    bool moved_messages;  ///< False for a collective that only exchanged a few numbers.
    bool overlapped;      ///< Whether the device had work queued during the collective.
  };

  double busy_seconds = 0;  ///< All the time but that spent waiting for others, or on messages.
  std::uint64_t bytes_sent = 0;       ///< To other parts.
  std::size_t peak_bytes = 0;         ///< Of working memory on its device.
  std::vector<Superstep> supersteps;  ///< Only when the parts take turns.
};

/// The devices that share a computation, each as one part: in this process, or as MPI ranks. Copies
/// are cheap, and stand for the same group. It runs one computation at a time.
class Group {
 public:
  static constexpr int max_local_parts = 256;

  /// One part.
  Group(const Device& device);  // NOLINT(google-explicit-constructor)
  /// A part for each device, driven by a thread of this process. They must be all GPUs or all CPUs.
  /// To have several parts on one GPU, open a Device on it for each. Throws DeviceError if a test
  /// copy between two of the GPUs does not arrive intact.
  explicit Group(std::vector<Device> devices);
  /// The CPU's threads and memory, divided among so many parts.
  static Group of_parts(const Device& cpu, int parts);
  /// A part for each rank of MPI_COMM_WORLD, all of which must call this, and then make the same
  /// calls with the group. It starts MPI if the program has not.
  static Group of_ranks(const Device& device);

  [[nodiscard]] int size() const;
  /// The devices of the parts that are in this process, which are those from `first_local` on.
  [[nodiscard]] std::span<const Device> devices() const;
  [[nodiscard]] int first_local() const;
  /// Where one of those parts is in `devices`.
  [[nodiscard]] int local_index(int part) const { return part - first_local(); }
  /// Whether other processes hold some of the parts.
  [[nodiscard]] bool has_ranks() const { return static_cast<int>(devices().size()) < size(); }
  /// Whether this process holds the first part, which gets the results.
  [[nodiscard]] bool is_first() const { return first_local() == 0; }
  /// The CPU for work that is not any one part's, with all the threads of this process.
  [[nodiscard]] Device host() const;

  /// Starts each part's usage anew, and caps its working memory (0: no cap). With `take_turns`, the
  /// parts in this process work one at a time, so each is timed as if it had its device to itself.
  void begin_work(std::size_t cap = 0, bool take_turns = false) const;
  /// Of every part, since `begin_work`. All ranks must call it.
  [[nodiscard]] std::vector<PartUsage> usage() const;

  /// Not part of the public interface. Calls `body` for each part in this process, side by side;
  /// the first of them on the caller's thread. If one throws, the others stop at their next
  /// collective, and the first exception is thrown again here.
  void run(const std::function<void(detail::Communicator&)>& body) const;

 private:
  class State;
  explicit Group(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace yoke
