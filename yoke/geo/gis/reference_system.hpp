#pragma once

#include <optional>
#include <span>
#include <string>

#include <yoke/geo/data.hpp>
#include <yoke/geo/gis/gdal.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/model.hpp>

/// Reference systems, each of which is written as EPSG:N or as WKT, and is empty if it is not
/// known. In all of them, east comes before north.
namespace yoke::geo::detail::gis {

/// Throws InputError unless the text is that of a projected system, or of one in degrees.
Owned parse_system(const std::string& crs);
/// Of a file's system, which may be null. A local or undefined one counts as not known.
std::string text_of_system(Handle system);
/// For a message.
std::string name_of_system(const std::string& crs);

bool is_in_degrees(const std::string& crs);
bool are_same_system(const std::string& one, const std::string& other);

/// Throws InputError if the two have systems that differ.
void require_system_of(const Model& model, const Observations& data);
/// Throws InputError if the places cannot be in this system.
void require_within_system(const Places& places, const std::string& crs);

/// Does nothing if the systems are the same, or if either is not known.
class Reprojection {
 public:
  Reprojection(const std::string& from, const std::string& to);

  [[nodiscard]] bool is_identity() const { return !transformation_; }
  /// A place that the new system lacks becomes NaN.
  void operator()(std::span<double> x, std::span<double> y) const;
  /// The box around what becomes of a box.
  Extent operator()(const Extent& extent) const;
  void move_geometry(Handle geometry) const;

 private:
  Owned transformation_{nullptr, nullptr};
  bool to_degrees_ = false;
};

}  // namespace yoke::geo::detail::gis
