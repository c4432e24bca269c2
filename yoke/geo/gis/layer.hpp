#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <yoke/geo/gis/gdal.hpp>

namespace yoke::geo::detail::gis {

/// Whether the path is named as a shapefile, a GeoPackage, or a layer of one: "soil.gpkg:samples".
bool is_vector_file(const std::filesystem::path& path);

/// GDAL's types of geometry that are of one kind.
struct GeometryKind {
  std::string_view plural;
  std::span<const unsigned> types;
};
extern const GeometryKind point_kind;
extern const GeometryKind polygon_kind;

/// The layer that a path names, or else the file's only layer of one kind of geometry.
class VectorLayer {
 public:
  VectorLayer(const std::filesystem::path& path, const GeometryKind& kind);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Handle handle() const { return layer_; }
  [[nodiscard]] std::string crs() const;

  /// The geometry is null if the feature has none. Throws InputError for one of another kind, and
  /// if the file is damaged.
  void for_each_feature(const std::function<void(Handle feature, Handle geometry)>& visit) const;

 private:
  [[nodiscard]] bool is_of_kind(unsigned type) const;

  std::string name_;
  GeometryKind kind_;
  Owned dataset_;
  Handle layer_ = nullptr;
};

}  // namespace yoke::geo::detail::gis
