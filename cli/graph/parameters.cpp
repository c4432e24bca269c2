#include "parameters.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

namespace yoke::cli {
namespace {

using graph::Algorithm;
using graph::Parameter;

template <class Test>
std::vector<std::string_view> algorithms_that(Test test) {
  std::vector<std::string_view> names;
  for (const Algorithm& algorithm : graph::algorithms()) {
    if (test(algorithm)) names.push_back(algorithm.name);
  }
  return names;
}

std::vector<std::string_view> algorithms_taking(const Parameter& parameter) {
  return algorithms_that(
      [&](const Algorithm& each) { return each.parameter(parameter.name) != nullptr; });
}

/// The parameter of this name in each algorithm that has one.
std::vector<const Parameter*> namesakes(const Parameter& parameter) {
  std::vector<const Parameter*> all;
  for (const Algorithm& algorithm : graph::algorithms()) {
    if (const Parameter* const found = algorithm.parameter(parameter.name)) all.push_back(found);
  }
  return all;
}

bool names_vertices(const Parameter& parameter) {
  return parameter.type == Parameter::Type::vertex || parameter.type == Parameter::Type::vertices;
}

bool names_a_file(const Parameter& parameter) {
  return parameter.type == Parameter::Type::vertex_values ||
         parameter.type == Parameter::Type::pairs;
}

std::string default_in_words(const Parameter& parameter) {
  if (!parameter.default_value) return "";
  const auto in_text = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::vector<std::uint32_t>>) {
      return fmt::to_string(fmt::join(value, ","));
    } else if constexpr (std::is_same_v<T, std::uint64_t> || std::is_same_v<T, double> ||
                         std::is_same_v<T, std::string>) {
      return fmt::to_string(value);
    } else {
      return std::string();
    }
  };
  return std::visit(in_text, *parameter.default_value);
}

/// A line for each meaning of a flag, which starts with the algorithms that give it that meaning.
std::string help_for(const Parameter& shared) {
  std::vector<std::pair<std::string, std::vector<std::string_view>>> meanings;
  for (const Algorithm& algorithm : graph::algorithms()) {
    const Parameter* const parameter = algorithm.parameter(shared.name);
    if (parameter == nullptr) continue;
    std::string help = (parameter->is_on_by_default() ? "do not " : "") + parameter->help;
    if (parameter->type == Parameter::Type::vertex_values) help += ", as rows of `id weight`";
    if (parameter->type == Parameter::Type::pairs) help += ", as rows of `id id`";
    if (const std::string value = default_in_words(*parameter); !value.empty())
      help += "; by default, " + value;
    const auto same = std::ranges::find(meanings, help, [](auto& each) { return each.first; });
    (same != meanings.end() ? *same : meanings.emplace_back(help, 0))
        .second.push_back(algorithm.name);
  }
  std::string lines;
  for (const auto& [help, takers] : meanings)
    lines += fmt::format("{}{}: {}", lines.empty() ? "" : "\n", fmt::join(takers, ", "), help);
  return lines;
}

graph::Argument parse_argument(const Parameter& parameter, const std::string& given) {
  const auto count_in = [&](const std::string& word) {
    return parse_whole_number(word, static_cast<std::uint64_t>(parameter.least),
                              parameter.largest_count);
  };
  if (parameter.type == Parameter::Type::count) return count_in(given);
  if (parameter.type == Parameter::Type::number)
    return parse_number(given, parameter.least, parameter.most);
  if (parameter.type == Parameter::Type::choice) {
    parse_choice(given, {parameter.choices.begin(), parameter.choices.end()});
    return given;
  }
  std::vector<std::uint32_t> counts;
  for (const std::string& word : split(given, ','))
    counts.push_back(
        static_cast<std::uint32_t>(word == "-1" ? parameter.largest_count : count_in(word)));
  return counts;
}

/// Refuses a value that no algorithm could take. The chosen ones have their say later.
void check_for_any_algorithm(const Parameter& parameter, const std::string& given) {
  for (const Parameter* each : namesakes(parameter)) {
    try {
      parse_argument(*each, given);
      return;
    } catch (const InputError&) {
      if (each == namesakes(parameter).back()) throw;
    }
  }
}

Value value_for(const Parameter& parameter, ParameterFlags& flags) {
  if (names_a_file(parameter)) return text(flags.files[parameter.name], "FILE");
  Value value{"X", [&](const std::string& given) {
                check_for_any_algorithm(parameter, given);
                flags.texts[parameter.name] = given;
              }};
  value.choices = parameter.choices;
  if (parameter.type == Parameter::Type::count) value.shape = "N";
  if (parameter.type == Parameter::Type::counts) value.shape = "N,N...";
  if (parameter.type == Parameter::Type::choice) value.shape = "NAME";
  return value;
}

bool may_list_vertices(const Parameter& parameter) {
  return std::ranges::count(namesakes(parameter), Parameter::Type::vertices, &Parameter::type) > 0;
}

