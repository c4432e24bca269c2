#pragma once

#include <functional>
#include <string>
#include <vector>

#include "outline.hpp"
#include "values.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace yoke::cli {

/// A handle on the program or one of its commands, for declaring what it takes. It keeps CLI11,
/// which is slow to compile, in one file.
class Command {
 public:
  Command(CLI::App& app, Outline& outline) : app_(&app), outline_(&outline) {}

  /// `footer` ends the command's help, and holds an example.
  [[nodiscard]] Command subcommand(const std::string& name, const std::string& summary,
                                   const std::string& footer) const;
  /// One that the help does not list, as it is not for people to type.
  [[nodiscard]] Command hidden_subcommand(const std::string& name) const;
  /// The same command, with further options listed under `heading` in its help.
  [[nodiscard]] Command section(const std::string& heading) const;

  /// A required argument, known by its position and shown as its value's shape.
  void argument(const Value& value, const std::string& help) const;
  /// Follows all required arguments.
  void optional_argument(const Value& value, const std::string& help) const;
  /// Another program's command line, word for word. It begins after `--`, or else at the first word
  /// that is no option. The command can have no other arguments.
  void program_arguments(std::vector<std::string>& target, const std::string& help) const;
  void option(const std::string& names, const Value& value, const std::string& help) const;
  /// An option whose value is stored each time that it is given, and not only the last.
  void repeatable_option(const std::string& names, const Value& value,
                         const std::string& help) const;
  void flag(const std::string& names, bool& target, const std::string& help) const;

  /// `action` runs if this command is chosen, once all values are stored.
  void on_run(std::function<void()> action) const;
  /// The same for a command that ranks do not share: each runs its own, and MPI is not started.
  void on_run_alone(std::function<void()> action) const;
  /// Whether the command line holds an option that has been declared.
  [[nodiscard]] bool given(const std::string& name) const;
  /// All that has been declared so far.
  [[nodiscard]] const Outline& outline() const { return *outline_; }

 private:
  CLI::App* app_;
  Outline* outline_;
  std::string heading_ = "Options";
};

/// Parses the command line by what `declare` adds to the program, and runs the command or prints
/// the help that it asks for. Throws InputError for bad usage. With `--parse-only` as its first
/// word, the command line is checked and nothing is run.
void run_command_line(int argc, const char* const* argv, void (*declare)(const Command& program));

}  // namespace yoke::cli
