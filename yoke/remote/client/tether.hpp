#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include <yoke/remote/place.hpp>
#include <yoke/remote/wire/channel.hpp>

namespace yoke::remote::detail {

/// What a job asks of a server.
struct Application {
  std::string job;
  std::uint64_t arena = 0;           ///< The address of the device's memory.
  std::filesystem::path token_file;  ///< Empty for the default.
  /// Counts the bytes of all its channels.
  std::shared_ptr<Traffic> traffic;
  /// The server asks the job to go elsewhere. It must return at once. Leaving is the only answer to
  /// give if the move works; if not, call `refuse` with the cause, at any time and from any thread.
  std::function<void(const Place& to, std::function<void(const std::string&)> refuse)> on_drain;
  /// The worker's pulse comes ten times as often.
  std::chrono::milliseconds silence = longest_silence;
};

/// A job's hold on one GPU of a server, which frees all that the job has there when this ends. It
/// listens for the pulse of the job's worker, and closes all its channels if that stops.
class Tether {
 public:
  /// Returns once the worker has its GPU. Throws LinkError, with the server's reason if it gave
  /// one.
  Tether(const Place& server, Application application);
  Tether(const Tether&) = delete;
  Tether& operator=(const Tether&) = delete;
  /// Does not wait for the server.
  ~Tether();

  /// A new connection to the worker. Safe from any thread.
  std::shared_ptr<Channel> connect(Role role);
  /// Why the server was lost, or ended the job; empty while all is well.
  [[nodiscard]] std::string trouble() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace yoke::remote::detail
