#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <yoke/geo/fit/search.hpp>
#include <yoke/geo/fit/subset.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// A peak this far below the best is no rival, even with several times the data.
constexpr double rival_margin = 4;
/// A log-likelihood this far above that of independent values is no accident.
constexpr double clear_evidence = 10;
constexpr double exact_tolerance = 2e-4;
/// A subset's maximum is off by about 1 anyway.
constexpr double subset_tolerance = 0.02;
constexpr std::uint64_t max_subset_evaluations = 500;

double tolerance_of(const Execution& execution) {
  if (execution.precision == Precision::full) return exact_tolerance;
  // The noise of mixed precision is about this, and finer steps would only chase it.
  return std::max(exact_tolerance, execution.accuracy / 4);
}

/// Sorts the peaks, best first, and drops those that are low or are a better one over again.
void keep_rivals(std::vector<Peak>& peaks, double margin) {
  std::ranges::stable_sort(peaks, std::greater{}, [](const Peak& p) { return p.trial.loglik; });
  std::vector<Peak> rivals;
  for (const Peak& peak : peaks) {
    if (peak.trial.loglik < peaks.front().trial.loglik - margin) break;
    const auto is_same = [&shape = peak.trial.shape](const Peak& other) {
      return std::abs(std::log(shape.length() / other.trial.shape.length())) < 0.4 &&
             std::abs(std::log(shape.smoothness / other.trial.shape.smoothness)) < 0.4;
    };
    if (std::ranges::none_of(rivals, is_same)) rivals.push_back(peak);
  }
  peaks = std::move(rivals);
}

/// Whether the likelihood rises all the way from a trial to a better one, as far as two evaluations
/// can tell. If so, a search from the first would only end at the second.
bool leads_to(Objective& objective, const Trial& from, const Trial& to) {
  double previous = from.loglik;
  for (const double part : {0.25, 0.6}) {
    const auto between = [=](double a, double b) {
      return a > 0 && b > 0 ? a * std::pow(b / a, part) : std::lerp(a, b, part);
    };
    const std::optional<Trial> trial =
        objective({between(from.shape.range, to.shape.range),
                   between(from.shape.smoothness, to.shape.smoothness),
                   between(from.shape.ratio, to.shape.ratio)});
    if (!trial || trial->loglik < previous || trial->loglik > to.loglik) return false;
    previous = trial->loglik;
  }
  return true;
}

/// Improves the best peaks in turn, but for those that are on the slope of one before.
void improve(Objective& objective, std::vector<Peak>& peaks, std::size_t most,
             const std::function<void(Peak&)>& ascend) {
  std::vector<Peak> improved;
  for (Peak& peak : peaks) {
    if (improved.size() == most) break;
    const auto is_above = [&](const Peak& top) {
      return leads_to(objective, peak.trial, top.trial);
    };
    if (std::ranges::any_of(improved, is_above)) continue;
    ascend(peak);
    improved.push_back(peak);
  }
  peaks = std::move(improved);
}

/// The model of independent values, or the nearest to it that the fixed parameters allow.
std::optional<Trial> uncorrelated(Objective& objective, const Domain& domain) {
  const SomeParameters& fixed = domain.fixed;
  if (!fixed.variance && !fixed.nugget) {
    return objective(domain.shape_of({1, domain.spacing, 0.5, domain.ratio.most}));
  }
  if (fixed.range) return std::nullopt;
  // The shortest range, with whichever is free making up the rest of the values' variance.
  const double rest = domain.spread - fixed.variance.value_or(0) - fixed.nugget.value_or(0);
  return objective(
      domain.shape_of({rest > 0 ? rest : 1e-6 * domain.spread, 0, 0.5, std::max(rest, 0.0)}));
}

/// The local maxima over lengths, from below the spacing to the extent, of one kind of field.
void scan_lengths(Objective& objective, const Domain& domain, double smoothness, double noise,
                  std::vector<Peak>& peaks) {
  constexpr int max_lengths = 10;
  // A field with little noise can show in the closest pairs alone.
  const double shortest = domain.spacing / (noise < 0.1 ? 12 : 3);
  const double step = std::max(2.5, std::pow(domain.extent / shortest, 1.0 / max_lengths));
  double previous = -std::numeric_limits<double>::infinity();
  bool was_rising = false;
  for (int i = 0; shortest * std::pow(step, i - 1) < domain.extent; ++i) {
    const double length = shortest * std::pow(step, i);
    const std::optional<Trial> trial =
        objective(domain.shape_of({(1 - noise) * domain.spread, length / std::sqrt(2 * smoothness),
                                   smoothness, noise * domain.spread}));
    if (!trial) return;  // A longer range would be more singular still.
    const bool is_rising = trial->loglik > previous;
    if (is_rising && was_rising) peaks.pop_back();
    if (is_rising) peaks.push_back({*trial, domain});
    was_rising = is_rising;
    previous = trial->loglik;
  }
}

