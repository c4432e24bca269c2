#include <exception>

#include <yoke/geo/kriging/service.hpp>
#include <yoke/geo/ranks.hpp>
#include <yoke/geo/ranks/probe.hpp>

namespace yoke::geo {

int Ranks::size() const { return rank_group_->size(); }

Cluster Ranks::probe(std::size_t tile) const {
  Cluster cluster;
  rank_group_->run_on_all({detail::CommandKind::probe},
                          [&] { cluster = detail::probe(*rank_group_, tile); });
  return cluster;
}

void with_ranks(const Device& device, const std::vector<Device>& more_gpus,
                const std::function<void(const Ranks&)>& work) {
  const auto rank_group = std::make_shared<detail::RankGroup>(device, more_gpus);
  rank_group->join_ranks();
  std::exception_ptr failure;
  if (rank_group->is_first()) {
    try {
      work(Ranks(rank_group));
    } catch (...) {
      failure = std::current_exception();
    }
    rank_group->shut_down();
  } else {
    detail::serve(*rank_group);
  }
  rank_group->together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace yoke::geo
