#include <exception>

#include <yoke/geo/ranks.hpp>
#include <yoke/geo/ranks/service.hpp>
#include <yoke/geo/ranks/survey.hpp>

namespace yoke::geo {

int Ranks::size() const { return team_->size(); }

Cluster Ranks::probe(std::size_t tile) const {
  Cluster cluster;
  team_->lead({detail::Verb::probe}, [&] { cluster = detail::probe(*team_, tile); });
  return cluster;
}

void with_ranks(const Device& device, const std::vector<Device>& more_gpus,
                const std::function<void(const Ranks&)>& work) {
  const auto team = std::make_shared<detail::Team>(device, more_gpus);
  team->join_ranks();
  std::exception_ptr failure;
  if (team->is_first()) {
    try {
      work(Ranks(team));
    } catch (...) {
      failure = std::current_exception();
    }
    team->disband();
  } else {
    detail::serve(*team);
  }
  team->together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace yoke::geo
