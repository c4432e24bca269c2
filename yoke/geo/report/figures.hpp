#pragma once

#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/io/page/page.hpp>

/// The parts of a report that have charts.
namespace yoke::geo::detail::report {

namespace page = io::detail::page;

/// The data, the prediction and its uncertainty, for two or three coordinates.
void add_maps(page::Page& out, const ReportContents& contents);
/// The same along one coordinate.
void add_profile(page::Page& out, const ReportContents& contents);

void add_variogram(page::Page& out, const ReportContents& contents, const Device& host);

/// The iterations, the workers' occupation and the memory, over time.
void add_trace(page::Page& out, const Trace& trace);

inline constexpr const char* uncertainty_caption =
    "The standard deviation of a new observation, with the nugget and the trend's uncertainty.";

/// As in "1 place" and "42,740 places".
std::string counted(std::size_t count, const std::string& noun);

}  // namespace yoke::geo::detail::report
