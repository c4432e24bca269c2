#include "summary.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "../common/terminal.hpp"

namespace yoke::cli {

void record_covariance(const geo::Covariance& covariance, const geo::NamedValues& parameters,
                       Report& report) {
  report.record("covariance", covariance.name());
  for (const auto& [name, value] : parameters) report.record(name, value);
}

void report_scores(const geo::Scores& scores, Report& report) {
  report.record("scored", scores.count);
  report.record("mae", scores.mae);
  report.record("rmse", scores.rmse);
  report.record("crps", scores.crps);
  report.record("coverage", scores.coverage);
  report.record("msdr", scores.msdr);
  report.say(fmt::format(
      "Against {}: MAE {:.4g}, RMSE {:.4g} and CRPS {:.4g}; {:.1f}% are in their 95% interval.",
      counted(scores.count, "known value"), scores.mae, scores.rmse, scores.crps,
      100 * scores.coverage));
  report.say(
      fmt::format("The mean squared standardised error (MSDR) is {:.3g}; it is near 1 if the "
                  "variances are right.",
                  scores.msdr));
  if (!scores.warning.empty()) warn(scores.warning);
}

std::string page_title(const geo::Observations& data, std::size_t variable) {
  return data.variable(variable).name + " in " +
         std::filesystem::path(data.file).filename().string();
}

}  // namespace yoke::cli
