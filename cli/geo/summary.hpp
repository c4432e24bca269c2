#pragma once

#include <string>

#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

#include "../common/report.hpp"

/// What the geo commands have in common to tell.
namespace yoke::cli {

/// The four parameters under their names, or those of them that have a number.
Facts facts_of(const geo::SomeParameters& parameters);
Facts facts_of(const geo::Parameters& parameters);

/// Such as "zinc in soil.csv".
std::string page_title(const geo::Observations& data);

}  // namespace yoke::cli
