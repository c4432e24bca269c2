#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scripts.hpp"

namespace yoke::cli {
namespace {

/// It needs nothing of the bash-completion package.
constexpr const char* bash_driver = R"sh(
_yoke() {
  # Bash cuts words at = and :, so put together again those with no blank between them.
  local line=${COMP_LINE:0:COMP_POINT} piece words=()
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $line == [[:space:]]* || ${#words[@]} == 0 ]]; then
      words+=("$piece")
    else
      words[-1]+=$piece
    fi
    line=${line#*"$piece"}
  done

  local command=yoke commands flags program word option= position=0 ended=
  local -a arguments
  local -A values
  _yoke_outline
  for word in "${words[@]:1:${#words[@]}-2}"; do
    if [[ $option || -z $word ]]; then
      option=
    elif [[ -z $ended && $word == -- ]]; then
      ended=1
    elif [[ -z $ended && $word == -?* ]]; then
      [[ -z ${values[$word]+set} ]] || option=$word
    elif [[ " $commands " == *" $word "* ]]; then
      command+=" $word"
      _yoke_outline
    else
      position=$((position + 1))
      [[ -z $program ]] || ended=1
    fi
  done

  local choices
  word=${words[-1]}
  COMPREPLY=()
  if [[ $option ]]; then
    choices=${values[$option]}
  elif [[ -z $ended && $word == --*=* ]]; then
    choices=${values[${word%%=*}]-}
  elif [[ -z $ended && $word == -* ]]; then
    choices="$flags ${!values[*]}"
  elif [[ $program && $position == 0 && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$2")
    return
  else
    choices=${commands:-${arguments[position]-}}
  fi
  if [[ $choices ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
  else
    compopt -o default
  fi
}

complete -F _yoke yoke
)sh";

/// Names and choices are plain words, which need no escapes.
std::string bash_case(const Outline& command) {
  std::string names;
  for (const Outline& each : command.commands) names += each.words.back() + ' ';
  std::string flags;
  std::string values;
  for (const Outline::Option& option : command.options) {
    for (const std::string& name : option.names) {
      if (option.shape.empty()) {
        flags += name + ' ';
      } else {
        values += fmt::format("[{}]='{}' ", name, fmt::join(option.choices, " "));
      }
    }
  }
  std::string arguments;
  for (const Outline::Argument& argument : command.arguments) {
    arguments += fmt::format("'{}' ", fmt::join(argument.choices, " "));
  }
  return fmt::format(
      "    '{}')\n"
      "      commands='{}' program={} arguments=({})\n"
      "      flags='{}'\n"
      "      values=({}) ;;\n",
      fmt::join(command.words, " "), names, command.takes_program ? "1" : "", arguments, flags,
      values);
}

}  // namespace

std::string bash_script(const Outlines& commands) {
  std::string script =
      "# Written by `yoke completion bash`.\n\n_yoke_outline() {\n  case $command in\n";
  for (const Outline& command : commands) script += bash_case(command);
  return script + "  esac\n}\n" + bash_driver;
}

}  // namespace yoke::cli
