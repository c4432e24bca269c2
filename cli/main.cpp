#include <exception>
#include <new>
#include <string_view>

#include <yoke/core/error.hpp>

#include "commands.hpp"
#include "common/ranks.hpp"
#include "common/terminal.hpp"

namespace {

constexpr int failure = 1;
constexpr int bad_usage_or_input = 2;

void add_commands(const yoke::cli::Command& program) {
  yoke::cli::add_graph_command(program);
  yoke::cli::add_spgemm_command(program);
  yoke::cli::add_geo_command(program);
  yoke::cli::add_remote_command(program);
  yoke::cli::add_generate_command(program);
  yoke::cli::add_completion_command(program);
}

}  // namespace

int main(int argc, char** argv) {
  using yoke::cli::note;
  try {
    const auto run = [&] { yoke::cli::run_command_line(argc, argv, add_commands); };
    // A rank can start MPI only once, and under `yoke remote run` that is for its program to do.
    if (argc > 1 && argv[1] == std::string_view("remote")) {
      run();
    } else {
      yoke::cli::with_all_ranks(run);
    }
    return 0;
  } catch (const yoke::InputError& error) {
    note(error.what());
    return bad_usage_or_input;
  } catch (const std::bad_alloc&) {
    note("the system has no more memory to give");
  } catch (const std::exception& error) {
    note(error.what());
  }
  return failure;
}
