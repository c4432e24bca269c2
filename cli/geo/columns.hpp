#pragma once

#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/model.hpp>
#include <yoke/io/sheet.hpp>

#include "flags.hpp"

/// What the names of columns say.
namespace yoke::cli {

/// The names that a header is likely to have: those chosen, and the usual ones for the rest.
std::vector<std::string> likely_names(const ColumnNames& chosen);

/// Adds the coordinates and the value if they are not chosen. Throws InputError, which lists the
/// columns, unless the header leaves no doubt about them.
ColumnNames with_defaults(ColumnNames chosen, const io::Sheet& sheet);

/// Throws InputError if the coordinates seem to be degrees and no distance is chosen, or if they do
/// not suit the one that is.
geo::Distance distance_for(const std::vector<std::string>& coordinates,
                           std::optional<geo::Distance> chosen);

}  // namespace yoke::cli
