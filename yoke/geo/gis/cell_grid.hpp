#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace yoke::geo::detail::gis {

/// Equal cells in rows, from the north-west corner.
struct CellGrid {
  double west = 0;
  double north = 0;
  double width = 0;  ///< Of a cell.
  double height = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::string crs;

  [[nodiscard]] std::size_t size() const { return columns * rows; }
  /// Of the centre of a cell, which are counted along each row in turn.
  [[nodiscard]] double x_of(std::size_t cell) const {
    return west + (static_cast<double>(cell % columns) + 0.5) * width;
  }
  [[nodiscard]] double y_of(std::size_t cell) const {
    const std::size_t row = cell / columns;
    return north - (static_cast<double>(row) + 0.5) * height;
  }
  [[nodiscard]] std::array<double, 6> geotransform() const {
    return {west, width, 0, north, 0, -height};
  }
  [[nodiscard]] CellGrid strip(std::size_t first_row, std::size_t count) const {
    return {west, north - static_cast<double>(first_row) * height, width, height, columns, count,
            crs};
  }
};

}  // namespace yoke::geo::detail::gis
