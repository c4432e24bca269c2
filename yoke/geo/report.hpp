#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/geo/trace.hpp>
#include <yoke/geo/validate.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::geo {

/// What a report shows. It refers to the caller's objects.
struct ReportContents {
  std::string title;
  const Observations& data;
  const Model& model;
  /// Both or neither. Without them, the page has no maps of the prediction.
  const Places* places = nullptr;
  const Prediction* prediction = nullptr;
  std::optional<Scores> scores;  ///< Of that prediction.
  std::vector<std::string> warnings;
  /// Adds the panels that show how the work went, if ranks shared it or it took a second or more.
  const Trace* trace = nullptr;

  /// Without it, the page does not say how good the model is.
  const Validation* validation = nullptr;
  std::size_t variable = 0;   ///< The one that was predicted and validated.
  bool is_of_blocks = false;  ///< Whether the prediction is.
  /// What the user calls a row of the data, beside its line. It is asked only of outliers.
  std::function<std::string(std::size_t row)> name_of_row;
};

/// Writes one self-contained HTML page, and commits it. The page shows the model, how well it
/// predicts the values that are left out, the outliers, maps of the data, the prediction and its
/// uncertainty, and the empirical variograms beside the model's.
///
/// ```cpp
/// io::OutputFile page("fit.html");
/// geo::write_report(page, {.title = "Zinc", .data = data, .model = model}, device.host());
/// ```
void write_report(io::OutputFile& file, const ReportContents& contents, const Device& host);

/// The same, but first works out what `contents` lacks: a validation by leave-one-out, and a
/// prediction at `places_to_map`. If the validation is refused, the page says why.
///
/// ```cpp
/// geo::write_full_report(page, {.title = "Zinc", .data = data, .model = model}, device);
/// ```
void write_full_report(io::OutputFile& file, ReportContents contents, const Device& device,
                       const Execution& execution = {});

}  // namespace yoke::geo
