#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/gis.hpp>
#include <yoke/geo/gis/reference_system.hpp>

namespace yoke::geo::detail::gis {

/// One band of a raster, which is read a window at a time, so it can be of any size.
class RasterReader {
 public:
  /// Those of `markers` that are numbers stand for no data too.
  explicit RasterReader(const CovariateRaster& raster, std::span<const std::string> markers = {});

  [[nodiscard]] const CovariateRaster& source() const { return source_; }
  [[nodiscard]] const std::string& crs() const { return crs_; }
  [[nodiscard]] Extent extent() const;

  /// For each place, which is in the system `crs`, the value of the cell that it lies in. It is NaN
  /// outside the raster, and where that has no data.
  [[nodiscard]] std::vector<double> values_at(const Places& places, const std::string& crs) const;

  /// Whether the band names its codes, as categories or in an attribute table.
  [[nodiscard]] bool has_names() const;
  /// Of such values as `values_at` gives. A level is the name of its code, or else the code.
  [[nodiscard]] Column factor_from(std::vector<double> codes, bool by_name) const;
  /// The same values as a column of the kind of the data's. Throws InputError if that has levels
  /// which the raster cannot name.
  [[nodiscard]] Column column_like(const Column& observed, std::vector<double> values) const;

 private:
  struct Cell {
    int column;
    int row;
    std::size_t place;
  };

  void choose_band();
  [[nodiscard]] std::vector<Cell> cells_at(std::span<const double> x,
                                           std::span<const double> y) const;
  void read_window(std::span<const Cell> cells, std::vector<double>& values) const;
  [[nodiscard]] std::string name_of_code(double code) const;

  CovariateRaster source_;
  Owned dataset_;
  Handle band_ = nullptr;
  std::string crs_;
  std::vector<double> markers_;
  std::array<double, 6> to_place_{};
  std::array<double, 6> to_cell_{};
};

}  // namespace yoke::geo::detail::gis
