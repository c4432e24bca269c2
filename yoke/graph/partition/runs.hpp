#pragma once

#include <bit>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/communicator.hpp>

/// Arrays on the host that hold a run of elements for each part.
namespace yoke::graph::detail {

/// Where runs of these lengths start, and then where the last ends.
inline std::vector<Offset> starts_of(std::span<const Offset> lengths) {
  std::vector<Offset> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  return starts;
}

/// Finds the run that a vertex is in, without branches, which neighbours in no order would mislead.
class RunFinder {
 public:
  /// From where each run starts, the first at 0, and then where the last ends.
  template <class Start>
  explicit RunFinder(const std::vector<Start>& starts)
      : starts_(std::bit_ceil(starts.size() - 1), std::numeric_limits<Index>::max()) {
    for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
      starts_[run] = static_cast<Index>(starts[run]);
    }
  }

  [[nodiscard]] std::size_t operator()(Index vertex) const {
    std::size_t run = 0;
    for (std::size_t step = starts_.size() / 2; step > 0; step /= 2) {
      run += step * static_cast<std::size_t>(starts_[run + step] <= vertex);
    }
    return run;
  }

 private:
  std::vector<Index> starts_;  ///< Padded to a power of two.
};

template <class T>
struct Runs {
  std::vector<Offset> starts;
  Buffer<T> elements;
};

/// Sends each part its run of `elements`, and returns the runs that they sent here.
template <class T>
Runs<T> all_to_all_runs(T* elements, std::span<const Offset> starts,
                        yoke::detail::Communicator& link) {
  const Device host = link.device().host();
  std::vector<Offset> lengths(link.size());
  for (int p = 0; p < link.size(); ++p) lengths[p] = starts[p + 1] - starts[p];
  const std::vector<Offset> arriving = link.all_to_all(lengths);
  Runs<T> runs{starts_of(arriving), {}};
  runs.elements = Buffer<T>(host, runs.starts.back());

  std::vector<yoke::detail::PeerMessage> outgoing;
  std::vector<yoke::detail::PeerMessage> incoming;
  for (int p = 0; p < link.size(); ++p) {
    outgoing.push_back({p, elements + starts[p], lengths[p] * sizeof(T)});
    incoming.push_back({p, runs.elements.data() + runs.starts[p], arriving[p] * sizeof(T)});
  }
  link.send_receive(host, outgoing, incoming);
  return runs;
}

}  // namespace yoke::graph::detail
