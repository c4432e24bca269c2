#include "command.hpp"

#include <algorithm>
#include <utility>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <yoke/core/error.hpp>

#include "ranks.hpp"
#include "terminal.hpp"

namespace yoke::cli {
namespace {

constexpr std::size_t help_column = 34;
constexpr const char* program_argument = "PROGRAM";

constexpr const char* program_footer = R"(Each command has its own --help.

Examples:
  yoke generate road-18 -o roads.mtx
  yoke graph sssp roads.mtx --source 1000 -o routes.tsv
  yoke spgemm roads.mtx --semiring min-plus -o two-hops.mtx)";

// Such a run must still keep the actions, as they own the targets that values are stored in.
bool parses_only = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

Outline::Option outline_of(const std::string& names, std::string help, const Value& value = {}) {
  std::ranges::replace(help, '\n', ' ');
  return {split(names, ','), std::move(help), value.shape, value.choices};
}

CLI::Option* add_value(CLI::App& app, const std::string& names, const Value& value,
                       const std::string& help) {
  const std::string name = split(names, ',').back();
  const CLI::callback_t store = [=](const CLI::results_t& given) {
    try {
      for (const std::string& text : given) value.store(text);
    } catch (const InputError& error) {
      throw InputError(name, error.what());
    }
    return true;
  };
  return app.add_option(names, store, help)->configurable(!value.is_input_path);
}

/// What ranks must agree on, in an order that does not depend on how the command line was written.
std::vector<std::string> settings_of(const CLI::App& app) {
  std::vector<std::string> settings{app.get_name()};
  for (const CLI::Option* option : app.get_options()) {
    std::string setting = option->get_name();
    const bool is_own = setting == "--device" || setting == "--threads" || setting == "--memory";
    if (option->count() == 0 || is_own) continue;
    if (option->get_configurable() && option->get_expected_min() > 0) {
      for (const std::string& value : option->results()) setting += " " + value;
    }
    settings.push_back(setting);
  }
  return settings;
}

/// The words that start the chosen command, such as "yoke graph".
std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + chosen_command(*chosen.front());
}

/// Whether the command line ends at one that only groups others, as `yoke` and `yoke geo` do.
bool lacks_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  if (!chosen.empty()) return lacks_command(*chosen.front());
  return !app.get_subcommands([](const CLI::App*) { return true; }).empty();
}

/// If the chosen command takes another program's command line, gives it those words, which CLI11
/// would read as options, commands and lists. Returns how many words are left to parse.
int set_program_aside(CLI::App& app, int argc, const char* const* argv) {
  CLI::App* command = &app;
  int own = 1;
  for (; own < argc; ++own) {
    const auto named =
        command->get_subcommands([&](CLI::App* each) { return each->get_name() == argv[own]; });
    if (named.empty()) break;
    command = named.front();
  }
  CLI::Option* const program = command->get_option_no_throw(program_argument);
  if (program == nullptr) return argc;

  const auto is_at_mark = [&] { return own < argc && argv[own] == std::string_view("--"); };
  while (own < argc && argv[own][0] == '-' && !is_at_mark()) {
    const CLI::Option* const option = command->get_option_no_throw(argv[own++]);
    if (option != nullptr && option->get_expected_min() > 0 && own < argc && !is_at_mark()) ++own;
  }
  for (int i = is_at_mark() ? own + 1 : own; i < argc; ++i) program->add_result(argv[i]);
  return own;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::string& footer) const {
  Outline& outline = outline_->commands.emplace_back(Outline{outline_->words, summary});
  outline.words.push_back(name);
  return {*app_->add_subcommand(name, summary)->footer(footer), outline};
}

Command Command::hidden_subcommand(const std::string& name) const {
  Command command = subcommand(name, "", "");
  command.app_->group("");
  command.outline_->hidden = true;
  return command;
}

Command Command::section(const std::string& heading) const {
  Command section = *this;
  section.heading_ = heading;
  return section;
}

void Command::argument(const Value& value, const std::string& help) const {
  add_value(*app_, value.shape, value, help)->required()->option_text(" ");
  outline_->arguments.push_back({value.shape, value.choices});
}

void Command::optional_argument(const Value& value, const std::string& help) const {
  add_value(*app_, value.shape, value, help)->option_text(" ");
  outline_->arguments.push_back({value.shape, value.choices});
}

void Command::program_arguments(std::vector<std::string>& target, const std::string& help) const {
  const Value word{program_argument,
                   [&target](const std::string& text) { target.push_back(text); }};
  add_value(*app_, word.shape, word, help)->required()->take_all()->option_text("ARGS...");
  outline_->takes_program = true;
}

void Command::option(const std::string& names, const Value& value, const std::string& help) const {
  CLI::Option* const option = add_value(*app_, names, value, help);
  option->type_name(value.shape)->option_text(value.shape)->take_last()->group(heading_);
  outline_->options.push_back(outline_of(names, help, value));
}

void Command::repeatable_option(const std::string& names, const Value& value,
                                const std::string& help) const {
  option(names, value, help);
  app_->get_option(split(names, ',').back())->take_all();
}

void Command::flag(const std::string& names, bool& target, const std::string& help) const {
  app_->add_flag(names, target, help)->group(heading_);
  outline_->options.push_back(outline_of(names, help));
}

void Command::on_run(std::function<void()> action) const {
  on_run_alone([app = app_, action = std::move(action)] {
    refuse_differing_settings(settings_of(*app));
    action();
  });
}

void Command::on_run_alone(std::function<void()> action) const {
  app_->callback([action = std::move(action)] {
    if (!parses_only) action();
  });
}

bool Command::given(const std::string& name) const { return app_->count(name) > 0; }

void run_command_line(int argc, const char* const* argv, void (*declare)(const Command& program)) {
  CLI::App app("Sparse and irregular computing on GPUs and CPUs.", "yoke");
  app.set_version_flag("--version", "yoke " YOKE_VERSION);
  app.get_formatter()->column_width(help_column);
  app.require_subcommand(0, 1);
  Outline outline{.words = {app.get_name()}};
  outline.options.push_back(outline_of("--version", "Print the version"));
  declare(Command(app, outline));
  app.footer(program_footer);
  if (argc > 1 && argv[1] == std::string_view("--parse-only")) {
    parses_only = true;
    --argc;
    ++argv;
  }
  try {
    app.parse(set_program_aside(app, argc, argv), argv);
    if (lacks_command(app)) throw InputError("name a command\n\n" + app.help());
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + '\n');
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what() + ("; see `" + chosen_command(app) + " --help`"));
  }
}

}  // namespace yoke::cli