/// Approaches the maxima from the best places of a coarse grid.
std::vector<Peak> survey(Objective& objective, const Domain& domain) {
  std::vector<Peak> peaks;
  for (const double smoothness : {0.5, 3.0}) {
    for (const double noise : {0.03, 0.4, 0.9}) {
      scan_lengths(objective, domain, domain.fixed.smoothness.value_or(smoothness), noise, peaks);
    }
  }
  // Where even the shortest of those is singular, this is the last hope.
  if (peaks.empty()) {
    uncorrelated(objective, domain);
    peaks.push_back({objective.best(), domain});
  }
  keep_rivals(peaks, 3 * rival_margin);
  // Many points are surveyed only if their subsets were all but noise, whose peaks are accidents.
  const std::size_t max_starts = subset_sizes(objective.points()).size() > 1 ? 1 : 3;
  improve(objective, peaks, max_starts, [&](Peak& peak) { approach(objective, peak); });
  return peaks;
}

/// A subset's peaks on more data. More points make a matrix more singular, so a start may have to
/// retreat to more noise or a shorter range.
std::vector<Peak> carried_over(Objective& objective, const std::vector<Peak>& starts) {
  constexpr int max_retreats = 8;
  std::vector<Peak> peaks;
  for (Peak peak : starts) {
    const Domain& domain = peak.domain;
    Shape shape = peak.trial.shape;
    std::optional<Trial> trial = objective(shape);
    for (int retreat = 0; !trial && retreat < max_retreats; ++retreat) {
      peak.frame.reset();
      if (domain.has_free_ratio()) {
        shape.ratio = std::max(10 * shape.ratio, domain.safe_ratio);
      } else if (!domain.fixed.range) {
        shape.set_length(std::max(shape.length() / 2, domain.length.least));
      }
      trial = objective(shape);
    }
    if (!trial) continue;
    peak.trial = *trial;
    peaks.push_back(peak);
  }
  return peaks;
}

/// Best first.
std::vector<Peak> find_peaks(Objective& objective, const Domain& domain,
                             const std::vector<Peak>& starts, double tolerance) {
  std::vector<Peak> peaks = carried_over(objective, starts);
  if (peaks.empty()) peaks = survey(objective, domain);
  keep_rivals(peaks, rival_margin);
  improve(objective, peaks, peaks.size(), [&](Peak& peak) { climb(objective, peak, tolerance); });
  keep_rivals(peaks, rival_margin);
  return peaks;
}

std::vector<Peak> fit_subset(Objective& objective, const Domain& domain,
                             const std::vector<Peak>& starts) {
  std::vector<Peak> peaks = find_peaks(objective, domain, starts, subset_tolerance);
  if (starts.empty()) {
    const std::optional<Trial> plain = uncorrelated(objective, domain);
    if (plain && peaks.front().trial.loglik < plain->loglik + clear_evidence) return {};
  }
  for (Peak& peak : peaks) peak.frame = measured_frame(objective, peak.domain, peak.trial.shape);
  return peaks;
}

}  // namespace

Starts find_starts(FitContext& context, const Observations& data, const Sites& sites) {
  Starts starts;
  for (const std::size_t size : subset_sizes(data.size())) {
    const std::optional<Observations> subset =
        subset_of(data, sites, size, context.options, context.device);
    if (!subset) continue;
    Objective objective(context, *subset, max_subset_evaluations);
    // A subset that cannot be fitted costs only the start; the data speak for themselves.
    try {
      starts.peaks = fit_subset(objective, context.domain, starts.peaks);
    } catch (const OutOfEvaluations&) {
      starts.peaks = {{objective.best(), context.domain}};
    } catch (const NotPositiveDefinite&) {
      starts.peaks.clear();
    } catch (const NothingToFit&) {
      starts.peaks.clear();
    }
    starts.evaluations += objective.evaluations();
  }
  return starts;
}

Peak search(const FitContext& context, Objective& objective, const std::vector<Peak>& starts) {
  const Domain& domain = context.domain;
  const double tolerance = tolerance_of(context.options.execution);
  try {
    Peak peak = find_peaks(objective, domain, starts, tolerance).front();
    // Where evaluations are cheap, a finer search from the top makes sure of it.
    if (subset_sizes(objective.points()).empty() && peak.outcome != Outcome::singular) {
      climb(objective, peak, tolerance / 10);
    }
    if (!starts.empty()) return peak;
    // Many shapes come to independent values. If none does better, the plainest speaks for all.
    const std::optional<Trial> plain = uncorrelated(objective, domain);
    if (!plain || plain->loglik < peak.trial.loglik - rival_margin) return peak;
    Peak plateau{*plain, domain, Outcome::converged};
    if (!domain.is_profiled()) climb(objective, plateau, tolerance);
    return plateau.trial.loglik < peak.trial.loglik - exact_tolerance ? peak : plateau;
  } catch (const OutOfEvaluations&) {
    return {objective.best(), domain, Outcome::unfinished};
  }
}

}  // namespace yoke::geo::detail::fitting
