#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scripts.hpp"

namespace yoke::cli {
namespace {

constexpr const char* fish_beginning = R"sh(# Written by `yoke completion fish`.

# Whether the words before the cursor begin with these.
function __yoke_in
    set -l words (commandline -opc)
    set words[1] yoke
    test "$words[1..$(count $argv)]" = "$argv"
end

# Whether they are just these.
function __yoke_at
    __yoke_in $argv; and test (count (commandline -opc)) = (count $argv)
end

complete -c yoke -e
)sh";

std::string fish_quoted(const std::string& text) { return '\'' + escaped(text, R"('\)") + '\''; }

std::string fish_option(const Outline::Option& option) {
  std::string rule;
  for (const std::string& name : option.names) {
    rule += name.starts_with("--") ? "-l " + name.substr(2) + ' ' : "-s " + name.substr(1) + ' ';
  }
  if (!option.choices.empty()) {
    rule += fmt::format("-x -a '{}' ", fmt::join(option.choices, " "));
  } else if (!option.shape.empty()) {
    rule += "-r -F ";
  }
  return rule + "-d " + fish_quoted(option.help);
}

std::string fish_rules(const Outline& command) {
  std::string rules = "\n";
  const std::string here = fmt::format("__yoke_{} {}", command.commands.empty() ? "in" : "at",
                                       fmt::join(command.words, " "));
  const auto add = [&](const std::string& further_condition, const std::string& rule) {
    rules += fmt::format("complete -c yoke -n '{}{}' {}\n", here, further_condition, rule);
  };
  for (const Outline& each : command.commands) {
    add("", fmt::format("-f -a {} -d {}", each.words.back(), fish_quoted(each.summary)));
  }
  for (const Outline::Option& option : command.options) {
    add(command.takes_program ? "; and not contains -- -- (commandline -opc)" : "",
        fish_option(option));
  }
  for (const Outline::Argument& argument : command.arguments) {
    if (argument.choices.empty()) continue;
    const std::string choices = fmt::format("{}", fmt::join(argument.choices, " "));
    add("; and not __fish_seen_subcommand_from " + choices, "-f -a " + fish_quoted(choices));
  }
  return rules;
}

}  // namespace

std::string fish_script(const Outlines& commands) {
  std::string script = fish_beginning;
  for (const Outline& command : commands) script += fish_rules(command);
  return script;
}

}  // namespace yoke::cli
