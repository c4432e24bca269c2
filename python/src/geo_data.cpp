// Columns, observations and places, and their reading and screening.

#include <optional>
#include <tuple>

#include <yoke/geo/table.hpp>
#include <yoke/geo/text_columns.hpp>

#include "geo.hpp"

namespace yoke::python {
namespace {

using NameList = std::vector<std::string>;

/// The members of geo::Column. The numbers may have any stride, as a column of a matrix has.
using GivenColumn = std::tuple<std::string, nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>,
                               NameList, bool>;
using GivenColumns = std::vector<GivenColumn>;

geo::Column geo_column_of(const GivenColumn& given) {
  const auto& [name, values, levels, is_date] = given;
  geo::Column column{name, std::vector<double>(values.size()), levels, is_date};
  const auto view = values.view();
  for (std::size_t i = 0; i < column.values.size(); ++i) column.values[i] = view(i);
  return column;
}

std::vector<geo::Column> geo_columns_of(std::span<const GivenColumn> given) {
  std::vector<geo::Column> columns;
  columns.reserve(given.size());
  for (const GivenColumn& one : given) columns.push_back(geo_column_of(one));
  return columns;
}

nb::tuple handed_over(geo::Column column) {
  return nb::make_tuple(decode(column.name), numpy_of(std::move(column.values)),
                        decoded(column.levels), column.is_date);
}

/// `time` has one column, or none.
geo::Places places_of(const GivenColumns& coordinates, const GivenColumns& covariates,
                      const GivenColumns& time) {
  return {geo_columns_of(coordinates), geo_columns_of(covariates),
          time.empty() ? geo::Column() : geo_column_of(time.front())};
}

geo::Observations observations_of(const GivenColumns& coordinates, const GivenColumns& covariates,
                                  const GivenColumns& time, const GivenColumns& error_variances,
                                  const GivenColumns& variables, bool is_screened) {
  return {.places = places_of(coordinates, covariates, time),
          .value = geo_column_of(variables.at(0)),
          .is_screened = is_screened,
          .secondary = geo_columns_of(std::span(variables).subspan(1)),
          .error_variances = geo_columns_of(error_variances)};
}

/// The first five arguments of `observations_of`, as views that keep `self` alive.
nb::tuple views_of(nb::handle_t<geo::Observations> self) {
  const auto& data = nb::cast<const geo::Observations&>(self);
  const auto listed = [&](std::span<const geo::Column> columns, nb::list list = nb::list()) {
    for (const auto& [name, values, levels, is_date] : columns) {
      const nb::ndarray<nb::numpy, const double> view(values.data(), {values.size()}, self);
      list.append(nb::make_tuple(decode(name), view, decoded(levels), is_date));
    }
    return list;
  };
  const geo::Places& places = data.places;
  return nb::make_tuple(listed(places.coordinates), listed(places.covariates),
                        listed({&places.time, places.has_time() ? 1U : 0U}),
                        listed(data.error_variances),
                        listed(data.secondary, listed({&data.value, 1})));
}

/// The rows that can be fitted, and the warnings.
using KeptRows = std::pair<geo::Observations, nb::list>;

/// Takes the numbers out of `rows`. With a model, they are data to predict from.
KeptRows screen_rows(const Setting& setting, nb::handle on_progress, geo::Observations& rows,
                     std::optional<geo::Distance> distance, const geo::Model* model,
                     const geo::Screening& screening, const NameList& row_labels) {
  geo::Screened screened;
  setting.run(on_progress, [&](const geo::Execution& /*execution*/, const Device& device) {
    const geo::RowLabels labels{io::labelled_totals(row_labels)};
    geo::Observations taken = std::exchange(rows, {});
    screened = model != nullptr
                   ? geo::screen(taken, *model, screening, labels, device.host())
                   : geo::screen(std::move(taken), distance, screening, labels, device.host());
  });
  return {std::move(screened.data), decoded(screened.warnings)};
}

/// The coordinates, the covariates, the variables, the time, the error variances and the factors.
using Roles = std::tuple<NameList, NameList, NameList, std::string, NameList, NameList>;
using Layout =
    std::tuple<io::Handling, io::Handling, std::optional<bool>, bool, std::optional<bool>>;

std::tuple<geo::Observations, geo::Distance, nb::list> read_measurements(
    const Setting& setting, nb::handle on_progress, const std::filesystem::path& path,
    const Roles& roles, std::optional<geo::Distance> distance, const NameList& markers,
    const geo::Screening& screening, const Layout& layout, const geo::GisOptions& gis) {
  geo::ReadTableOptions options{.distance = distance,
                                .missing_markers = markers,
                                .screening = screening,
                                .layout = std::make_from_tuple<io::MeasurementOptions>(layout),
                                .gis = gis};
  geo::ColumnRoles& columns = options.columns;
  NameList variables;
  std::tie(columns.coordinates, columns.covariates, variables, columns.time,
           columns.error_variances, columns.factors) = roles;
  columns.set_variables(variables);
  std::optional<geo::Table> table;
  setting.run(on_progress, [&](const geo::Execution& execution, const Device& device) {
    options.progress = execution.progress;
    table = geo::read_table(path, device.host(), options);
  });
  return {std::move(table->data), table->distance, decoded(table->warnings)};
}

void bind_text_columns(nb::module_& module) {
  module.def(
      "covariate_from",
      [](const GivenColumn& text, bool is_factor) {
        return handed_over(geo::covariate_from(geo_column_of(text), is_factor));
      },
      "text"_a, "is_factor"_a);
  module.def(
      "factor_like",
      [](const GivenColumn& text, const NameList& levels) {
        return handed_over(geo::factor_like(geo_column_of(text), {.levels = levels}));
      },
      "text"_a, "levels"_a);
  module.def(
      "time_from",
      [](const GivenColumn& column, std::optional<bool> is_date) {
        return handed_over(geo::time_from(geo_column_of(column), is_date));
      },
      "column"_a, "is_date"_a.none());
}

}  // namespace

void bind_geo_data(nb::module_& module, nb::class_<Setting>& setting) {
  using geo::Handling;
  nb::class_<geo::Places>(module, "Places")
      .def_static("of", places_of, "coordinates"_a, "covariates"_a, "time"_a);
  nb::class_<geo::Observations>(module, "Observations")
      .def_static("of", observations_of, "coordinates"_a, "covariates"_a, "time"_a,
                  "error_variances"_a, "variables"_a, "is_screened"_a)
      .def("columns", views_of)
      .def("variable_named", geo::variable_named, "name"_a)
      .def_prop_ro("variables", &geo::Observations::variables)
      .def_rw("crs", &geo::Observations::crs);
  nb::class_<geo::Screening>(module, "Screening")
      .def(nb::init<std::vector<double>, Handling, Handling, Handling>(), "na"_a, "extremes"_a,
           "repeats"_a, "totals"_a);
  module.def("coordinates_among", geo::coordinates_among, "names"_a, "count"_a.none(),
             "distance"_a.none());
  bind_text_columns(module);
  setting
      .def("screen", screen_rows, "on_progress"_a, "rows"_a, "distance"_a.none(), "model"_a.none(),
           "screening"_a, "labels"_a)
      .def("read_table", read_measurements, "on_progress"_a, "path"_a, "columns"_a,
           "distance"_a.none(), "markers"_a, "screening"_a, "layout"_a, "gis"_a);
}

}  // namespace yoke::python
