#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <yoke/geo/gis/cell_grid.hpp>
#include <yoke/geo/gis/mask.hpp>
#include <yoke/geo/map.hpp>

namespace yoke::geo::detail::gis {

/// Where a map's cells lie, and what the data's coordinates and covariates are there.
class MapFrame {
 public:
  /// The options have been checked. `data` must outlive it.
  MapFrame(const Observations& data, const Model& model, const MapOptions& options);

  [[nodiscard]] const CellGrid& grid() const { return grid_; }
  /// What a table calls the map's coordinates.
  [[nodiscard]] std::vector<std::string> axes() const;

  /// The centres of some rows. The first coordinate is NaN where there is nothing to predict.
  Places places_in(const CellGrid& strip);

  // These two are of all the strips so far.
  [[nodiscard]] std::uint64_t cells_in_mask() const { return cells_in_mask_; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Covariate {
    RasterReader raster;
    std::set<std::string> known_levels;
    std::uint64_t lacking = 0;
    std::uint64_t unseen = 0;
    std::string an_unseen_level;
  };

  void settle_systems(const Model& model, const std::string& chosen);
  void lay_out(const Model& model, const MapOptions& options);
  Column covariate_at(std::size_t index, const Places& places);

  const Observations& data_;
  std::optional<Mask> mask_;
  std::vector<Covariate> covariates_;
  std::string data_crs_;
  CellGrid grid_;
  std::optional<Reprojection> to_data_;
  bool is_on_sphere_;
  std::uint64_t cells_in_mask_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace yoke::geo::detail::gis
