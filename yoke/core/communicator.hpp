#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace yoke::detail {

using Message = std::vector<std::byte>;

/// One rank's link to the others that share a computation.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Sends outgoing[r] to rank r, and returns what each rank sent here. All ranks must call it.
  virtual std::vector<Message> exchange(std::vector<Message> outgoing) = 0;
};

/// Runs `body` once for each rank, on threads of this process; rank 0 is the caller's. If one
/// throws, the others stop at their next exchange, and the first exception is thrown again here.
void run_ranks(int ranks, const std::function<void(Communicator&)>& body);

}  // namespace yoke::detail
