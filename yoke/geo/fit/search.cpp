#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <yoke/geo/fit/search.hpp>
#include <yoke/geo/fit/subset.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// An optimum this far below the best is no rival, even with several times the data.
constexpr double rival_margin = 4;
/// A log-likelihood this far above that of independent values is no accident.
constexpr double clear_evidence = 10;
/// A subset's maximum is off by about 1 anyway.
constexpr double subset_tolerance = 0.02;
constexpr std::uint64_t max_subset_evaluations = 500;

/// Sorts the optima, best first, and drops those that are low or that duplicate a better one.
void keep_rivals(std::vector<Optimum>& optima, double margin) {
  std::ranges::stable_sort(optima, std::greater{}, [](const Optimum& p) { return p.trial.loglik; });
  std::vector<Optimum> rivals;
  for (const Optimum& optimum : optima) {
    if (optimum.trial.loglik < optima.front().trial.loglik - margin) break;
    const auto is_same = [&](const Optimum& other) {
      const auto is_near = [](double a, double b) { return std::abs(std::log(a / b)) < 0.4; };
      const Candidate& ours = optimum.trial.candidate;
      const Candidate& theirs = other.trial.candidate;
      return is_near(optimum.space.length_of(ours), other.space.length_of(theirs)) &&
             std::ranges::equal(ours.shape, theirs.shape, is_near);
    };
    if (std::ranges::none_of(rivals, is_same)) rivals.push_back(optimum);
  }
  optima = std::move(rivals);
}

/// Whether the likelihood rises all the way from a trial to a better one, as far as two evaluations
/// can tell. If so, a search from the first would only end at the second.
bool leads_to(Objective& objective, const Trial& from, const Trial& to) {
  double previous = from.loglik;
  for (const double part : {0.25, 0.6}) {
    const auto between = [=](double a, double b) {
      return a > 0 && b > 0 ? a * std::pow(b / a, part) : std::lerp(a, b, part);
    };
    Candidate candidate{between(from.candidate.range, to.candidate.range), from.candidate.shape,
                        between(from.candidate.ratio, to.candidate.ratio)};
    std::ranges::transform(candidate.shape, to.candidate.shape, candidate.shape.begin(), between);
    const std::optional<Trial> trial = objective(candidate);
    if (!trial || trial->loglik < previous || trial->loglik > to.loglik) return false;
    previous = trial->loglik;
  }
  return true;
}

/// Improves the best optima in turn, but for those that are on the slope of one before.
void improve(Objective& objective, std::vector<Optimum>& optima, std::size_t most,
             const std::function<void(Optimum&)>& ascend) {
  std::vector<Optimum> improved;
  for (Optimum& optimum : optima) {
    if (improved.size() == most) break;
    const auto is_above = [&](const Optimum& maximum) {
      return leads_to(objective, optimum.trial, maximum.trial);
    };
    if (std::ranges::any_of(improved, is_above)) continue;
    ascend(optimum);
    improved.push_back(optimum);
  }
  optima = std::move(improved);
}

/// The model of independent values, or the nearest to it that the fixed parameters allow.
std::optional<Trial> uncorrelated(Objective& objective, const SearchSpace& space) {
  const SomeParameters& fixed = space.fixed;
  if (!fixed.variance && !fixed.nugget) {
    return objective(
        space.candidate_of({.variance = 1, .range = space.spacing, .nugget = space.ratio.most}));
  }
  if (fixed.range) return std::nullopt;
  // The shortest range, with whichever is free making up the rest of the values' variance.
  const double rest = space.spread - fixed.variance.value_or(0) - fixed.nugget.value_or(0);
  return objective(space.candidate_of({.variance = rest > 0 ? rest : 1e-6 * space.spread,
                                       .range = 0,
                                       .nugget = std::max(rest, 0.0)}));
}

/// The local maxima over lengths, from below the spacing to the extent, of one kind of field.
void scan_lengths(Objective& objective, const SearchSpace& space, std::size_t start, double noise,
                  std::vector<Optimum>& optima) {
  constexpr int max_lengths = 10;
  const double length_factor = space.family().length_factor(space.starting_shape(start));
  // A field with little noise can show in the closest pairs alone.
  const double shortest = space.spacing / (noise < 0.1 ? 12 : 3);
  const double step = std::max(2.5, std::pow(space.extent / shortest, 1.0 / max_lengths));
  double previous = -std::numeric_limits<double>::infinity();
  bool was_rising = false;
  for (int i = 0; shortest * std::pow(step, i - 1) < space.extent; ++i) {
    const double length = shortest * std::pow(step, i);
    const std::optional<Trial> trial =
        objective(space.candidate_of({.variance = (1 - noise) * space.spread,
                                      .range = length / length_factor,
                                      .nugget = noise * space.spread},
                                     start));
    if (!trial) return;  // A longer range would be more singular still.
    const bool is_rising = trial->loglik > previous;
    if (is_rising && was_rising) optima.pop_back();
    if (is_rising) optima.push_back({*trial, space});
    was_rising = is_rising;
    previous = trial->loglik;
  }
}

