#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/gis/point_table.hpp>
#include <yoke/geo/gis/reference_system.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::geo::detail::gis {
namespace {

constexpr int real_field = 2;
constexpr int binary_field = 8;
constexpr int date_field = 9;
constexpr int date_time_field = 11;

struct LayerField {
  int index;
  int type;
  std::string name;
  std::size_t axis;  ///< That of the coordinate with its name, or 2 if there is none.
  bool is_copy;      ///< Of that coordinate.
};

std::vector<LayerField> fields_of(const VectorLayer& layer, std::span<const std::string> axes) {
  std::vector<LayerField> fields;
  Handle all = gdal().layer_fields(layer.handle());
  for (int i = 0; i < gdal().field_count(all); ++i) {
    const int type = gdal().field_type(gdal().field(all, i));
    const std::string name = gdal().field_name(gdal().field(all, i));
    const auto is_namesake = [&](const std::string& axis) {
      return io::detail::are_alike(axis, name);
    };
    const std::size_t axis = std::ranges::find_if(axes, is_namesake) - axes.begin();
    if (type != binary_field) fields.push_back({i, type, name, axis, axis < axes.size()});
  }
  return fields;
}

std::string iso_date_of(Handle feature, const LayerField& field) {
  int year = 0;
  int month = 0;
  int day = 0;
  int hour = 0;
  int minute = 0;
  int zone = 0;
  float second = 0;
  gdal().field_date(feature, field.index, &year, &month, &day, &hour, &minute, &second, &zone);
  std::string text = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  if (field.type == date_field) return text;
  text += fmt::format("T{:02}:{:02}:{:06.3f}", hour, minute, second);
  // A zone that is known counts quarters of an hour, from 100 at Greenwich.
  if (zone <= 1) return text;
  const int offset = 15 * std::abs(zone - 100);
  return text + fmt::format("{}{:02}:{:02}", zone < 100 ? '-' : '+', offset / 60, offset % 60);
}

void append_real(std::string& out, double value) {
  if (std::isnan(value)) {
    out += "NA";
  } else {
    io::detail::append_number(out, value);
  }
}

void append_field(std::string& out, Handle feature, const LayerField& field) {
  if (gdal().has_field(feature, field.index) == 0) {
    out += "NA";
  } else if (field.type == real_field) {
    append_real(out, gdal().field_number(feature, field.index));
  } else if (field.type == date_field || field.type == date_time_field) {
    out += iso_date_of(feature, field);
  } else {
    io::detail::append_text(out, gdal().field_text(feature, field.index), ',');
  }
}

using PointAxes = std::array<std::vector<double>, 3>;

/// Reads the points, and finds which fields repeat their coordinates.
PointAxes points_of(const VectorLayer& layer, const std::string& crs,
                    std::vector<LayerField>& fields) {
  PointAxes axes;
  std::vector<std::vector<double>> namesakes(fields.size());
  layer.for_each_feature([&](Handle feature, Handle geometry) {
    std::array<double, 3> at{NAN, NAN, NAN};
    const int parts = geometry == nullptr ? 0 : gdal().part_count(geometry);
    if (parts > 1) {
      throw InputError(layer.name(), fmt::format("feature {} has {} points; split it, as `ogr2ogr "
                                                 "-explodecollections` does",
                                                 axes[0].size() + 1, parts));
    }
    if (parts == 1) geometry = gdal().part(geometry, 0);
    if (geometry != nullptr) gdal().point(geometry, 0, at.data(), &at[1], &at[2]);
    for (std::size_t axis = 0; axis < at.size(); ++axis) axes[axis].push_back(at[axis]);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].is_copy) namesakes[i].push_back(gdal().field_number(feature, fields[i].index));
    }
  });
  Reprojection(layer.crs(), crs)(axes[0], axes[1]);
  const auto is_near = [](double copy, double own) {
    return !(std::abs(copy - own) > 1e-6 * std::abs(own));
  };
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].is_copy =
        fields[i].is_copy && std::ranges::equal(namesakes[i], axes[fields[i].axis], is_near);
  }
  return axes;
}

}  // namespace

std::string csv_of_points(const VectorLayer& layer, const PointColumns& columns,
                          const ProgressCallback& progress) {
  if (columns.names.size() < 2) {
    throw InputError(layer.name(), "its points have two coordinates, so --coords takes two names");
  }
  const Session session;
  std::vector<std::string> header(columns.names.begin(), columns.names.begin() + 2);
  std::vector<LayerField> fields = fields_of(layer, header);
  const PointAxes axes = points_of(layer, columns.crs, fields);
  std::erase_if(fields, [](const LayerField& field) { return field.is_copy; });

  const std::string height = columns.names.size() > 2 ? columns.names[2] : "z";
  const auto is_height = [&](const LayerField& field) {
    return io::detail::are_alike(field.name, height);
  };
  if (gdal().type_has_z(gdal().layer_type(layer.handle())) != 0 &&
      std::ranges::none_of(fields, is_height)) {
    header.push_back(height);
  }
  const std::size_t own_columns = header.size();
  for (const LayerField& field : fields) {
    if (field.axis < 2 && columns.are_chosen) {
      throw InputError(
          layer.name(),
          fmt::format("the field {} differs from the points' own coordinate; leave out "
                      "--coords to use the points, or save the fields as CSV to use those",
                      io::detail::shown(field.name)));
    }
    header.push_back(field.axis < 2 ? field.name + "_field" : field.name);
  }

  std::string text;
  for (const std::string& name : header) {
    io::detail::append_text(text, name, ',');
    text += ',';
  }
  text.back() = '\n';
  std::size_t row = 0;
  layer.for_each_feature([&](Handle feature, Handle) {
    if (row % 65'536 == 0) yoke::detail::report(progress, {"features", row, axes[0].size()});
    for (std::size_t axis = 0; axis < own_columns; ++axis) {
      append_real(text, axes[axis].at(row));
      text += ',';
    }
    for (const LayerField& field : fields) {
      append_field(text, feature, field);
      text += ',';
    }
    text.back() = '\n';
    ++row;
  });
  return text;
}

}  // namespace yoke::geo::detail::gis
