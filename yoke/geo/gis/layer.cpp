#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/geo/gis/layer.hpp>
#include <yoke/geo/gis/reference_system.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo::detail::gis {
namespace {

constexpr unsigned any_geometry = 0;
constexpr unsigned point_types[] = {1, 4};            // Point and MultiPoint.
constexpr unsigned polygon_types[] = {3, 6, 10, 12};  // With curves or not, alone or several.

/// The file, and the name of a layer if the path has one.
std::pair<std::string, std::string> file_and_layer(const std::filesystem::path& path) {
  constexpr std::string_view mark = ".gpkg:";
  const std::string whole = path.string();
  const std::size_t at = io::detail::lower_case(whole).rfind(mark);
  if (at == std::string::npos || std::filesystem::exists(path)) return {whole, ""};
  return {whole.substr(0, at + mark.size() - 1), whole.substr(at + mark.size())};
}

}  // namespace

const GeometryKind point_kind{"points", point_types};
const GeometryKind polygon_kind{"polygons", polygon_types};

bool is_vector_file(const std::filesystem::path& path) {
  const std::string file = io::detail::lower_case(file_and_layer(path).first);
  return file.ends_with(".gpkg") || file.ends_with(".shp");
}

VectorLayer::VectorLayer(const std::filesystem::path& path, const GeometryKind& kind)
    : name_(path.string()),
      kind_(kind),
      dataset_(open_dataset(file_and_layer(path).first, open_vector)) {
  const Session session;
  const auto [file, wanted] = file_and_layer(path);
  std::vector<std::string> names;
  for (int i = 0; i < gdal().layer_count(dataset_.get()); ++i) {
    Handle layer = gdal().layer(dataset_.get(), i);
    const unsigned type = gdal().layer_type(layer);
    if (gdal().flat_type(type) != any_geometry && !is_of_kind(type)) continue;
    names.push_back(io::detail::shown(gdal().layer_name(layer)));
    if (wanted.empty() || wanted == gdal().layer_name(layer)) layer_ = layer;
  }
  if (names.empty()) throw InputError(file, fmt::format("it has no layer of {}", kind.plural));
  if (layer_ != nullptr && (!wanted.empty() || names.size() == 1)) return;
  throw InputError(file, fmt::format("its layers of {} are {}; name one, as in {}:LAYER",
                                     kind.plural, fmt::join(names, ", "), file));
}

bool VectorLayer::is_of_kind(unsigned type) const {
  return std::ranges::count(kind_.types, gdal().flat_type(type)) > 0;
}

std::string VectorLayer::crs() const {
  const Session session;
  return text_of_system(gdal().layer_system(layer_));
}

void VectorLayer::for_each_feature(const std::function<void(Handle, Handle)>& visit) const {
  const Session session;
  gdal().rewind(layer_);
  for (std::size_t number = 1;; ++number) {
    const Owned feature(gdal().next_feature(layer_), gdal().destroy_feature);
    if (has_failed()) {
      throw InputError(name_, fmt::format("feature {} cannot be read: {}", number, last_failure()));
    }
    if (!feature) return;
    Handle geometry = gdal().geometry(feature.get());
    if (geometry != nullptr && gdal().is_empty(geometry) != 0) geometry = nullptr;
    if (geometry != nullptr && !is_of_kind(gdal().geometry_type(geometry))) {
      throw InputError(name_, fmt::format("feature {} is of another kind, and they must all be {}",
                                          number, kind_.plural));
    }
    visit(feature.get(), geometry);
  }
}

}  // namespace yoke::geo::detail::gis
