#include <csignal>
#include <memory>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker.hpp>
#include <yoke/remote/server.hpp>

#include "../common/report.hpp"
#include "../common/terminal.hpp"
#include "commands.hpp"
#include "costs.hpp"
#include "shared.hpp"
#include "stop_on_signal.hpp"

namespace yoke::cli {
namespace {

using remote::Broker;
using remote::BrokerOptions;
using remote::run_placeholder;

constexpr const char* broker_footer =
    R"(Run one for each cluster, as root, where Slurm's commands are on PATH. A job opts in with
`sbatch --comment=yoke`, and starts its program with `yoke remote run`. The broker may be
killed and started again at any time. docs/remote-operators.md has Slurm's settings.

Examples:
  yoke remote broker --check
  yoke remote broker --dry-run
  yoke remote broker --partition yoke --share /scratch/yoke)";

constexpr double an_hour = 3600;
constexpr std::uint64_t a_day = 86400;

struct BrokerFlags {
  BrokerOptions options;
  bool once = false;
  bool check = false;
};

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void preview(BrokerOptions options) {
  bool has_spoken = false;
  options.log = [&has_spoken](const std::string& line) {
    has_spoken = true;
    print(printable(line) + '\n');
  };
  if (!Broker(options).round()) throw Error("some jobs could not be judged");
  if (!has_spoken) print("Nothing to do: no job that opted in is waiting, or needs a step.\n");
}

void check(const BrokerOptions& options) {
  std::uint64_t faults = 0;
  for (const auto& [must_change, advice] : remote::check_site(options)) {
    faults += must_change ? 1 : 0;
    print(fmt::format("{}: {}\n", must_change ? "change" : "note", printable(advice)));
  }
  if (faults > 0) throw Error(counted(faults, "setting") + " must change before the broker runs");
  print("The broker can run with these settings.\n");
}

void broker(const BrokerFlags& flags) {
  remote::require_gpu_support();
  BrokerOptions options = flags.options;
  options.placeholder_command = {own_program(), "remote", "placeholder", "--"};
  if (flags.check) return check(options);
  if (options.dry_run) return preview(options);

  options.log = write_log_line;
  std::signal(SIGPIPE, SIG_IGN);  // The broker must outlive whoever reads the log.
  Broker broker(options);
  if (flags.once) {
    if (!broker.round()) throw Error("a step failed");
    return;
  }
  const StopOnSignal stopper(broker);
  broker.run();
}

void add_placeholder_commands(const Command& parent) {
  const auto words = std::make_shared<std::vector<std::string>>();
  const Command command = parent.hidden_subcommand("placeholder");
  command.program_arguments(*words, "From the broker");
  on_remote_run(command, [words] {
    run_placeholder(*words, {own_program(), "remote", "placeholder-worker"}, write_log_line);
  });
  on_remote_run(parent.hidden_subcommand("placeholder-worker"), [] {
    std::signal(SIGTERM, SIG_IGN);
    remote::run_worker();
  });
}

void add_placeholder_flags(const Command& command, BrokerOptions& options) {
  const Value setting{"NAME=VALUE", [&options](const std::string& text) {
                        if (text.starts_with('=') || text.find('=') == std::string::npos) {
                          throw InputError("'" + text + "' is not a setting; write NAME=VALUE");
                        }
                        options.placeholder_environment.push_back(text);
                      }};
  const Command section = command.section("The jobs that hold borrowed GPUs");
  section.option("--partition", text(options.partition, "NAME"),
                 "Where they run; by default, " + options.partition);
  section.option("--share", text(options.share, "FOLDER"),
                 "For tokens: one that all nodes share, with mode 1777;\n"
                 "by default, each user's home");
  section.repeatable_option("--env", setting, "A variable for them; it may repeat");
  section.option("--placeholder-memory", byte_size(options.placeholder_memory),
                 "The host memory of each; by default, 4G");
  section.option("--placeholder-log", text(options.placeholder_log, "PATTERN"),
                 "As for sbatch --output; by default, " + options.placeholder_log);
}

}  // namespace

void add_broker_command(const Command& parent) {
  const auto flags = std::make_shared<BrokerFlags>();
  BrokerOptions& options = flags->options;
  const Command command =
      parent.subcommand("broker", "Start Slurm's waiting jobs on borrowed GPUs", broker_footer);
  command.flag("--check", flags->check, "Test Slurm's settings, and say what to change");
  command.flag("--dry-run", options.dry_run, "Say what one round would do, and change nothing");
  command.flag("--once", flags->once, "Take one round");
  command.flag("--any-version", options.any_version,
               "Lend even under a version of Slurm that is not known");
  command.option("--interval", number(options.interval_seconds, 0.1, an_hour).shown_as("SECONDS"),
                 fmt::format("Between rounds; by default, {}", options.interval_seconds));
  command.option("--patience", whole_number(options.patience_seconds, 1, a_day).shown_as("SECONDS"),
                 fmt::format("For a job to start; by default, {}", options.patience_seconds));
  command.option("--lock-file", text(options.lock_file, "FILE"),
                 "Keeps out a second broker; by default,\n" + options.lock_file.string());
  add_placeholder_flags(command, options);
  add_policy_flags(command, options.costs, options.always_borrow);
  on_service_run(command, [flags] { broker(*flags); });
  add_placeholder_commands(parent);
}

}  // namespace yoke::cli
