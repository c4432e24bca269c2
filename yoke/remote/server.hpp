#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <yoke/remote/place.hpp>

namespace yoke::remote {

namespace detail {
class Listener;
}

struct ServerOptions {
  Place listen{"127.0.0.1", default_port};  ///< Port 0 takes any that is free.
  /// If it does not exist, it is created so that only its owner can read it. Empty for the default.
  std::filesystem::path token_file;
  /// By default, TLS is used unless the address is loopback.
  enum class Tls : std::uint8_t { automatic, on, off } tls = Tls::automatic;
  std::size_t max_jobs = 16;
  std::size_t max_connections = 256;
  std::size_t job_memory = 0;  ///< The GPU memory that each job may allocate; 0 for no limit.
  /// The command that starts a process which calls `run_worker`. It is run once for each job.
  std::vector<std::string> worker_command;
  /// Receives a line for each job and each refused connection, on a thread of its own. The server
  /// never waits for it. If it can block, it must own everything that it uses.
  std::function<void(const std::string&)> log;
};

/// A server lends this machine's GPUs to the clients that have its token.
///
/// ```cpp
/// yoke::remote::Server server({.listen = {"0.0.0.0", 7463},
///                              .worker_command = {"yoke", "remote", "worker"}});
/// server.run();  // Until another thread calls server.stop().
/// ```
class Server {
 public:
  /// Starts listening. Throws InputError or Error if it cannot.
  explicit Server(ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] Place place() const;
  [[nodiscard]] bool uses_tls() const;
  [[nodiscard]] const std::filesystem::path& token_file() const;
  /// Why the server last had to end a job, as when its worker died; empty if it never has.
  [[nodiscard]] std::string last_failure() const;

  /// Logs a warning with the cause if this machine has no GPU to lend. It starts the driver, but
  /// opens no GPU.
  void log_if_no_gpu() const;
  /// Serves until `stop`, and then ends the jobs that are left.
  void run();
  /// Safe from any thread, and from a signal handler.
  void stop() noexcept;

 private:
  std::unique_ptr<detail::Listener> listener_;
};

/// The main function of a process that a Server has started for one job.
void run_worker();

/// Throws Error if Yoke was built without the CUDA 13 toolkit, and so cannot lend or borrow GPUs.
void require_gpu_support();

}  // namespace yoke::remote
