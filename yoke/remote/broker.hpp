#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <yoke/remote/costs.hpp>

namespace yoke::remote {

namespace detail::broker {
class BrokerLoop;
}

struct BrokerOptions {
  std::string partition = "yoke";  ///< Where placeholders run.
  double interval_seconds = 5;
  /// How long to wait for placeholders to serve, and then for the job to start.
  int patience_seconds = 90;
  Costs costs;
  bool dry_run = false;  ///< Steps are logged but not taken, and no lock is needed.
  std::filesystem::path lock_file = "/run/yoke-broker.lock";
  /// A folder that all nodes share, for tokens. Empty for each user's home.
  std::filesystem::path share;

  /// The command that starts a process which passes its further arguments to `run_placeholder`.
  std::vector<std::string> placeholder_command;
  std::vector<std::string> placeholder_environment;  ///< As NAME=VALUE.
  std::size_t placeholder_memory = std::size_t{4} << 30;
  std::string placeholder_log = "/dev/null";  ///< As for sbatch --output.

  /// Receives a line for each step and each failure, as ServerOptions::log does. A dry run calls it
  /// directly.
  std::function<void(const std::string&)> log;
  /// Lets jobs borrow under a version of Slurm that this Yoke does not know.
  bool any_version = false;
  /// Under backfill, lets jobs borrow even while most jobs of their partition want one GPU.
  bool always_borrow = false;
};

/// Something in a site's settings that keeps jobs from borrowing, or would harm them.
struct SiteFinding {
  bool must_change = false;  ///< Otherwise the broker works, but for fewer jobs or less safely.
  std::string advice;        ///< What is wrong and what to change, in sentences.
};

/// Tests Slurm's settings and this machine for a broker with these options. It changes nothing.
/// What must change comes first. Throws Error if Slurm cannot be read.
///
/// ```cpp
/// using namespace yoke::remote;
/// for (const SiteFinding& finding : check_site({.placeholder_command = {"/usr/bin/yoke"}})) {
///   std::cout << finding.advice << '\n';
/// }
/// ```
std::vector<SiteFinding> check_site(const BrokerOptions& options);

/// A broker starts Slurm's waiting jobs on borrowed GPUs, as docs/remote-broker.md describes. It
/// keeps all its state in Slurm, so one may take over from another that was killed at any point.
///
/// ```cpp
/// yoke::remote::Broker broker({.dry_run = true,
///                              .placeholder_command = {"yoke", "remote", "placeholder", "--"},
///                              .log = [](const std::string& line) { std::puts(line.c_str()); }});
/// broker.round();  // Logs what it would do.
/// ```
class Broker {
 public:
  /// Throws Error if another holds the lock file.
  explicit Broker(BrokerOptions options);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  /// Reads Slurm and takes the next steps. False if one failed. Throws Error if Slurm cannot be
  /// read, and InputError if it has no lending partition.
  bool round();
  /// Takes rounds until `stop`, whether or not Slurm answers. Then it restores the jobs that have
  /// not started, and throws Error if it cannot.
  void run();
  /// Safe from any thread, and from a signal handler.
  void stop() noexcept;

 private:
  std::unique_ptr<detail::broker::BrokerLoop> loop_;
};

/// The main function of a placeholder job. It takes over SIGTERM. `worker_command` is as for a
/// Server, and must ignore SIGTERM, which Slurm sends to every process of a job. Throws Error if it
/// cannot serve.
void run_placeholder(const std::vector<std::string>& words,
                     const std::vector<std::string>& worker_command,
                     const std::function<void(const std::string&)>& log);

}  // namespace yoke::remote
