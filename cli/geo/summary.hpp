#pragma once

#include <cstddef>
#include <string>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/predict.hpp>

#include "../common/report.hpp"

/// The output that the geo commands have in common.
namespace yoke::cli {

/// Records the family's name, and each of its parameters under its own name.
void record_covariance(const geo::Covariance& covariance, const geo::NamedValues& parameters,
                       Report& report);

/// Records them, says them, and warns if they are no test.
void report_scores(const geo::Scores& scores, Report& report);

/// Such as "zinc in soil.csv".
std::string page_title(const geo::Observations& data, std::size_t variable = 0);

}  // namespace yoke::cli
