#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <yoke/geo/trace.hpp>

namespace yoke::geo::detail::tracing {

/// Equal parts of the time from 0 to `length`, which must be positive.
struct Bins {
  double length;
  std::size_t count;

  /// From 0 to `count`.
  [[nodiscard]] double place_of(double time) const;
  /// The nearest, for a time outside them all.
  [[nodiscard]] std::size_t bin_of(double time) const;
};

/// A load's mean in each bin. Adding to it takes the same time however many bins are covered.
class Load {
 public:
  explicit Load(Bins bins) : bins_(bins), changes_(bins.count + 1) {}

  void add(double begin, double end, double amount);
  [[nodiscard]] std::vector<double> means() const;

 private:
  void raise_from(double time, double amount);

  Bins bins_;
  std::vector<double> changes_;  ///< From one bin's mean to the next.
};

/// Raises each bin's peak to the most bytes that the node held in it. A use lasts until the next.
void include_peaks(std::vector<double>& peaks, const Trace::Node& node,
                   std::uint64_t Trace::MemoryUse::* bytes, Bins bins);

}  // namespace yoke::geo::detail::tracing
