#pragma once

#include <optional>
#include <string_view>

namespace yoke::io::detail {

/// Days since 1970-01-01, or none if there is no such date.
std::optional<double> days_of_date(int year, int month, int day);

/// The same for a date of ISO 8601, such as 2024-01-31, 2024-01 or 2024-01-31T14:30:05.5+01:00. A
/// blank may stand for the T, and a time without a zone is in UTC.
std::optional<double> parse_date(std::string_view text);

/// Ends a message about text that is no such date.
inline constexpr std::string_view advice_on_date =
    "other forms are ambiguous, so write it as 2024-01-31 or 2024-01-31T14:30";

}  // namespace yoke::io::detail
