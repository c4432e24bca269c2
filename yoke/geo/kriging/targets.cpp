#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/columns.hpp>
#include <yoke/geo/kriging/targets.hpp>
#include <yoke/geo/kriging/trend.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail {
namespace {

/// A column of numbers stands for the levels that are named by them.
Column as_factor(const Column& column) {
  if (!column.levels.empty()) return column;
  std::vector<std::string> labels;
  labels.reserve(column.values.size());
  for (const double code : column.values)
    labels.push_back(std::isnan(code) ? "" : fmt::format("{}", code));
  return factor_of(column.name, labels);
}

/// Gives a column the levels of the data's, and NaN for one that the variable was not observed at.
void match_levels(Column& column, const Column& observed, const Column& variable,
                  std::vector<std::string>& warnings) {
  if (observed.levels.empty()) {
    if (column.levels.empty()) return;
    throw InputError(
        fmt::format("'{}' holds text at the places, but numbers in the data", column.name));
  }
  std::map<std::string, double> codes;
  const std::vector<bool> is_used = levels_in_use(observed, variable);
  for (std::size_t i = 0; i < is_used.size(); ++i) {
    if (is_used[i]) codes[observed.levels[i]] = static_cast<double>(i);
  }
  column = as_factor(column);
  std::set<std::string> unseen;
  std::size_t count = 0;
  for (double& code : column.values) {
    if (std::isnan(code)) continue;
    const std::string& level = column.levels.at(static_cast<std::size_t>(code));
    const auto found = codes.find(level);
    code = found == codes.end() ? NAN : found->second;
    if (found != codes.end()) continue;
    ++count;
    if (constexpr std::size_t most_named = 5; unseen.size() < most_named)
      unseen.insert(io::detail::shown(level));
  }
  column.levels = observed.levels;
  if (count == 0) return;
  warnings.push_back(
      fmt::format("no prediction for {} place{} where '{}' has a level that the data do not: {}",
                  count, count == 1 ? "" : "s", column.name, fmt::join(unseen, ", ")));
}

std::uint64_t hash_of_place(const table::Site& site) {
  std::uint64_t hash = 0;
  for (const double axis : {site.x, site.y, site.z, site.t}) {
    hash = yoke::detail::mix(hash ^ yoke::detail::bits_of(axis + 0.0), 0);
  }
  return hash;
}

/// The first sample among some sites at one place that lacks a variable, or -1.
std::int32_t sample_lacking(const Sites& sites, std::size_t begin, std::size_t end,
                            std::size_t variable) {
  if (sites.samples.empty()) return -1;
  std::set<std::int32_t> samples(sites.samples.data() + begin, sites.samples.data() + end);
  for (std::size_t i = begin; i < end; ++i) {
    if (sites.variable_of(i) == variable) samples.erase(sites.samples[i]);
  }
  return samples.empty() ? -1 : *samples.begin();
}

/// Finds the wanted places that are also places of the data.
void join(WantedPlaces& wanted, const Sites& observed, std::size_t variable, const Device& host) {
  Sites& sites = wanted.sites;
  using Entry = std::pair<std::uint64_t, std::size_t>;
  std::vector<Entry> hashes(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) hashes[i] = {hash_of_place(sites[i]), i};
  std::ranges::sort(hashes);
  // Most places of the data are not wanted, and a bit for each hash turns those away.
  std::vector<bool> may_be_wanted(std::bit_ceil(16 * hashes.size()));
  for (const auto& [hash, site] : hashes) may_be_wanted[hash & (may_be_wanted.size() - 1)] = true;
  yoke::detail::for_each_index(host, observed.size(), [&](std::size_t begin) {
    if (begin > 0 && observed.coincide(begin - 1, begin)) return;
    const std::uint64_t hash = hash_of_place(observed[begin]);
    if (!may_be_wanted[hash & (may_be_wanted.size() - 1)]) return;
    bool has_variable = false;
    std::size_t end = begin;
    for (; end < observed.size() && observed.coincide(begin, end); ++end) {
      has_variable |= observed.variable_of(end) == variable;
    }
    const std::int32_t sample = sample_lacking(observed, begin, end, variable);
    for (const auto& [same, site] : std::ranges::equal_range(hashes, hash, {}, &Entry::first)) {
      if (sites.points[site] != observed.points[begin] || sites[site].t != observed[begin].t)
        continue;
      wanted.is_observed[sites.rows[site]] = static_cast<std::uint8_t>(has_variable && sample < 0);
      if (sample >= 0) sites.samples[site] = sample;
    }
  });
}

}  // namespace

