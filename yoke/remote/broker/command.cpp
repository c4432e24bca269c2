#include <array>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <yoke/core/error.hpp>
#include <yoke/remote/broker/command.hpp>
#include <yoke/remote/jobs/process.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail::broker {
namespace {

constexpr std::chrono::seconds longest_command{60};

Descriptor memory_file(const std::string& text) {
  Descriptor file(::memfd_create("yoke", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text)) {
    throw Error("cannot make a file in memory: " + describe_errno());
  }
  return file;
}

std::string read_to_end(const Descriptor& file) {
  Deadline deadline(longest_command);
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (true) {
    deadline.await(file.readable());
    const ssize_t size = ::read(file.get(), piece.data(), piece.size());
    if (size == 0) return text;
    if (size > 0) text.append(piece.data(), size);
    if (size < 0 && errno != EINTR) throw Error(describe_errno());
  }
}

std::vector<std::string> environment_of(const Invocation& invocation) {
  std::vector<std::string> all = invocation.environment;
  for (const std::string name : {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER"}) {
    const char* const value = std::getenv(name.c_str());
    const auto sets_it = [&](const std::string& each) { return each.starts_with(name + '='); };
    if (value != nullptr && std::ranges::none_of(all, sets_it)) all.push_back(name + '=' + value);
  }
  return all;
}

pid_t start_command(const Invocation& invocation, int input, int output, int errors) {
  try {
    return start_process({invocation.words,
                          {{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {errors, STDERR_FILENO}},
                          environment_of(invocation)});
  } catch (const std::system_error& error) {
    throw MissingCommand(fmt::format("cannot run {}: {}; it must be on PATH, with Slurm's commands",
                                     invocation.words.front(), error.code().message()));
  }
}

bool ends_well(pid_t pid) {
  const std::optional<int> status = wait_for_process(pid);
  return status && WIFEXITED(*status) && WEXITSTATUS(*status) == 0;
}

std::string complaint_in(const Descriptor& errors) {
  ::lseek(errors.get(), 0, SEEK_SET);
  std::string text = read_to_end(errors);
  std::ranges::replace(text, '\n', ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.empty() ? "it gave no cause" : text;
}

}  // namespace

std::string run_command(const Invocation& invocation) {
  const std::string& name = invocation.words.front();
  const Descriptor input = memory_file(invocation.input);
  const Descriptor errors = memory_file("");
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) {
    throw Error(fmt::format("cannot run {}: {}", name, describe_errno()));
  }
  const Descriptor output(pipe[0]);
  const pid_t pid = start_command(invocation, input.get(), Descriptor(pipe[1]).get(), errors.get());

  std::string text;
  try {
    text = read_to_end(output);
  } catch (const Error& error) {
    ::kill(-pid, SIGKILL);
    ends_well(pid);
    throw Error(fmt::format("{} did not finish: {}", name, error.what()));
  }
  if (!ends_well(pid)) throw Error(fmt::format("{} failed: {}", name, complaint_in(errors)));
  if (!invocation.fatal_complaint.empty()) {
    const std::string complaint = complaint_in(errors);
    if (complaint.find(invocation.fatal_complaint) != std::string::npos) {
      throw Error(fmt::format("{} failed: {}", name, complaint));
    }
  }
  return text;
}

}  // namespace yoke::remote::detail::broker
