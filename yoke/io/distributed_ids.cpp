#include <algorithm>
#include <utility>

#include <yoke/io/distributed_ids.hpp>
#include <yoke/io/formats/shared_ids.hpp>

namespace yoke::io {
namespace {

/// Returns `look_up(ids)`, for ids that are in blocks.
template <class LookUp>
auto among_ranks(const DistributedIds& ids, LookUp look_up) {
  std::invoke_result_t<LookUp, detail::SharedIds> found;
  ids.group().run([&](yoke::detail::Communicator& link) {
    found = look_up(detail::SharedIds{ids.own(), ids.starts(), link});
  });
  return found;
}

}  // namespace

DistributedIds::DistributedIds(VertexIds own, std::vector<Index> starts, Group group)
    : own_(std::move(own)), starts_(std::move(starts)), group_(std::move(group)) {
  if (starts_.empty()) return;
  const int rank = group_.first_local();
  if (group_.devices().size() != 1 || std::ssize(starts_) != group_.size() + 1 ||
      starts_.front() != 0 || !std::ranges::is_sorted(starts_) ||
      starts_[rank + 1] - starts_[rank] != own_.size()) {
    throw InputError("ids in blocks need a start for each rank's block, and then their end");
  }
}

std::optional<Index> DistributedIds::find(std::string_view id) const {
  if (starts_.empty()) return own_.find(id);
  return among_ranks(*this, [&](const detail::SharedIds& ids) { return ids.find(id); });
}

std::string DistributedIds::text(Index vertex) const {
  if (starts_.empty()) return own_.text(vertex);
  return among_ranks(*this, [&](const detail::SharedIds& ids) { return ids.text(vertex); });
}

std::vector<std::string> DistributedIds::texts(std::span<const Index> vertices) const {
  std::vector<std::string> found;
  found.reserve(vertices.size());
  if (starts_.empty()) {
    for (const Index vertex : vertices) found.push_back(own_.text(vertex));
    return found;
  }
  std::vector<Index> wanted(vertices.begin(), vertices.end());
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  const VertexIds some =
      among_ranks(*this, [&](const detail::SharedIds& ids) { return ids.subset(wanted); });
  for (const Index vertex : vertices) {
    found.push_back(
        some.text(static_cast<Index>(std::ranges::lower_bound(wanted, vertex) - wanted.begin())));
  }
  return found;
}

void DistributedIds::with_all(const std::function<void(const VertexIds&)>& use) const {
  if (starts_.empty()) return use(own_);
  use(among_ranks(*this, [](const detail::SharedIds& ids) { return ids.gather(); }));
}

}  // namespace yoke::io
