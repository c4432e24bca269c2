#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/geo/kriging/kriger.hpp>
#include <yoke/geo/validate.hpp>

namespace yoke::geo {
namespace {

/// The rows that have the variable, in the order in which they are cut into folds. Along the curve,
/// equal shares are compact regions. Neither order depends on that of the rows.
std::vector<std::size_t> rows_to_fold(const detail::Sites& sites, const ValidateOptions& options) {
  std::vector<std::pair<std::uint64_t, std::size_t>> keyed;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    if (sites.variable_of(site) != options.variable) continue;
    keyed.emplace_back(options.spatial_blocks ? site : yoke::detail::mix(site, options.seed),
                       sites.rows[site]);
  }
  std::ranges::sort(keyed);
  std::vector<std::size_t> rows(keyed.size());
  std::ranges::transform(keyed, rows.begin(), [](const auto& entry) { return entry.second; });
  return rows;
}

/// A row stays if it has another variable.
Observations without(const Observations& data, std::span<const std::size_t> rows,
                     const ValidateOptions& options) {
  Observations rest = data;
  rest.is_screened = true;
  for (std::size_t i = 0; i < rest.variables(); ++i) {
    if (i != options.variable && !options.whole_rows) continue;
    for (const std::size_t row : rows) rest.variable(i).values[row] = NAN;
  }
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rest.size(); ++row) {
    bool has_value = false;
    for (std::size_t i = 0; i < rest.variables(); ++i)
      has_value |= !std::isnan(rest.variable(i).values[row]);
    if (has_value) kept.push_back(row);
  }
  return rows_of(rest, kept);
}

/// Returns the transform, as the predictions are on its scale.
std::optional<detail::BoxCox> predict_folds(const Observations& data, const Model& model,
                                            const Device& device, const ValidateOptions& options,
                                            Validation& result) {
  const std::optional<Observations> screened = detail::as_screened(data, model);
  const detail::Sites sites = detail::checked_sites(
      screened ? *screened : data, {data.file, data.lines}, model.form.distance, device.host());
  const std::vector<std::size_t> rows = rows_to_fold(sites, options);
  constexpr std::size_t max_folds = 1000;
  if (options.folds < 2 || options.folds > std::min(max_folds, rows.size())) {
    throw InputError(fmt::format(
        "there can be 2 to {} folds, not {}; without folds, each value is left out in turn",
        std::min(max_folds, rows.size()), options.folds));
  }
  PredictOptions settings{options.execution, {.extremes = Handling::keep}, options.variable};
  Prediction& whole = result.prediction = detail::unknown_prediction(data.size());
  result.folds.resize(data.size());
  std::optional<detail::BoxCox> transform;
  for (std::size_t fold = 0; fold < options.folds; ++fold) {
    const std::span held_out(rows.data() + rows.size() * fold / options.folds,
                             rows.data() + rows.size() * (fold + 1) / options.folds);
    const Observations rest = without(data, held_out, options);
    detail::Kriger kriger(rest, model, held_out.size(), settings, device);
    settings.execution.on_note = nullptr;
    const Prediction part = kriger.krige(kriger.wanted(rows_of(data.places, held_out)));
    transform = kriger.transform();
    whole.effort += part.effort;
    for (std::size_t i = 0; i < held_out.size(); ++i) {
      const std::size_t row = held_out[i];
      const double error =
          data.error_variances.empty() ? 0 : data.error_variances[options.variable].values[row];
      result.folds[row] = static_cast<std::uint32_t>(fold + 1);
      whole.mean[row] = part.mean[i];
      whole.variance[row] = part.variance[i] + error;
      whole.field_variance[row] = part.field_variance[i];
    }
  }
  return transform;
}

}  // namespace

Validation validate(const Observations& data, const Model& model, const Device& device,
                    const ValidateOptions& options) {
  if (options.spatial_blocks && options.folds == 0) {
    throw InputError("spatial blocks are a kind of fold; say how many with --folds");
  }
  if (options.whole_rows && options.folds == 0 && data.variables() > 1) {
    throw InputError("leaving out whole rows takes folds; say how many with --folds");
  }
  Validation result;
  std::optional<detail::BoxCox> transform;
  if (options.folds > 0) {
    transform = predict_folds(data, model, device, options, result);
  } else {
    PredictOptions settings{.execution = options.execution, .variable = options.variable};
    settings.execution.precision = Precision::full;  // The inverse's entries have no bound.
    detail::Kriger kriger(data, model, data.size() * data.variables(), settings, device);
    result.prediction = kriger.leave_one_out();
    transform = kriger.transform();
  }
  if (transform) detail::transform_back(result.prediction, *transform, device.host());

  const std::vector<double>& values = data.variable(options.variable).values;
  result.scores = score(result.prediction, values);
  const auto known = static_cast<std::uint64_t>(
      std::ranges::count_if(values, [](double value) { return !std::isnan(value); }));
  if (const std::uint64_t lost = known - result.scores.count; lost > 0) {
    result.prediction.warnings.push_back(
        fmt::format("no prediction for {} of the {} values, as the others cannot give their trend; "
                    "a level of a factor may have no other row",
                    lost, known));
  }
  return result;
}

}  // namespace yoke::geo
