#pragma once

#include <string>
#include <vector>

#include <yoke/core/error.hpp>

namespace yoke::remote::detail::broker {

/// The command could not even be started, so Slurm was not asked.
class MissingCommand : public Error {
 public:
  using Error::Error;
};

struct Invocation {
  std::vector<std::string> words;
  /// As NAME=VALUE. Of this process's variables only those that find Slurm are passed on, since
  /// others, such as SQUEUE_STATES, would change what a command does.
  std::vector<std::string> environment;
  std::string input;
  /// If its standard error has this text, it has failed, whatever its exit status.
  std::string fatal_complaint;
};

/// Runs one of Slurm's commands, with no shell, and gives its output. Throws Error if it fails or
/// takes over a minute; it may have had its effect all the same.
std::string run_command(const Invocation& invocation);

}  // namespace yoke::remote::detail::broker
