#include <array>
#include <fstream>

#include <fmt/format.h>
#include <glob.h>

#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/broker/submission.hpp>
#include <yoke/remote/broker/text.hpp>

namespace yoke::remote::detail::broker {
namespace {

/// Slurm's own limit on a script is 4 MB by default. Of a job's output, only the end is searched.
constexpr std::uintmax_t most_bytes_read = std::uintmax_t{1} << 25;

/// The file, or its end if it is long. None unless it is a regular file that can be read.
std::optional<std::string> end_of_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return std::nullopt;
  std::string text(std::min(size, most_bytes_read), '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(size - text.size()));
  if (!file.read(text.data(), std::ssize(text))) return std::nullopt;
  return text;
}

std::string show_job(SlurmJobId job) {
  return run_command({{"scontrol", "--all", "show", "job", std::to_string(job)}});
}

bool asks_srun_for_gpus(const std::string& variable) {
  const std::string name = variable.substr(0, variable.find('='));
  if (contains({"SLURM_GRES", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND"}, name)) {
    return variable.find("gpu") != std::string::npos;
  }
  return contains(
      {"SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK",
       "SLURM_GPU_BIND", "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES"},
      name);
}

using ShellWords = std::vector<std::string>;

/// A script's commands, without comments and quotes. This is no shell: it finds what a plain script
/// does, and a job in which it misses something is requeued if that makes it fail.
std::vector<ShellWords> commands_in(const std::string& script) {
  std::vector<ShellWords> commands(1);
  for (const std::string& line : split(script, "\n")) {
    if (trimmed(line).starts_with('#')) continue;
    std::string word;
    for (const char c : line + (line.ends_with('\\') ? ' ' : ';')) {
      const bool ends_command = std::string_view(";|&`").find(c) != std::string_view::npos;
      if (!ends_command && std::string_view(" \t\r()\\").find(c) == std::string_view::npos) {
        if (c != '"' && c != '\'') word += c;
        continue;
      }
      if (!word.empty()) commands.back().push_back(std::exchange(word, {}));
      if (ends_command && !commands.back().empty()) commands.emplace_back();
    }
  }
  return commands;
}

/// The program that a word would name, also as the value of a variable.
std::string program_in(const std::string& word) { return word.substr(word.find_last_of("/=") + 1); }

/// MPI's launchers call srun.
bool starts_steps(const std::string& word) {
  return contains({"srun", "mpirun", "mpiexec"}, program_in(word));
}

bool is_gpu_option(const std::string& word) {
  constexpr std::array<std::string_view, 7> stems{
      "-G", "--gpus", "--gres", "--gpu-bind", "--ntasks-per-gpu", "--ntasks-per-tres", "--tres-"};
  return !word.starts_with("--gres-flags") && !word.ends_with("=none") &&
         std::ranges::any_of(stems, [&](std::string_view stem) { return word.starts_with(stem); });
}

std::string obstacle_in_command(const ShellWords& words) {
  bool is_in_srun = false;
  bool is_printed = false;
  for (const std::string& word : words) {
    if (is_in_srun && is_gpu_option(word)) {
      return fmt::format("its script gives srun {}, which a lower request would not meet", word);
    }
    if (program_in(word) == "srun") is_in_srun = true;
    if (program_in(word) == "yoke") is_in_srun = false;  // The rest is the program's.
    if (contains({"echo", "printf", "printenv"}, word)) is_printed = true;
    if (!is_printed && word.find("SLURM_GPUS_ON_NODE") != std::string::npos) {
      return "its script reads SLURM_GPUS_ON_NODE, which would not count borrowed GPUs";
    }
  }
  return "";
}

/// From `scontrol show job`. What Slurm has not filled in, such as %N, becomes a wildcard.
std::string pattern_of_errors(const std::string& job) {
  std::string name;
  for (const std::string key : {"\n   StdErr=", "\n   StdOut="}) {
    const std::size_t line = job.rfind(key);
    if (line == std::string::npos || !name.empty()) continue;
    const std::size_t first = line + key.size();
    name = job.substr(first, job.find('\n', first) - first);
  }
  std::string pattern;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '%') {
      at = std::min(name.find_first_not_of("0123456789", at + 1), name.size());
      pattern += '*';
    } else {
      pattern +=
          std::string_view("*?[\\").find(name[at]) == std::string_view::npos ? name[at] : '?';
    }
  }
  return pattern;
}

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> files;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  return files;
}

}  // namespace

Submission read_submission(SlurmJobId job, const std::filesystem::path& state_folder) {
  const auto folder = state_folder / fmt::format("hash.{}/job.{}", job % 10, job);
  const auto script = end_of_file(folder / "script");
  Submission submission{
      .script =
          script ? *script
                 : run_command({{"scontrol", "write", "batch_script", std::to_string(job), "-"}}),
      .has_tasks_per_gpu = show_job(job).find("NtasksPerTRES=") != std::string::npos};
  // A count of 32 bits, and then that many variables, each ended by a zero byte.
  const auto environment = end_of_file(folder / "environment");
  if (environment && environment->size() >= sizeof(std::uint32_t)) {
    auto variables = split(environment->substr(sizeof(std::uint32_t)), std::string(1, '\0'));
    std::erase_if(variables, [](const std::string& each) { return !asks_srun_for_gpus(each); });
    submission.srun_variables = std::move(variables);
  }
  return submission;
}

std::string obstacle_in(const Submission& submission) {
  if (submission.has_tasks_per_gpu) {
    return "it has --ntasks-per-gpu, so a lower request would give it fewer tasks";
  }
  bool calls_srun = false;
  for (const ShellWords& words : commands_in(submission.script)) {
    if (std::string obstacle = obstacle_in_command(words); !obstacle.empty()) return obstacle;
    calls_srun = calls_srun || std::ranges::any_of(words, starts_steps);
  }
  if (!calls_srun) return "";
  if (!submission.srun_variables) {
    return "it calls srun, and the broker cannot tell what that would ask for, as it cannot read "
           "Slurm's StateSaveLocation";
  }
  if (submission.srun_variables->empty()) return "";
  return fmt::format(
      "it calls srun, which would take {} from its environment and fail; with --gres=gpu:N in "
      "place of that option, it could borrow",
      submission.srun_variables->front());
}

bool has_refused_step(SlurmJobId job) {
  const std::string refusal = fmt::format("Unable to create step for job {}: ", job);
  for (const std::string& file : files_matching(pattern_of_errors(show_job(job)))) {
    const std::string output = end_of_file(file).value_or("");
    // A step that comes too late is refused as well, but not for what it asks.
    const std::size_t at = output.find(refusal);
    if (at != std::string::npos &&
        !std::string_view(output).substr(at + refusal.size()).starts_with("Job/step already")) {
      return true;
    }
  }
  return false;
}

}  // namespace yoke::remote::detail::broker
