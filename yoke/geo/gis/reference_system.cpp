#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <vector>

#include <fmt/format.h>

#include <yoke/geo/gis/reference_system.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail::gis {
namespace {

std::optional<int> epsg_code_of(const std::string& crs) {
  constexpr std::string_view prefix = "epsg:";
  if (!io::detail::lower_case(crs).starts_with(prefix)) return std::nullopt;
  const auto code = io::detail::parse_unsigned(std::string_view(crs).substr(prefix.size()));
  return code && *code <= INT_MAX ? std::optional(static_cast<int>(*code)) : std::nullopt;
}

bool is_on_the_earth(Handle system) {
  return gdal().is_geographic(system) != 0 || gdal().is_projected(system) != 0;
}

}  // namespace

/// GDAL's own parser of any text would also take a file's name or a URL.
Owned parse_system(const std::string& crs) {
  const Session session;
  Owned system(gdal().new_system(nullptr), gdal().release_system);
  std::string text = crs;
  char* start = text.data();
  const std::optional<int> code = epsg_code_of(crs);
  const int failure =
      code ? gdal().from_epsg(system.get(), *code) : gdal().from_wkt(system.get(), &start);
  if (failure != 0 || !is_on_the_earth(system.get())) {
    throw InputError(fmt::format(
        "{} is not a projected or geographic reference system that GDAL knows; give one as EPSG:N "
        "or as WKT{}",
        io::detail::shown(crs), code && has_failed() ? " (" + last_failure() + ")" : ""));
  }
  if (gdal().is_geographic(system.get()) != 0 &&
      std::abs(gdal().radians_per_unit(system.get(), nullptr) * 180 / std::numbers::pi - 1) >
          1e-6) {
    throw InputError(fmt::format("the angles of {} are not degrees; reproject the places",
                                 io::detail::shown(crs)));
  }
  constexpr int east_then_north = 0;
  gdal().set_axis_order(system.get(), east_then_north);
  return system;
}

std::string text_of_system(Handle system) {
  if (system == nullptr || !is_on_the_earth(system)) return "";
  const Session session;
  // A GeoPackage with no system names one that stands for that.
  const char* const name = gdal().system_name(system);
  if (name != nullptr && std::string_view(name).starts_with("Undefined")) return "";
  const char* const authority = gdal().authority(system, nullptr);
  const char* const code = gdal().authority_code(system, nullptr);
  if (authority != nullptr && code != nullptr && std::string_view(authority) == "EPSG") {
    return fmt::format("EPSG:{}", code);
  }
  char* wkt = nullptr;
  const char* const options[] = {"FORMAT=WKT2_2018", "MULTILINE=NO", nullptr};
  const int failure = gdal().to_wkt(system, &wkt, options);
  const Owned owner(wkt, gdal().free);
  if (failure != 0) throw InputError("a reference system cannot be read: " + last_failure());
  return wkt;
}

std::string name_of_system(const std::string& crs) {
  if (const auto code = epsg_code_of(crs)) return fmt::format("EPSG:{}", *code);
  const Owned system = parse_system(crs);
  const char* const name = gdal().system_name(system.get());
  return io::detail::shown(name == nullptr ? crs : name);
}

bool is_in_degrees(const std::string& crs) {
  return !crs.empty() && gdal().is_geographic(parse_system(crs).get()) != 0;
}

bool are_same_system(const std::string& one, const std::string& other) {
  if (one == other) return true;
  const char* const options[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
  return gdal().is_same_system(parse_system(one).get(), parse_system(other).get(), options) != 0;
}

void require_system_of(const Model& model, const Observations& data) {
  if (data.crs.empty() || model.crs.empty() || are_same_system(data.crs, model.crs)) return;
  throw InputError(fmt::format("the data are in {}, but the model was fitted in {}",
                               name_of_system(data.crs), name_of_system(model.crs)));
}

void require_within_system(const Places& places, const std::string& crs) {
  if (crs.empty()) return;
  if (places.coordinates.size() < 2) {
    throw InputError("a reference system takes two coordinates: east, then north");
  }
  if (!is_in_degrees(crs)) return;
  constexpr double limits[] = {540, 90};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const Column& column = places.coordinates[axis];
    const auto far = std::ranges::find_if(
        column.values, [&](double value) { return std::abs(value) > limits[axis]; });
    if (far == column.values.end()) continue;
    throw InputError(
        fmt::format("{} is in degrees, but '{}' is {}, which is no {}; give the coordinates' own "
                    "system with --crs",
                    name_of_system(crs), column.name, *far, axis == 0 ? "longitude" : "latitude"));
  }
}

Reprojection::Reprojection(const std::string& from, const std::string& to) {
  if (from.empty() || to.empty() || are_same_system(from, to)) return;
  const Session session;
  transformation_ = {gdal().new_transformation(parse_system(from).get(), parse_system(to).get()),
                     gdal().destroy_transformation};
  if (!transformation_) {
    throw InputError(fmt::format("GDAL cannot reproject from {} to {}", name_of_system(from),
                                 name_of_system(to)));
  }
  to_degrees_ = is_in_degrees(to);
}

void Reprojection::operator()(std::span<double> x, std::span<double> y) const {
  if (is_identity()) return;
  const Session session;
  constexpr std::size_t batch = 1 << 14;
  std::vector<int> succeeded;
  for (std::size_t first = 0; first < x.size(); first += batch) {
    const std::size_t count = std::min(batch, x.size() - first);
    succeeded.assign(count, 0);
    gdal().transform(transformation_.get(), static_cast<int>(count), &x[first], &y[first], nullptr,
                     succeeded.data());
    for (std::size_t i = first; i < first + count; ++i) {
      if (succeeded[i - first] == 0 || !std::isfinite(x[i] + y[i])) x[i] = y[i] = NAN;
    }
  }
}

Extent Reprojection::operator()(const Extent& extent) const {
  if (is_identity()) return extent;
  constexpr std::size_t side = 33;
  const Places corners{{{"x", {extent.west, extent.east}}, {"y", {extent.south, extent.north}}}};
  Places nodes = grid_over(corners, {side, side}, Distance::euclidean);
  (*this)(nodes.coordinates[0].values, nodes.coordinates[1].values);
  for (Column& axis : nodes.coordinates)
    std::erase_if(axis.values, [](double value) { return std::isnan(value); });
  if (nodes.size() == 0) throw InputError("the region lies outside the map's reference system");
  return extent_around(nodes, to_degrees_ ? Distance::great_circle : Distance::euclidean);
}

void Reprojection::move_geometry(Handle geometry) const {
  if (is_identity()) return;
  const Session session;
  // A straight edge bends in another system.
  constexpr double pieces = 64;
  Envelope box{};
  gdal().envelope(geometry, &box);
  const double size = std::max(box.east - box.west, box.north - box.south);
  if (size > 0) gdal().segmentise(geometry, size / pieces);
  if (gdal().transform_geometry(geometry, transformation_.get()) == 0) return;
  throw InputError("a polygon cannot be reprojected to the map's system: " + last_failure());
}

}  // namespace yoke::geo::detail::gis
