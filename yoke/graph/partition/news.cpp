#include <algorithm>
#include <array>

#include <yoke/core/tasks.hpp>
#include <yoke/graph/partition/news.hpp>

namespace yoke::graph::detail {
namespace {

/// The entries that a thread searches at a time.
constexpr std::uint32_t stretch = 8192;

template <class Kind>
void search_stretch(const Search search, Kind values, int peer, std::uint32_t first) {
  const Run run = search.runs[peer];
  if (first >= run.end - run.begin) return;
  const std::uint32_t last = std::min(first + stretch, run.end - run.begin);
  std::array<std::uint32_t, stretch> found;
  std::uint32_t count = 0;
  for (std::uint32_t entry = run.begin + first; entry < run.begin + last; ++entry) {
    found[count] = entry;
    count += search.has_news(values, entry) ? 1 : 0;
  }
  if (count == 0) return;
  const std::uint32_t number = search.announce(peer, count, first, last);
  for (std::uint32_t i = 0; i < count; ++i) search.tell(values, run, found[i], number + i);
}

}  // namespace

void find_news(const Device& device, const Search& search) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return gpu::find_news(device, search);
#endif
  const std::uint32_t each = (search.longest_run + stretch - 1) / stretch;
  with_values(search.width, [&](auto values) {
    // Short borders are not worth waking threads for.
    yoke::detail::for_each_task(each > 1 ? device.threads() : 1, std::size_t{each} * search.peers,
                                [&](std::size_t task) {
                                  search_stretch(search, values, static_cast<int>(task / each),
                                                 static_cast<std::uint32_t>(task % each * stretch));
                                });
  });
}

void do_chore(const Device& device, Offset count, const Chore& chore) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return gpu::do_chore(device, count, chore);
#endif
  std::visit([&](const auto& body) { yoke::detail::for_each_index(device, count, body); }, chore);
}

}  // namespace yoke::graph::detail