void add_vertex_flags(const Command& command, const Parameter& parameter, ParameterFlags& flags) {
  const auto store = [&ids = flags.vertex_ids[parameter.name]](const std::string& given) {
    refuse_empty(given);
    ids.push_back(given);
  };
  if (!may_list_vertices(parameter))
    return command.option(parameter.flag, {"ID", store}, help_for(parameter));
  command.repeatable_option(parameter.flag, {"ID[,ID...]", store}, help_for(parameter));
  command.option(parameter.flag + "-file", text(flags.files[parameter.name], "FILE"),
                 "The same, from a file with an id on each line");
}

[[noreturn]] void refuse_flag_of(const std::string& flag,
                                 const std::vector<std::string_view>& takers,
                                 const graph::Combination& chosen) {
  throw InputError(
      fmt::format("{} is for {}, not for {}", flag, in_words(takers, "and"), chosen.name));
}

/// A flag goes to every chosen algorithm that can use it, and at least one must.
void check_has_a_use(const Parameter& given, const ParameterFlags& flags,
                     const graph::Combination& chosen) {
  std::string needed;
  for (const Algorithm* algorithm : chosen.algorithms) {
    const Parameter* const parameter = algorithm->parameter(given.name);
    if (parameter == nullptr) continue;
    if (flags.applies(*parameter)) return;
    needed = algorithm->parameter(parameter->qualifies)->flag;
  }
  if (needed.empty()) refuse_flag_of(given.flag, algorithms_taking(given), chosen);
  throw InputError(fmt::format("{} only goes with {}, which was not given", given.flag, needed));
}

void check_flags_of(const Algorithm& algorithm, const ParameterFlags& flags) {
  for (const Parameter& parameter : algorithm.parameters) {
    if (!flags.applies(parameter)) {
      // A search that is given no source chooses one.
      if (!parameter.is_required || names_vertices(parameter)) continue;
      throw InputError(fmt::format("{} needs {}", algorithm.name, parameter.flag));
    }
    for (const std::string& name : parameter.excludes) {
      if (!flags.has(name)) continue;
      throw InputError(
          fmt::format("give {} or {}, not both", parameter.flag, algorithm.parameter(name)->flag));
    }
  }
  std::ignore = flags.arguments(algorithm);
}

}  // namespace

bool ParameterFlags::has(const std::string& name) const {
  return (switches.contains(name) && switches.at(name)) || texts.contains(name) ||
         (vertex_ids.contains(name) && !vertex_ids.at(name).empty()) ||
         (files.contains(name) && !files.at(name).empty());
}

bool ParameterFlags::applies(const Parameter& parameter) const {
  return has(parameter.name) && (parameter.qualifies.empty() || has(parameter.qualifies));
}

graph::Arguments ParameterFlags::arguments() const {
  graph::Arguments all;
  for (const auto& [name, is_given] : switches) {
    if (is_given) all[name] = true;
  }
  return all;
}

graph::Arguments ParameterFlags::arguments(const Algorithm& algorithm) const {
  static constexpr std::array<graph::VertexPair, 1> some_pairs{};
  graph::Arguments all;
  for (const Parameter& parameter : algorithm.parameters) {
    if (!applies(parameter)) continue;
    graph::Argument& argument = all[parameter.name];
    switch (parameter.type) {
      case Parameter::Type::flag:
        argument = !parameter.is_on_by_default();
        break;
      case Parameter::Type::vertex:
        argument = std::uint64_t{0};
        break;
      case Parameter::Type::vertices:
        argument = std::span<const graph::Vertex>(some_pairs[0]).first(1);
        break;
      case Parameter::Type::pairs:
        argument = std::span<const graph::VertexPair>(some_pairs);
        break;
      case Parameter::Type::vertex_values:
        argument = std::span<const double>();
        break;
      default:
        try {
          argument = parse_argument(parameter, texts.at(parameter.name));
        } catch (const InputError& error) {
          throw InputError(parameter.flag, error.what());
        }
    }
  }
  return all;
}

void add_parameter_flags(const Command& command, ParameterFlags& flags) {
  std::set<std::string> declared;
  for (const Algorithm& algorithm : graph::algorithms()) {
    for (const Parameter& parameter : algorithm.parameters) {
      if (!declared.insert(parameter.name).second) continue;
      if (parameter.type == Parameter::Type::flag) {
        command.flag(parameter.flag, flags.switches[parameter.name], help_for(parameter));
      } else if (names_vertices(parameter)) {
        add_vertex_flags(command, parameter, flags);
      } else {
        command.option(parameter.flag, value_for(parameter, flags), help_for(parameter));
      }
    }
  }
}

void check_parameter_flags(const Command& command, const ParameterFlags& flags,
                           const graph::Combination& chosen) {
  for (const Algorithm& any : graph::algorithms()) {
    for (const Parameter& parameter : any.parameters) {
      if (flags.has(parameter.name)) check_has_a_use(parameter, flags, chosen);
    }
  }
  if (command.given("--pile-width") && !chosen.needs.priorities) {
    refuse_flag_of("--pile-width",
                   algorithms_that([](const Algorithm& each) { return each.needs.priorities; }),
                   chosen);
  }
  for (const Algorithm* algorithm : chosen.algorithms) check_flags_of(*algorithm, flags);
}

}  // namespace yoke::cli
