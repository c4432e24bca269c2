#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

/// Which rows a report shows, and which of them stand out.
namespace yoke::geo::detail::report {

/// A map has fewer pixels than this, so more rows would add nothing to it.
inline constexpr std::size_t max_rows_mapped = 1'000'000;

/// All of `count` rows or, if they are over `most`, a repeatable sample of about that many. Both
/// they and the rows to `leave_out` ascend.
std::vector<std::size_t> some_rows(std::size_t count, std::size_t most,
                                   std::span<const std::size_t> leave_out = {});

/// Of the finite numbers among some.
class Quantiles {
 public:
  explicit Quantiles(std::vector<double> values);

  [[nodiscard]] const std::vector<double>& sorted() const { return sorted_; }
  /// One of the numbers, or NaN if there are none.
  [[nodiscard]] double at(double share) const;

 private:
  std::vector<double> sorted_;
};

struct FarRows {
  std::vector<std::size_t> rows;  ///< Ascending.
  std::vector<double> distances;  ///< Of each from the middle of the data.
  double reach = 0;               ///< The same for the furthest of the other rows.
};

/// The few rows, if there are such, that lie over three times as far from the middle of the data as
/// any other. A mistyped coordinate does that.
FarRows far_rows(const Places& places, Distance distance);

}  // namespace yoke::geo::detail::report
