#pragma once

#include <filesystem>
#include <string>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

#include "../common/report.hpp"

/// The output that the geo commands have in common.
namespace yoke::cli {

/// Records the family's name, and each of its parameters under its own name.
inline void record_covariance(const geo::Covariance& covariance, const geo::NamedValues& parameters,
                              Report& report) {
  report.record("covariance", covariance.name());
  for (const auto& [name, value] : parameters) report.record(name, value);
}

/// Such as "zinc in soil.csv".
inline std::string page_title(const geo::Observations& data) {
  return data.value.name + " in " + std::filesystem::path(data.file).filename().string();
}

}  // namespace yoke::cli