/// Approaches the maxima from the best places of a coarse grid.
std::vector<Optimum> grid_search(Objective& objective, const SearchSpace& space) {
  std::vector<Optimum> optima;
  for (const std::size_t start : {0U, 1U}) {
    for (const double noise : {0.03, 0.4, 0.9}) {
      scan_lengths(objective, space, start, noise, optima);
    }
  }
  // If even the shortest of those lengths is singular, start from independent values.
  if (optima.empty()) {
    uncorrelated(objective, space);
    optima.push_back({objective.best(), space});
  }
  keep_rivals(optima, 3 * rival_margin);
  // Many points are searched on a grid only if their subsets were all but noise, whose optima are
  // accidents.
  const std::size_t max_starts = subset_sizes(objective.points()).size() > 1 ? 1 : 3;
  improve(objective, optima, max_starts,
          [&](Optimum& optimum) { coarse_search(objective, optimum); });
  return optima;
}

/// A subset's optima on more data. More points make a matrix more singular, so a start may have to
/// retreat to more noise or a shorter range.
std::vector<Optimum> carried_over(Objective& objective, const std::vector<Optimum>& starts) {
  constexpr int max_retreats = 8;
  std::vector<Optimum> optima;
  for (Optimum optimum : starts) {
    const SearchSpace& space = optimum.space;
    Candidate candidate = optimum.trial.candidate;
    std::optional<Trial> trial = objective(candidate);
    for (int retreat = 0; !trial && retreat < max_retreats; ++retreat) {
      optimum.scaling.reset();
      if (space.has_free_ratio()) {
        candidate.ratio = std::max(10 * candidate.ratio, space.safe_ratio);
      } else if (!space.fixed.range) {
        space.set_length(candidate, std::max(space.length_of(candidate) / 2, space.length.least));
      }
      trial = objective(candidate);
    }
    if (!trial) continue;
    optimum.trial = *trial;
    optima.push_back(optimum);
  }
  return optima;
}

/// Best first.
std::vector<Optimum> find_optima(Objective& objective, const SearchSpace& space,
                                 const std::vector<Optimum>& starts, double tolerance) {
  std::vector<Optimum> optima = carried_over(objective, starts);
  if (optima.empty()) optima = grid_search(objective, space);
  keep_rivals(optima, rival_margin);
  improve(objective, optima, optima.size(),
          [&](Optimum& optimum) { local_search(objective, optimum, tolerance); });
  keep_rivals(optima, rival_margin);
  return optima;
}

std::vector<Optimum> fit_subset(Objective& objective, const SearchSpace& space,
                                const std::vector<Optimum>& starts) {
  std::vector<Optimum> optima = find_optima(objective, space, starts, subset_tolerance);
  if (starts.empty()) {
    const std::optional<Trial> plain = uncorrelated(objective, space);
    if (plain && optima.front().trial.loglik < plain->loglik + clear_evidence) return {};
  }
  for (Optimum& optimum : optima)
    optimum.scaling = measured_scaling(objective, optimum.space, optimum.trial.candidate);
  return optima;
}

}  // namespace

Starts find_starts(FitContext& context, const Observations& data, const Sites& sites) {
  Starts starts;
  for (const std::size_t size : subset_sizes(data.size())) {
    const std::optional<Observations> subset =
        subset_of(data, choose_rows(sites.rows, size), context.options.form, context.device.host());
    if (!subset) continue;
    Objective objective(context, *subset, max_subset_evaluations);
    // If a subset cannot be fitted, the search on all the data starts from its own grid.
    try {
      starts.optima = fit_subset(objective, context.space, starts.optima);
    } catch (const OutOfEvaluations&) {
      starts.optima = {{objective.best(), context.space}};
    } catch (const NotPositiveDefinite&) {
      starts.optima.clear();
    } catch (const NothingToFit&) {
      starts.optima.clear();
    }
    starts.evaluations += objective.evaluations();
  }
  return starts;
}

Optimum search(const FitContext& context, Objective& objective,
               const std::vector<Optimum>& starts) {
  const SearchSpace& space = context.space;
  const double tolerance = tolerance_of(context.options.execution);
  try {
    Optimum optimum = find_optima(objective, space, starts, tolerance).front();
    // Where evaluations are cheap, a finer search from the maximum makes sure of it.
    if (subset_sizes(objective.points()).empty() && optimum.convergence != Convergence::singular) {
      local_search(objective, optimum, tolerance / 10);
    }
    if (!starts.empty()) return optimum;
    // Many candidates amount to independent values. If none does better, report the simplest.
    const std::optional<Trial> plain = uncorrelated(objective, space);
    if (!plain || plain->loglik < optimum.trial.loglik - rival_margin) return optimum;
    Optimum plateau{*plain, space, Convergence::converged};
    if (!space.is_profiled()) local_search(objective, plateau, tolerance);
    return plateau.trial.loglik < optimum.trial.loglik - exact_tolerance ? optimum : plateau;
  } catch (const OutOfEvaluations&) {
    return {objective.best(), space, Convergence::unfinished};
  }
}

}  // namespace yoke::geo::detail::fitting
