#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <yoke/remote/wire/channel.hpp>

namespace yoke::remote::detail {

struct Assignment {
  int gpu = 0;
  std::uint64_t arena = 0;
  std::uint64_t memory_limit = 0;  ///< 0 for none.
};

/// What a worker does for its job.
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  /// Serves one connection, on a thread of its own, until it throws: Malformed if the client is to
  /// blame, which ends the job with that reason.
  virtual void serve(Channel& channel, ChannelRole role) = 0;
  /// Safe from any thread.
  [[nodiscard]] virtual std::uint64_t memory_bytes() const = 0;
};

/// Why this machine has no GPU to lend; empty if it has one.
std::string why_no_gpu();

/// As `run_worker`. What `open` throws is the reason that the client hears.
void run_worker_with(const std::function<std::unique_ptr<Service>(const Assignment&)>& open);

}  // namespace yoke::remote::detail
