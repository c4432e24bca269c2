#include <algorithm>
#include <numeric>

#include <yoke/geo/trace/bins.hpp>

namespace yoke::geo::detail::tracing {

double Bins::place_of(double time) const {
  return std::clamp(time / length, 0.0, 1.0) * static_cast<double>(count);
}

std::size_t Bins::bin_of(double time) const {
  return std::min(static_cast<std::size_t>(place_of(time)), count - 1);
}

void Load::add(double begin, double end, double amount) {
  raise_from(begin, amount);
  raise_from(end, -amount);
}

void Load::raise_from(double time, double amount) {
  const std::size_t bin = bins_.bin_of(time);
  const double before = bins_.place_of(time) - static_cast<double>(bin);
  changes_[bin] += amount * (1 - before);
  changes_[bin + 1] += amount * before;
}

std::vector<double> Load::means() const {
  std::vector<double> means(bins_.count);
  std::partial_sum(changes_.begin(), changes_.end() - 1, means.begin());
  return means;
}

void include_peaks(std::vector<double>& peaks, const Trace::Node& node,
                   std::uint64_t Trace::MemoryUse::* bytes, Bins bins) {
  const std::vector<Trace::MemoryUse>& uses = node.memory;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    const std::size_t last = bins.bin_of(i + 1 < uses.size() ? uses[i + 1].time : bins.length);
    for (std::size_t bin = bins.bin_of(uses[i].time); bin <= last; ++bin) {
      peaks[bin] = std::max(peaks[bin], static_cast<double>(uses[i].*bytes));
    }
  }
}

}  // namespace yoke::geo::detail::tracing