WantedPlaces wanted_places(const Places& places, const Observations& data, const Sites& observed,
                           const Model& model, const PredictOptions& options, const Device& host) {
  check_alike(data.places, places);
  if (const auto names = names_of(places.coordinates); names != model.coordinates) {
    distance_for(names, model.form.distance);
  }
  WantedPlaces wanted{.places = places, .is_observed = std::vector<std::uint8_t>(places.size())};
  for (std::size_t i = 0; i < places.covariates.size(); ++i) {
    match_levels(wanted.places.covariates[i], data.places.covariates[i],
                 data.variable(options.variable), wanted.warnings);
  }
  wanted.places = screen_places({.places = std::move(wanted.places), .file = "the places"}, data,
                                options.screening)
                      .places;
  wanted.sites = sites_of(wanted.places, model.form.distance, host, {.file = "the places"});
  if (data.variables() > 1) {
    wanted.sites.variables.assign(wanted.sites.size(), static_cast<std::int32_t>(options.variable));
    wanted.sites.samples.assign(wanted.sites.size(), -1);
  }
  if (options.block.empty()) join(wanted, observed, options.variable, host);
  return wanted;
}

BlockShape::BlockShape(const PredictOptions& options, const Model& model, std::size_t coordinates)
    : distance_(model.form.distance) {
  if (options.block.empty()) return;
  const auto is_side = [](double side) { return side >= 0 && std::isfinite(side); };
  if (options.block.size() != coordinates || !std::ranges::all_of(options.block, is_side) ||
      std::ranges::max(options.block) == 0) {
    throw InputError("--block", fmt::format("give a side for each of the {} coordinates, of which "
                                            "none is negative and one is above 0",
                                            coordinates));
  }
  constexpr std::size_t most_points = 16;
  if (options.block_points < 2 || options.block_points > most_points) {
    throw InputError(fmt::format("a block has 2 to {} points along each side, not {}", most_points,
                                 options.block_points));
  }
  if (model.form.transform != Transform::none) {
    throw InputError(
        "--block",
        "the mean of a block of transformed values does not transform back to the "
        "block's mean; average the draws of `yoke geo simulate` over each block instead");
  }
  const auto count = static_cast<double>(options.block_points);
  for (std::size_t axis = 0; axis < coordinates; ++axis) {
    if (options.block[axis] == 0) continue;
    for (Point offset : std::exchange(offsets_, {})) {
      for (std::size_t i = 0; i < options.block_points; ++i) {
        offset[axis] = options.block[axis] * ((static_cast<double>(i) + 0.5) / count - 0.5);
        offsets_.push_back(offset);
      }
    }
  }
}

Targets BlockShape::targets_at(const WantedPlaces& wanted) const {
  if (is_point()) return {wanted.sites.all()};
  const std::vector<Column>& axes = wanted.places.coordinates;
  Targets targets{.support = offsets_.size()};
  targets.sites.reserve(wanted.sites.size() * offsets_.size());
  for (std::size_t i = 0; i < wanted.sites.size(); ++i) {
    for (Point part : offsets_) {
      for (std::size_t axis = 0; axis < axes.size(); ++axis)
        part[axis] += axes[axis].values[wanted.sites.rows[i]];
      if (distance_ == Distance::great_circle) part = on_sphere(part[0], part[1]);
      table::Site& site = targets.sites.emplace_back(wanted.sites[i]);
      std::tie(site.x, site.y, site.z) = std::tuple_cat(part);
    }
  }
  return targets;
}

/// Blocks are all alike on a plane, and along each latitude on the sphere.
std::vector<double> BlockShape::variances(const Targets& targets, const WantedPlaces& wanted,
                                          const CovarianceTable& covariance,
                                          const Device& host) const {
  const auto kind_of = [&](std::size_t target) {
    return distance_ == Distance::great_circle ? wanted.sites.points[target][2] : 0;
  };
  std::map<double, std::size_t> kinds;
  std::vector<std::size_t> examples;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    if (kinds.try_emplace(kind_of(target), examples.size()).second) examples.push_back(target);
  }
  std::vector<double> by_kind(examples.size());
  yoke::detail::for_each_task(host, examples.size(), [&](std::size_t kind) {
    const std::span parts =
        std::span(targets.sites).subspan(examples[kind] * targets.support, targets.support);
    for (const table::Site& a : parts) {
      for (const table::Site& b : parts) by_kind[kind] += covariance.between(a, b);
    }
    by_kind[kind] /= static_cast<double>(parts.size() * parts.size());
  });
  std::vector<double> by_target(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) by_target[i] = by_kind[kinds[kind_of(i)]];
  return by_target;
}

}  // namespace yoke::geo::detail
