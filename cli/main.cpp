#include <string_view>

#include "commands.hpp"
#include "common/ending.hpp"
#include "common/ranks.hpp"
#include "common/terminal.hpp"

namespace {

void add_commands(const yoke::cli::Command& program) {
#if YOKE_WITH_GRAPH
  yoke::cli::add_graph_command(program);
#endif
#if YOKE_WITH_SPGEMM
  yoke::cli::add_spgemm_command(program);
  yoke::cli::add_mcl_command(program);
#endif
#if YOKE_WITH_GEO
  yoke::cli::add_geo_command(program);
#endif
#if YOKE_WITH_REMOTE
  yoke::cli::add_remote_command(program);
#endif
  yoke::cli::add_generate_command(program);
  yoke::cli::add_completion_command(program);
}

}  // namespace

int main(int argc, char** argv) {
  const auto is_word = [&](int i, std::string_view word) { return argc > i && argv[i] == word; };
  // The other remote commands are services, or start a program, and have their own use for signals.
  if (!is_word(1, "remote") || is_word(2, "simulate")) yoke::cli::prepare_for_sudden_ends();
  try {
    const auto run = [&] { yoke::cli::run_command_line(argc, argv, add_commands); };
    // A rank can start MPI only once, and under `yoke remote run` that is for its program to do.
    if (is_word(1, "remote")) {
      run();
    } else {
      yoke::cli::with_all_ranks(run);
    }
    return 0;
  } catch (...) {
    const int status = yoke::cli::report_failure();
    yoke::cli::fall_silent();  // Once one rank has left, a launcher sends SIGTERM to the rest.
    return status;
  }
}
