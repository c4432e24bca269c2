#include <memory>

#include "commands.hpp"
#include "common/terminal.hpp"
#include "completion/scripts.hpp"

namespace yoke::cli {
namespace {

constexpr const char* completion_footer = R"(Examples:
  yoke completion bash > ~/.local/share/bash-completion/completions/yoke
  yoke completion zsh > ~/.zfunc/_yoke    # a folder on fpath
  yoke completion fish > ~/.config/fish/completions/yoke.fish)";

void list_visible(Outline command, Outlines& all) {
  command.commands.remove_if([](const Outline& each) { return each.hidden; });
  all.push_back(command);
  for (const Outline& each : command.commands) list_visible(each, all);
}

}  // namespace

void add_completion_command(const Command& program) {
  const Command command =
      program.subcommand("completion", "Print a script with which a shell completes these commands",
                         completion_footer);
  const auto script = std::make_shared<decltype(&bash_script)>();
  const Value shell =
      one_of(*script, {{"bash", &bash_script}, {"zsh", &zsh_script}, {"fish", &fish_script}});
  command.argument(shell.shown_as("SHELL"), "bash, zsh or fish");
  command.on_run([program, script] {
    Outlines commands;
    list_visible(program.outline(), commands);
    print((*script)(commands));
  });
}

}  // namespace yoke::cli
