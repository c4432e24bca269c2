#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../common/outline.hpp"

/// Scripts that complete commands, options and their choices, and any other value as a file.
namespace yoke::cli {

/// The program, and all of its commands that are not hidden, each before its own.
using Outlines = std::vector<Outline>;

std::string bash_script(const Outlines& commands);
std::string zsh_script(const Outlines& commands);
std::string fish_script(const Outlines& commands);

/// `text` with a backslash before each of the `special` characters.
inline std::string escaped(const std::string& text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

}  // namespace yoke::cli
