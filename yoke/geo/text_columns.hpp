#pragma once

#include <optional>
#include <string_view>

#include <yoke/geo/data.hpp>

/// From columns of text to factors and times. Such a column has each of its texts once in `levels`,
/// in any order, and in `values` the position of each row's text, or NaN. Messages name a row by
/// the file and the lines of `source`.
namespace yoke::geo {

/// A covariate of text is a factor if `is_factor` says so, or if none of its texts is a number. If
/// all are numbers, it is a column of those. Without `is_factor`, this throws InputError for a mix
/// of the two, for dates, for numbers with a unit, and for levels that differ only in case or
/// spaces.
///
/// ```cpp
/// const geo::Column rock = geo::covariate_from({"rock", {0, 1, 0}, {"shale", "chalk"}}, false);
/// ```
Column covariate_from(Column text, bool is_factor, const Observations& source = {});

/// The same for places, where the data have the factor `observed`. A number matches its level
/// however it is spelled.
Column factor_like(Column text, const Column& observed);

/// Times from numbers, or from text that is all numbers or all ISO dates. Numbers that are all
/// dates such as 20240131 are read as dates, unless `is_date` is false.
Column time_from(Column column, std::optional<bool> is_date = std::nullopt,
                 const Observations& source = {});

/// Gives all of `places` one time, which is a number or a date as those of `data` are. The text
/// must be empty if the data have no time.
///
/// ```cpp
/// const geo::Places nodes = geo::at_time(grid, "2024-01-31", data.places);
/// ```
Places at_time(Places places, std::string_view time, const Places& data);

}  // namespace yoke::geo
