#include <utility>

#include <fmt/format.h>

#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/gis.hpp>
#include <yoke/geo/gis/raster_reader.hpp>

namespace yoke::geo {

std::optional<Distance> distance_in_system(const std::string& crs, std::optional<Distance> chosen) {
  if (detail::gis::is_in_degrees(crs)) return chosen.value_or(Distance::great_circle);
  if (crs.empty() || chosen != Distance::great_circle) return chosen;
  throw InputError(fmt::format(
      "great-circle distance takes degrees, but {} is a projected system; if the coordinates are "
      "degrees, name their system, as with --crs EPSG:4326",
      detail::gis::name_of_system(crs)));
}

void set_system(Observations& data, const std::string& crs) {
  detail::gis::require_within_system(data.places, crs);
  data.crs = crs.empty() ? "" : detail::gis::text_of_system(detail::gis::parse_system(crs).get());
}

Column sample_raster(const CovariateRaster& raster, const Places& places, const std::string& crs) {
  detail::check_shape(places, Distance::euclidean);
  detail::gis::require_within_system(places, crs);
  const detail::gis::RasterReader reader(raster);
  std::vector<double> values = reader.values_at(places, crs);
  if (reader.has_names()) return reader.factor_from(std::move(values), true);
  return {raster.name, std::move(values)};
}

}  // namespace yoke::geo
