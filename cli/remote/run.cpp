#include <memory>

#include <yoke/remote/run.hpp>
#include <yoke/remote/server.hpp>

#include "../common/report.hpp"
#include "../common/terminal.hpp"
#include "commands.hpp"
#include "shared.hpp"

namespace yoke::cli {
namespace {

constexpr const char* run_footer =
    R"(The program must be linked with CUDA 13's shared runtime: nvcc -cudart shared. It takes
this command's place, so its output, signals and exit status are its own.

Examples:
  yoke remote run --server gpu1:7463 -- ./train --epochs 10
  yoke remote run --name pair --server local --server gpu1:7463/1 -- ./solver
  yoke remote run --name movable -- ./solver)";

struct RunFlags {
  remote::JobOptions options;
  std::vector<std::string> words;
};

void run(const RunFlags& flags) {
  remote::require_gpu_support();
  const remote::PreparedJob job = remote::prepare_job(flags.words.front(), flags.options);
  for (const std::string& warning : job.warnings) warn(printable(warning));
  remote::exec_job(job, flags.words);
}

}  // namespace

void add_run_command(const Command& parent) {
  const auto flags = std::make_shared<RunFlags>();
  const Value place{"HOST:PORT[/GPU]", [flags](const std::string& text) {
                      flags->options.places.push_back(remote::parse_place(text));
                    }};
  const Command command =
      parent.subcommand("run", "Run a CUDA program on GPUs that may be anywhere", run_footer);
  command.program_arguments(flags->words, "The program and its arguments, after --");
  command.repeatable_option("--server", place,
                            "The program's next device; local[/GPU] for one of this\n"
                            "machine's. Without any, it has all of this machine's,\n"
                            "and under Slurm those that its job has borrowed");
  command.option("--name", text(flags->options.name, "JOB"),
                 "What `migrate` knows it by; by default, the program's name");
  command.flag("--allow-local-driver", flags->options.allow_local_driver,
               "Let code that cannot reach the job's devices use this\n"
               "machine's own driver; otherwise it ends the job");
  add_token_flag(command, flags->options.token_file,
                 "The servers' token, if it is not in the usual file");
  on_remote_run(command, [flags] { run(*flags); });
}

}  // namespace yoke::cli
