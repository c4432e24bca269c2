#include <algorithm>
#include <array>
#include <cstring>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/graph/halo/kernels.hpp>

namespace yoke::graph::detail {
namespace {

/// The entries that a thread searches at a time.
constexpr std::uint32_t segment = 8192;

/// Of the word's worth of entries from `base` on, those that have updates.
template <class Kind>
Word updates_from(const HaloScan& search, Kind values, std::uint32_t base) {
  const std::size_t width = values.width();
  Word found = 0;
  if (search.only_accepted) {
    const Word accepted = search.take_accepted(base / word_bits);
    if (width == 0) return accepted;
    for_each_bit(base / word_bits, accepted, [&](Vertex entry) {
      found |= search.has_changed(values, entry) ? bit_of(entry) : 0;
    });
    return found;
  }
  const std::byte* const ghosts = search.data + search.first_ghost * width;
  if (search.list == nullptr &&
      std::memcmp(ghosts + base * width, search.known + base * width, word_bits * width) == 0) {
    return 0;
  }
  for (Vertex i = 0; i < word_bits; ++i) found |= Word{search.has_changed(values, base + i)} << i;
  return found;
}

template <class Kind>
void scan_segment(const HaloScan search, Kind values, int peer, std::uint32_t first) {
  const PeerRun run = search.runs[peer];
  if (first >= run.size()) return;
  const std::uint32_t last = std::min(first + segment, run.size());
  std::array<std::uint32_t, segment> found;
  std::uint32_t count = 0;
  for (std::uint32_t base = run.begin + first; base < run.begin + last; base += word_bits) {
    for_each_bit(base / word_bits, updates_from(search, values, base),
                 [&](std::uint32_t entry) { found[count++] = entry; });
  }
  if (count == 0) return;
  const std::uint32_t number = search.announce(peer, count, first, last);
  for (std::uint32_t i = 0; i < count; ++i) search.tell(values, run, found[i], number + i);
}

}  // namespace

void find_updates(const Device& device, const HaloScan& search) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return gpu::find_updates(device, search);
#endif
  const std::uint32_t each = (search.longest_run + segment - 1) / segment;
  with_values(search.width, [&](auto values) {
    // Short halos are not worth waking threads for.
    yoke::detail::for_each_task(each > 1 ? device.threads() : 1, std::size_t{each} * search.peers,
                                [&](std::size_t task) {
                                  scan_segment(search, values, static_cast<int>(task / each),
                                               static_cast<std::uint32_t>(task % each * segment));
                                });
  });
}

void run_halo_kernel(const Device& device, Offset count, const HaloKernel& kernel_body) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return gpu::run_halo_kernel(device, count, kernel_body);
#endif
  std::visit([&](const auto& body) { yoke::detail::for_each_index(device, count, body); },
             kernel_body);
}

}  // namespace yoke::graph::detail
