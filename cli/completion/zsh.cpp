#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scripts.hpp"

namespace yoke::cli {
namespace {

/// The script works both as a file `_yoke` on fpath, and when it is sourced.
constexpr const char* zsh_ending = R"sh(
if [[ $funcstack[1] == _yoke ]]; then _yoke "$@"; else compdef _yoke yoke; fi
)sh";

/// What follows `--` is another program's command line.
constexpr const char* zsh_program = R"sh(local mark=$words[(i)--]
  if (( mark < CURRENT )); then
    shift $mark words
    (( CURRENT -= mark ))
    _normal
    return
  fi
  )sh";

std::string zsh_quoted(const std::string& text) { return '"' + escaped(text, R"("\$`)") + '"'; }

std::string zsh_value(const std::string& shape, const std::vector<std::string>& choices) {
  return fmt::format(":{}:{}", escaped(shape, ":"),
                     choices.empty() ? "_files" : fmt::format("({})", fmt::join(choices, " ")));
}

/// A call of zsh's `_arguments`.
std::string zsh_arguments(const Outline& command) {
  std::string call = command.takes_program ? zsh_program : "";
  call += "_arguments -S";
  const auto add = [&](const std::string& spec) { call += " \\\n    " + zsh_quoted(spec); };
  for (const Outline::Option& option : command.options) {
    const bool has_value = !option.shape.empty();
    for (const std::string& name : option.names) {
      add(fmt::format("*{}{}[{}]{}", name, has_value && name.starts_with("--") ? "=" : "",
                      escaped(option.help, R"([]\)"),
                      has_value ? zsh_value(option.shape, option.choices) : ""));
    }
  }
  for (const auto& [shape, choices] : command.arguments) add(zsh_value(shape, choices));
  if (command.takes_program) add("*:program:_command_names -e");
  return call;
}

/// Offers the command's own commands, or hands the rest of the line to the one that was chosen.
std::string zsh_dispatch(const Outline& command) {
  std::string body = "local -a names=(\n";
  for (const Outline& each : command.commands) {
    body += "    " + zsh_quoted(each.words.back() + ':' + each.summary) + '\n';
  }
  return body + fmt::format(R"sh(  )
  if (( CURRENT > 2 )); then
    local next=_{}_$words[2]
    shift words
    (( CURRENT-- ))
    (( $+functions[$next] )) && $next
  elif [[ $PREFIX != -* ]]; then
    _describe command names
  else
    {}
  fi)sh",
                            fmt::join(command.words, "_"), zsh_arguments(command));
}

}  // namespace

std::string zsh_script(const Outlines& commands) {
  std::string script = "#compdef yoke\n# Written by `yoke completion zsh`.\n";
  for (const Outline& command : commands) {
    script +=
        fmt::format("\n_{}() {{\n  {}\n}}\n", fmt::join(command.words, "_"),
                    command.commands.empty() ? zsh_arguments(command) : zsh_dispatch(command));
  }
  return script + zsh_ending;
}

}  // namespace yoke::cli
