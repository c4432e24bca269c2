#pragma once

#include <list>
#include <string>
#include <vector>

namespace yoke::cli {

/// What a command takes, as far as a shell needs to know it. Declaring a Command fills it in.
struct Outline {
  struct Option {
    std::vector<std::string> names;  ///< With their dashes.
    std::string help;                ///< On one line.
    std::string shape;               ///< Of its value; empty if it takes none.
    std::vector<std::string> choices;
  };

  struct Argument {
    std::string shape;
    std::vector<std::string> choices;
  };

  std::vector<std::string> words;  ///< That lead to it, from `yoke` on.
  std::string summary;
  bool hidden = false;
  std::vector<Option> options{{.names = {"-h", "--help"}, .help = "Print the help"}};
  std::vector<Argument> arguments;
  bool takes_program = false;
  std::list<Outline> commands;  ///< A list, as each Command points to its own.
};

}  // namespace yoke::cli
