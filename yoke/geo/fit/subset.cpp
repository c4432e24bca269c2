#include <algorithm>
#include <cmath>
#include <utility>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/fit/subset.hpp>
#include <yoke/geo/kriging/trend.hpp>
#include <yoke/geo/runtime/layout.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// Up to here an evaluation takes milliseconds, and a subset would be too small to say much.
constexpr std::size_t few_points = 1000;
constexpr std::size_t smallest_subset = 400;
/// An evaluation of a fifth of the points takes a hundredth of the arithmetic.
constexpr std::size_t growth = 5;

/// Marks a run of `length` sites in each of `count` equal segments of the curve. Its place in the
/// segment is random, so as not to keep step with a grid.
void mark_runs(std::vector<bool>& chosen, std::size_t count, std::size_t length) {
  for (std::size_t run = 0; run < count; ++run) {
    const std::size_t begin = chosen.size() * run / count;
    const std::size_t end = chosen.size() * (run + 1) / count;
    const std::size_t first = begin + yoke::detail::mix(run, length) % (end - begin - length + 1);
    std::fill_n(chosen.begin() + static_cast<std::ptrdiff_t>(first), length, true);
  }
}

}  // namespace

std::vector<std::size_t> choose_rows(const std::vector<std::size_t>& rows, std::size_t size) {
  if (rows.size() <= size) return rows;
  // More clusters sample the region better, and longer ones have less edge.
  const auto length = static_cast<std::size_t>(std::sqrt(static_cast<double>(size)));
  const std::size_t singles = size / 8;
  std::vector<bool> is_chosen(rows.size());
  mark_runs(is_chosen, (size - singles) / length, length);
  mark_runs(is_chosen, singles, 1);
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_chosen[i]) chosen.push_back(rows[i]);
  }
  return chosen;
}

std::vector<std::size_t> subset_sizes(std::size_t points) {
  std::vector<std::size_t> sizes;
  while (points > few_points) {
    points = std::max(points / growth, smallest_subset);
    sizes.insert(sizes.begin(), points);
  }
  return sizes;
}

Execution execution_for(Execution execution, std::size_t points) {
  if (execution.plan && !suits(*execution.plan, points)) execution.plan.reset();
  return execution;
}

std::optional<Observations> subset_of(const Observations& data,
                                      const std::vector<std::size_t>& rows, const Form& form,
                                      const Device& host) {
  Observations subset = rows_of(data, rows);
  subset.is_screened = true;
  const std::vector<Column> covariates = std::exchange(subset.places.covariates, {});
  const Sites sites = sites_of(subset, form.distance, host);
  const auto is_accepted = [&] {
    try {
      return TrendBasis(subset, sites, form).size() < sites.size();
    } catch (const InputError&) {
      return false;
    }
  };
  if (!is_accepted()) return std::nullopt;
  for (const Column& column : covariates) {
    subset.places.covariates.push_back(column);
    if (!is_accepted()) subset.places.covariates.pop_back();
  }
  return subset;
}

}  // namespace yoke::geo::detail::fitting
