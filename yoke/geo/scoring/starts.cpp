#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include <yoke/geo/fit/subset.hpp>
#include <yoke/geo/geometry/kd_tree.hpp>
#include <yoke/geo/scoring/starts.hpp>

namespace yoke::geo::detail::fitting {
namespace {

using Guess = SearchCoordinates::Guess;

constexpr std::size_t subset_size = 1500;
constexpr std::size_t subset_neighbors = 19;

/// Clusters in the scaled distance of a guess, with an equal share for each variable.
std::vector<std::size_t> subset_rows(const ScoringContext& context, const Sites& sites) {
  const ParameterLayout& layout = context.coordinates.layout();
  std::vector<std::vector<std::size_t>> by_variable(layout.domain.variables);
  const auto add = [&](std::size_t site) {
    by_variable[sites.variable_of(site)].push_back(sites.rows[site]);
  };
  if (layout.domain.has_time || layout.vertical_ratio ||
      layout.structures.front().ranges.size() > 1) {
    const std::vector<double> guess =
        context.coordinates.values_at(context.coordinates.point_for({}));
    const KdTree tree(sites.all(), main_metric_of(layout, guess), context.device.host());
    std::ranges::for_each(tree.order(), add);
  } else {
    for (std::size_t site = 0; site < sites.size(); ++site) add(site);
  }
  std::vector<std::size_t> rows;
  for (const std::vector<std::size_t>& all : by_variable) {
    const std::vector<std::size_t> some = choose_rows(all, subset_size / by_variable.size());
    rows.insert(rows.end(), some.begin(), some.end());
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

/// The guesses of one group differ only in their ranges, and those of two lead to different maxima.
std::vector<std::vector<Vector>> guesses_in_groups(const SearchCoordinates& coordinates) {
  constexpr double third = std::numbers::pi / 3;
  const ParameterLayout& layout = coordinates.layout();
  std::vector<std::vector<Vector>> groups;
  for (const double nesting : layout.structures.size() > 1 ? Vector{6, 1.0 / 6} : Vector{1}) {
    for (const double azimuth :
         coordinates.has_lone_azimuth() ? Vector{0, third, 2 * third} : Vector{0}) {
      std::vector<Vector>& group = groups.emplace_back();
      for (const double length : {-0.5, 0.0, 0.3, 0.6, 0.9}) {
        for (const double duration : {0.3, 0.8}) {
          const Vector point = coordinates.point_for({length, duration, nesting, azimuth});
          if (std::ranges::count(group, point) == 0) group.push_back(point);
        }
      }
    }
  }
  return groups;
}

std::vector<Vector> best_of(LikelihoodSurface& surface, const std::vector<Vector>& points,
                            std::size_t count) {
  std::vector<std::pair<double, Vector>> valid;
  for (const Vector& point : points) {
    surface.approximate(subset_neighbors, point);
    if (const auto evaluation = surface.at(point)) valid.emplace_back(*evaluation->loglik, point);
  }
  std::ranges::sort(valid, std::greater{});
  std::vector<Vector> best;
  for (std::size_t i = 0; i < std::min(count, valid.size()); ++i) best.push_back(valid[i].second);
  return best;
}

/// Leaves out the maxima that are low, and those that are the same as a higher one.
std::vector<Vector> rivals_among(std::vector<Ascent> maxima) {
  constexpr double margin = 3;
  std::ranges::stable_sort(maxima, std::greater{}, &Ascent::loglik);
  std::vector<Ascent> rivals;
  for (const Ascent& maximum : maxima) {
    const auto is_same = [&](const Ascent& higher) {
      const Vector gap = moved(maximum.point, -1, higher.point);
      return dot(gap, times(higher.evaluation.information, gap)) < 2;
    };
    if (maximum.loglik() < maxima.front().loglik() - margin || std::ranges::any_of(rivals, is_same))
      continue;
    rivals.push_back(maximum);
  }
  std::vector<Vector> points(rivals.size());
  std::ranges::transform(rivals, points.begin(), &Ascent::point);
  return points;
}

}  // namespace

std::unique_ptr<Regression> approximation_on_host(const Observations& data, const Form& form,
                                                  const Device& host) {
  return std::make_unique<Regression>(data, form, 0, Execution{.method = Method::vecchia}, host);
}

std::vector<Vector> scoring_starts(ScoringContext& context, const Observations& data,
                                   const Sites& sites) {
  const Device host = context.device.host();
  const Form& form = context.options.form;
  const std::optional<Observations> subset =
      subset_of(data, subset_rows(context, sites), form, host);
  std::vector<Ascent> maxima;
  if (subset) {
    LikelihoodSurface surface(context, approximation_on_host(*subset, form, host), subset->size(),
                              UINT64_MAX);
    const std::vector<std::vector<Vector>> groups = guesses_in_groups(context.coordinates);
    const auto ascend_from = [&](const Vector& guess) {
      constexpr double tolerance = 0.02;
      surface.approximate(subset_neighbors, guess);
      if (!surface.at(guess, true)) return;
      Ascent maximum = ascend(surface, guess, tolerance);
      if (surface.approximate(subset_neighbors, maximum.point))
        maximum = ascend(surface, maximum.point, tolerance);
      maxima.push_back(std::move(maximum));
    };
    for (const std::vector<Vector>& group : groups) {
      std::ranges::for_each(best_of(surface, group, groups.size() == 1 ? 3 : 2), ascend_from);
    }
    if (!maxima.empty()) {
      const Vector best = std::ranges::max(maxima, {}, &Ascent::loglik).point;
      for (const Vector& hop : context.coordinates.hops_from(best)) ascend_from(hop);
    }
    context.subset_evaluations += surface.evaluations();
  }
  if (maxima.empty()) return {context.coordinates.point_for({.length = 0, .duration = 0})};
  return rivals_among(std::move(maxima));
}

}  // namespace yoke::geo::detail::fitting
