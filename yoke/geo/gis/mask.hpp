#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/gis/cell_grid.hpp>
#include <yoke/geo/gis/raster_reader.hpp>

namespace yoke::geo::detail::gis {

/// The region of a map: polygons, or the cells of a raster that have data other than 0.
class Mask {
 public:
  explicit Mask(const std::filesystem::path& path);

  [[nodiscard]] bool is_raster() const { return raster_.has_value(); }
  [[nodiscard]] const std::string& crs() const { return crs_; }
  /// Call it once, before the two below.
  void reproject(const std::string& map_crs);

  [[nodiscard]] Extent extent() const { return extent_; }
  /// For each cell, whether its centre is in the region.
  [[nodiscard]] std::vector<std::uint8_t> covers(const CellGrid& grid) const;

 private:
  std::optional<RasterReader> raster_;
  std::vector<Owned> polygons_;
  std::string crs_;
  Extent extent_;
};

}  // namespace yoke::geo::detail::gis
