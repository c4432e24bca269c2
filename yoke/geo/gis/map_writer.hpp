#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/gis/cell_grid.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/io/sheet.hpp>

namespace yoke::geo::detail::gis {

/// Throws InputError unless a map can be written under this name, with the GDAL that there is.
void require_map_format(const std::filesystem::path& path);

struct MapLayout {
  CellGrid grid;
  std::vector<std::string> axes;  ///< The names of a table's first two columns.
  std::vector<std::string> bands;
  double nodata = 0;
  std::vector<std::pair<std::string, std::string>> metadata;
};

/// Takes a map's rows from north to south, and keeps none of them.
class MapWriter {
 public:
  virtual ~MapWriter() = default;
  /// The next rows, for each band. A cell with no data is NaN.
  virtual void write(const CellGrid& strip, const std::vector<io::NumberColumn>& bands) = 0;
  virtual void commit() = 0;
};

/// For a GeoTIFF, a NetCDF file or a table, by the file's name.
std::unique_ptr<MapWriter> map_writer(io::OutputFile& file, const MapLayout& layout,
                                      const Device& host);

}  // namespace yoke::geo::detail::gis
