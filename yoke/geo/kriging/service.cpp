#include <map>

#include <yoke/geo/cholesky/tiled_cholesky.hpp>
#include <yoke/geo/kriging/service.hpp>
#include <yoke/geo/ranks/probe.hpp>
#include <yoke/geo/vecchia/distributed_terms.hpp>

namespace yoke::geo::detail {
namespace {

struct Matrices {
  std::map<std::uint32_t, TiledCholesky> exact;
  std::map<std::uint32_t, DistributedTerms> approximate;

  void erase(std::uint32_t number) {
    exact.erase(number);
    approximate.erase(number);
  }
};

/// The empty arguments are filled in from the first rank's.
void execute(RankCommand command, RankGroup& rank_group, Matrices& matrices) {
  const auto matrix = [&]() -> TiledCholesky& { return matrices.exact.at(command.matrix); };
  switch (command.kind) {
    case CommandKind::probe:
      return void(probe(rank_group, 0));
    case CommandKind::open: {
      const Execution own{.more_gpus = rank_group.more_gpus()};
      return void(matrices.exact.try_emplace(
          command.matrix, rank_group, command.matrix, [] { return std::vector<table::Site>(); },
          assign_work(rank_group, {}, own, rank_group.device())));
    }
    case CommandKind::factorise:
      return void(matrix().factorise({}));
    case CommandKind::multiply:
      return void(matrix().multiply({}, 0));
    case CommandKind::krige:
      return matrix().krige({}, 0, {});
    case CommandKind::invert:
      return matrix().invert({});
    case CommandKind::open_terms:
      return void(matrices.approximate.try_emplace(command.matrix, rank_group,
                                                   std::vector<table::Site>(), rank_group.device(),
                                                   rank_group.more_gpus()));
    case CommandKind::sum_terms:
      return void(matrices.approximate.at(command.matrix).sum({}, {}));
    case CommandKind::gather_effort:
      return void(matrix().take_effort());
    default:
      matrices.erase(command.matrix);
  }
}

}  // namespace

void serve(RankGroup& rank_group) {
  Matrices matrices;
  RankCommand command;
  for (rank_group.broadcast(command); command.kind != CommandKind::shut_down;
       rank_group.broadcast(command)) {
    try {
      rank_group.together([&] { execute(command, rank_group, matrices); });
    } catch (const std::exception&) {
      // The first rank has the same failure, and decides what comes of it.
      if (command.kind == CommandKind::open || command.kind == CommandKind::open_terms)
        matrices.erase(command.matrix);
    }
  }
}

}  // namespace yoke::geo::detail
