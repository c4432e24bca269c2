#include <csignal>
#include <memory>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/server.hpp>

#include "../common/report.hpp"
#include "../common/terminal.hpp"
#include "commands.hpp"
#include "shared.hpp"
#include "stop_on_signal.hpp"

namespace yoke::cli {
namespace {

constexpr const char* serve_footer =
    R"(Whoever has the token can run code on this machine's GPUs, as you. Copy its file only to
the machines that may borrow them. Ctrl-C or SIGTERM ends the server and the jobs on it;
`yoke remote drain` moves them away first.

Examples:
  yoke remote serve
  yoke remote serve --listen 0.0.0.0:7463 --max-jobs 4 --job-memory 20G)";

constexpr std::size_t max_limit = 1 << 16;

struct ServeFlags {
  remote::ServerOptions options;
  bool tls = false;
  bool no_tls = false;
  bool json = false;
};

remote::ServerOptions options_of(const ServeFlags& flags) {
  using Tls = remote::ServerOptions::Tls;
  if (flags.tls && flags.no_tls) throw InputError("give only one of --tls and --no-tls");
  remote::ServerOptions options = flags.options;
  if (flags.tls) options.tls = Tls::on;
  if (flags.no_tls) options.tls = Tls::off;
  options.worker_command = {std::filesystem::read_symlink("/proc/self/exe"), "remote", "worker"};
  options.log = write_log_line;
  return options;
}

std::string greeting(const remote::Server& server, bool json) {
  const std::string token_file = server.token_file();
  const std::string address = to_string(server.place());
  if (!json) {
    return fmt::format("Listening on {} {} TLS. The token is in {}\n", address,
                       server.uses_tls() ? "with" : "without", printable(token_file));
  }
  Report report;
  report.record("address", address);
  report.record("host", server.place().host);
  report.record("port", std::uint64_t{server.place().port});
  report.record("tls", server.uses_tls());
  report.record("token_file", token_file);
  return report.json();
}

void serve(const ServeFlags& flags) {
  remote::require_gpu_support();
  const remote::ServerOptions options = options_of(flags);
  std::signal(SIGPIPE, SIG_IGN);  // The jobs must outlive whoever reads the log.
  remote::Server server(options);
  const StopOnSignal stopper(server);
  server.log_if_no_gpu();
  print(greeting(server, flags.json));
  server.run();
}

}  // namespace

void add_serve_command(const Command& parent) {
  const auto flags = std::make_shared<ServeFlags>();
  remote::ServerOptions& options = flags->options;

  const Command command = parent.subcommand("serve", "Lend this machine's GPUs", serve_footer);
  command.option(
      "--listen", server_address(options.listen),
      fmt::format("By default, {}; port 0 takes any that is free", to_string(options.listen)));
  add_token_flag(command, options.token_file, "Where the token is; it is made if there is none");
  command.flag("--tls", flags->tls, "Encrypt even on loopback");
  command.flag("--no-tls", flags->no_tls, "Do not encrypt even beyond loopback");
  command.flag("--json", flags->json, "Print the address as one JSON object");

  const Command limits = command.section("Limits");
  limits.option("--max-jobs", whole_number(options.max_jobs, 1, max_limit),
                fmt::format("Jobs at a time; by default, {}", options.max_jobs));
  limits.option("--max-connections", whole_number(options.max_connections, 1, max_limit),
                fmt::format("Connections at a time; by default, {}", options.max_connections));
  limits.option("--job-memory", byte_size(options.job_memory),
                "The GPU memory that each job may allocate, such as 20G");
  on_service_run(command, [flags] { serve(*flags); });

  on_remote_run(parent.hidden_subcommand("worker"), remote::run_worker);
}

}  // namespace yoke::cli
