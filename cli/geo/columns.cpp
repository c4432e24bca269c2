#include "columns.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <iterator>
#include <string_view>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/sheet/wording.hpp>

namespace yoke::cli {
namespace {

using Names = std::vector<std::string>;

/// Whether a name has the `stem` anywhere, as "decimalLatitude" does, or one of the `words` by
/// itself, as "Lat (N)" does and "nitrate" does not.
bool is_named(std::string name, std::string_view stem,
              std::initializer_list<std::string_view> words) {
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalpha(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  const Names own = split(name, ' ');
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
Names unused_columns(const io::Sheet& sheet, const ColumnNames& chosen) {
  Names names = sheet.column_names();
  for (const std::string& name : chosen.all()) names[sheet.column(name)].clear();
  std::erase(names, "");
  return names;
}

Names default_coordinates(const io::Sheet& sheet, const ColumnNames& chosen) {
  const Names unused = unused_columns(sheet, chosen);
  const auto is_unused = [&](std::string_view name) {
    const auto column = sheet.find(name);
    return column && std::ranges::count(unused, sheet.column_names()[*column]) > 0;
  };
  std::vector<Names> pairs;
  // Beside another value, z may be a third coordinate.
  if (is_unused("x") && is_unused("y") && (chosen.value.empty() || !is_unused("z"))) {
    pairs.push_back({"x", "y"});
  }
  if (is_unused("easting") && is_unused("northing")) pairs.push_back({"easting", "northing"});
  Names degrees;
  std::ranges::copy_if(unused, std::back_inserter(degrees), is_longitude);
  std::ranges::copy_if(unused, std::back_inserter(degrees), is_latitude);
  if (degrees.size() >= 2) pairs.push_back(degrees);

  if (pairs.size() == 1 && pairs.front().size() == 2) return pairs.front();
  throw InputError(sheet.name(), "name the columns of the coordinates with --coords; " +
                                     io::detail::columns_in_words(sheet));
}

}  // namespace

Names likely_names(const ColumnNames& chosen) {
  Names names = chosen.all();
  if (chosen.coordinates.empty()) {
    names.insert(names.end(),
                 {"x", "y", "easting", "northing", "lon", "lat", "longitude", "latitude"});
  }
  return names;
}

ColumnNames with_defaults(ColumnNames chosen, const io::Sheet& sheet) {
  if (chosen.coordinates.empty()) chosen.coordinates = default_coordinates(sheet, chosen);
  if (!chosen.value.empty()) return chosen;
  const Names unused = unused_columns(sheet, chosen);
  if (unused.size() != 1) {
    throw InputError(sheet.name(), "name the column of the values with --value; " +
                                       io::detail::columns_in_words(sheet));
  }
  chosen.value = unused.front();
  return chosen;
}

geo::Distance distance_for(const Names& coordinates, std::optional<geo::Distance> chosen) {
  if (coordinates.size() > 3) throw InputError("--coords", "give one, two or three columns");
  if (!chosen && std::ranges::any_of(coordinates, is_longitude) &&
      std::ranges::any_of(coordinates, is_latitude)) {
    throw InputError(fmt::format(
        "the coordinates {} seem to be longitude and latitude; give --distance great-circle for "
        "kilometres on the globe, or --distance euclidean to take the degrees as they are",
        fmt::join(coordinates, ",")));
  }
  if (chosen != geo::Distance::great_circle) return geo::Distance::euclidean;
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

}  // namespace yoke::cli
