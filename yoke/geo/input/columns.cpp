#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/columns.hpp>
#include <yoke/geo/input/suspects.hpp>
#include <yoke/io/sheet/wording.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo {
namespace {

using NameList = std::vector<std::string>;

/// Whether a name has the `stem` anywhere, as "decimalLatitude" does, or one of the `words` by
/// itself, as "Lat (N)" does and "nitrate" does not.
bool is_named(std::string name, std::string_view stem,
              std::initializer_list<std::string_view> words) {
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalpha(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  const auto own = io::detail::split_words(name);
  return name.find(stem) != std::string::npos ||
         std::ranges::find_first_of(own, words) != own.end();
}

bool is_longitude(const std::string& name) {
  return is_named(name, "longitud", {"lon", "long", "lng", "lons", "londd", "longdd", "xlong"});
}

bool is_latitude(const std::string& name) {
  return is_named(name, "latitud", {"lat", "lats", "latdd", "xlat"});
}

/// The columns that have a name, and no part yet.
NameList unused_columns(const io::Sheet& sheet, const ColumnRoles& chosen) {
  NameList names = sheet.column_names();
  for (const std::string& name : chosen.all()) names[sheet.column(name)].clear();
  std::erase(names, "");
  return names;
}

NameList default_coordinates(const io::Sheet& sheet, const ColumnRoles& chosen) {
  const NameList unused = unused_columns(sheet, chosen);
  const auto is_unused = [&](std::string_view name) {
    const auto column = sheet.find(name);
    return column && std::ranges::count(unused, sheet.column_names()[*column]) > 0;
  };
  std::vector<NameList> pairs;
  // Beside another value, z may be a third coordinate.
  if (is_unused("x") && is_unused("y") && (chosen.value.empty() || !is_unused("z"))) {
    pairs.push_back({"x", "y"});
  }
  if (is_unused("easting") && is_unused("northing")) pairs.push_back({"easting", "northing"});
  NameList degrees;
  std::ranges::copy_if(unused, std::back_inserter(degrees), is_longitude);
  std::ranges::copy_if(unused, std::back_inserter(degrees), is_latitude);
  if (degrees.size() >= 2) pairs.push_back(degrees);

  if (pairs.size() == 1 && pairs.front().size() == 2) return pairs.front();
  throw InputError(sheet.name(), "name the columns of the coordinates with --coords; " +
                                     io::detail::columns_in_words(sheet));
}

NameList renamed_as(const NameList& fitted, const NameList& given, const std::string& flag) {
  if (given.empty()) return fitted;
  if (given.size() == fitted.size()) return given;
  if (fitted.empty()) throw InputError(flag, "the model was fitted without any");
  throw InputError(
      flag, fmt::format("give one name for each of the model's: {}", fmt::join(fitted, ",")));
}

/// The positions of the one longitude and the one latitude among the first `count` names, or none.
std::vector<std::size_t> degrees_among(const NameList& names, std::size_t count) {
  const auto end = names.begin() + static_cast<std::ptrdiff_t>(std::min(count, names.size()));
  std::vector<std::size_t> found;
  for (const auto is_it : {is_longitude, is_latitude}) {
    if (std::count_if(names.begin(), end, is_it) != 1) return {};
    found.push_back(std::find_if(names.begin(), end, is_it) - names.begin());
  }
  return found[0] == found[1] ? std::vector<std::size_t>() : found;
}

bool has_degrees(const NameList& names) {
  return std::ranges::any_of(names, is_longitude) && std::ranges::any_of(names, is_latitude);
}

/// The columns x and y are meant as coordinates, even if they are not among the first `count`.
void refuse_plane_left_out(const NameList& names, std::size_t count) {
  const auto position = [&](std::string_view name) -> std::size_t {
    const auto is_it = [=](const std::string& other) { return io::detail::are_alike(other, name); };
    return std::ranges::find_if(names, is_it) - names.begin();
  };
  for (const auto& [east, north] : {std::pair("x", "y"), std::pair("easting", "northing")}) {
    const std::size_t last = std::max(position(east), position(north));
    if (last < count || last == names.size()) continue;
    throw InputError(fmt::format(
        "the coordinates are the first columns, which leave out '{}'; put {} and {} first, or say "
        "how many columns are coordinates",
        names[last], east, north));
  }
}

}  // namespace

bool detail::is_named_as_time(const std::string& name) {
  return io::detail::is_one_of(io::detail::lower_case(name),
                               {"time", "date", "datetime", "timestamp", "day", "days", "doy",
                                "hour", "hours", "week", "month", "year"});
}

NameList ColumnRoles::all() const {
  NameList list = coordinates;
  list.insert(list.end(), covariates.begin(), covariates.end());
  if (!time.empty()) list.push_back(time);
  for (const NameList& more : {variables(), error_variances}) {
    list.insert(list.end(), more.begin(), more.end());
  }
  return list;
}

void ColumnRoles::set_variables(const NameList& names) {
  value = names.empty() ? "" : names.front();
  secondary.assign(names.begin() + (names.empty() ? 0 : 1), names.end());
}

NameList ColumnRoles::variables() const {
  NameList names = secondary;
  if (!value.empty()) names.insert(names.begin(), value);
  return names;
}

ColumnRoles with_defaults(ColumnRoles chosen, const io::Sheet& sheet) {
  for (const std::string& factor : chosen.factors) {
    const auto is_it = [&](const auto& name) { return sheet.column(name) == sheet.column(factor); };
    if (std::ranges::none_of(chosen.covariates, is_it)) chosen.covariates.push_back(factor);
  }
  if (chosen.coordinates.empty()) chosen.coordinates = default_coordinates(sheet, chosen);
  if (!chosen.value.empty()) return chosen;
  const NameList unused = unused_columns(sheet, chosen);
  if (unused.size() != 1) {
    throw InputError(sheet.name(), "name the column of the values with --value; " +
                                       io::detail::columns_in_words(sheet));
  }
  chosen.value = unused.front();
  return chosen;
}

ColumnRoles columns_for(const Model& model, const ColumnRoles& renamed) {
  const auto listed = [](const std::string& name) { return NameList(name.empty() ? 0 : 1, name); };
  const NameList time = renamed_as(listed(model.time), listed(renamed.time), "--time");
  ColumnRoles columns{
      .coordinates = renamed_as(model.coordinates, renamed.coordinates, "--coords"),
      .covariates = renamed_as(model.covariates, renamed.covariates, "--covariates"),
      .time = time.empty() ? "" : time.front(),
      .error_variances =
          renamed_as(model.error_variances, renamed.error_variances, "--error-variance"),
      .factors = renamed.factors};
  const NameList variables =
      ColumnRoles{.value = model.value, .secondary = model.secondary}.variables();
  if (renamed.variables().size() == 1 && variables.size() > 1) {
    throw InputError("--value",
                     fmt::format("the model has the variables {}; rename all of them, or "
                                 "choose the one to predict with --variable",
                                 fmt::join(variables, ",")));
  }
  columns.set_variables(variables.empty() ? renamed.variables()
                                          : renamed_as(variables, renamed.variables(), "--value"));
  for (const std::string& factor : renamed.factors) {
    const auto is_it = [&](const std::string& name) { return io::detail::are_alike(name, factor); };
    if (std::ranges::any_of(columns.covariates, is_it)) continue;
    throw InputError("--factors", fmt::format("the model has no covariate '{}'", factor));
  }
  for (std::size_t i = 0; i < model.covariates.size(); ++i) {
    if (std::ranges::count(model.factors, model.covariates[i]) == 0) continue;
    columns.factors.push_back(columns.covariates[i]);
  }
  return columns;
}

std::size_t variable_named(const Observations& data, const std::string& name) {
  if (name.empty()) return 0;
  NameList names = names_of(data.secondary);
  names.insert(names.begin(), data.value.name);
  const auto is_alike = [&](const auto& other) { return io::detail::are_alike(other, name); };
  auto found = std::ranges::find(names, name);
  if (found == names.end() && std::ranges::count_if(names, is_alike) == 1) {
    found = std::ranges::find_if(names, is_alike);
  }
  if (found != names.end()) return found - names.begin();
  throw InputError(
      fmt::format("there is no variable '{}'; the data have {}", name, fmt::join(names, ", ")));
}

std::vector<std::size_t> coordinates_among(const NameList& names, std::optional<std::size_t> count,
                                           std::optional<Distance> chosen) {
  const bool on_sphere = chosen == Distance::great_circle;
  const std::size_t most = std::min<std::size_t>(names.size(), on_sphere ? 2 : 3);
  if (count && (*count < 1 || *count > most)) {
    throw InputError(fmt::format("coordinates must be from 1 to {}, not {}", most, *count));
  }
  if (on_sphere) {
    for (const std::size_t first : {count.value_or(names.size()), count.value_or(most)}) {
      if (auto found = degrees_among(names, first); !found.empty()) return found;
    }
  } else if (!count && names.size() > 2 && has_degrees(names)) {
    throw InputError(fmt::format(
        "the columns {} seem to hold degrees beside other units; choose the distance great-circle, "
        "which makes the others covariates, or else euclidean and the number of coordinates",
        fmt::join(names, ",")));
  }
  if (!count && !on_sphere) refuse_plane_left_out(names, most);
  std::vector<std::size_t> first(count.value_or(most));
  std::iota(first.begin(), first.end(), 0);
  return first;
}

Distance distance_for(const NameList& coordinates, std::optional<Distance> chosen) {
  if (coordinates.size() > 3) {
    throw InputError(
        fmt::format("a place has one to three coordinates, not {}; give one, two or "
                    "three columns",
                    coordinates.size()));
  }
  if (!chosen && has_degrees(coordinates)) {
    throw InputError(fmt::format(
        "the coordinates {} seem to be longitude and latitude; give --distance great-circle for "
        "kilometres on the globe, or --distance euclidean to take the degrees as they are{}",
        fmt::join(coordinates, ","), detail::in_other_front_ends("distance")));
  }
  if (chosen != Distance::great_circle) return Distance::euclidean;
  if (coordinates.size() != 2) {
    throw InputError("great-circle distance takes two coordinates: longitude, then latitude");
  }
  if (is_latitude(coordinates[0]) || is_longitude(coordinates[1])) {
    throw InputError(
        fmt::format("great-circle distance takes longitude before latitude; give them as {},{}",
                    coordinates[1], coordinates[0]));
  }
  return *chosen;
}

}  // namespace yoke::geo
