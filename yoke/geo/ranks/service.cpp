#include <map>

#include <yoke/geo/ranks/service.hpp>
#include <yoke/geo/ranks/survey.hpp>
#include <yoke/geo/tasks/triangle.hpp>

namespace yoke::geo::detail {
namespace {

using Matrices = std::map<std::uint32_t, Triangle>;

/// The empty arguments are filled in from the first rank's.
void obey(Command command, Team& team, Matrices& matrices) {
  const auto matrix = [&]() -> Triangle& { return matrices.at(command.matrix); };
  switch (command.verb) {
    case Verb::probe:
      return void(probe(team, 0));
    case Verb::open: {
      const Execution own{.more_gpus = team.more_gpus()};
      return void(matrices.try_emplace(command.matrix, team, command.matrix, std::vector<Point>(),
                                       arrange(team, {}, own, team.device())));
    }
    case Verb::factorise:
      return void(matrix().factorise({}));
    case Verb::multiply:
      return void(matrix().multiply({}));
    case Verb::krige:
      return matrix().krige({}, {});
    case Verb::account:
      return void(matrix().take_effort());
    default:
      matrices.erase(command.matrix);
  }
}

}  // namespace

void serve(Team& team) {
  Matrices matrices;
  Command command;
  for (team.share(command); command.verb != Verb::disband; team.share(command)) {
    try {
      team.together([&] { obey(command, team, matrices); });
    } catch (const std::exception&) {
      // The first rank has the same failure, and decides what comes of it.
      if (command.verb == Verb::open) matrices.erase(command.matrix);
    }
  }
}

}  // namespace yoke::geo::detail
