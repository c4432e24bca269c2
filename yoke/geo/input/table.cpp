#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/gis/table_source.hpp>
#include <yoke/geo/input/suspects.hpp>
#include <yoke/geo/table.hpp>
#include <yoke/geo/text_columns.hpp>
#include <yoke/io/strings/dates.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo {
namespace {

using detail::gis::TableSource;

/// A column's name may have a comma, as "zinc, mg/kg" does, at which a list would be cut.
std::string variables_as_one_name(const ColumnRoles& chosen) {
  return fmt::format("{}", fmt::join(chosen.variables(), ","));
}

/// The names that a header is likely to have: those chosen, and the usual ones for the rest.
std::vector<std::string> likely_names(const ColumnRoles& chosen) {
  std::vector<std::string> names = chosen.all();
  names.insert(names.end(), chosen.factors.begin(), chosen.factors.end());
  if (!chosen.secondary.empty()) names.push_back(variables_as_one_name(chosen));
  if (chosen.coordinates.empty()) {
    names.insert(names.end(),
                 {"x", "y", "easting", "northing", "lon", "lat", "longitude", "latitude"});
  }
  // Predictions for a table without a header are written under the names 1, 2 and these.
  if (std::ranges::any_of(names, io::detail::is_number)) {
    names.insert(names.end(), {"prediction", "field_variance"});
  }
  return names;
}

io::Sheet open_sheet(const TableSource& source, const ColumnRoles& columns, const Device& host,
                     const ReadTableOptions& options) {
  std::vector<std::string> text_names = columns.covariates;
  text_names.insert(text_names.end(), columns.factors.begin(), columns.factors.end());
  return source.open(columns, !options.columns.coordinates.empty(), host,
                     {likely_names(columns), options.missing_markers, options.progress,
                      options.layout, std::move(text_names)});
}

/// Reads the columns of a sheet by their roles.
class ColumnReader {
 public:
  /// With `data`, the rows are places at which to predict from them.
  ColumnReader(const TableSource& source, const io::Sheet& sheet, const ColumnRoles& columns,
               const Places* data = nullptr)
      : source_(source), sheet_(sheet), columns_(columns), data_(data) {
    source.check_rasters(columns);
    std::set<std::size_t> used;
    for (const std::string& name : source.in_sheet(columns, sheet).all()) {
      if (used.insert(sheet.column(name)).second) continue;
      throw InputError(fmt::format(
          "the column '{}' is named twice among the coordinates, the time, the covariates, the "
          "values and their error variances",
          name));
    }
    if (sheet.rows() == 0) throw InputError(sheet.name(), "there are no rows below the header");
  }

  /// `has_dates` says what the times should be, if that is known.
  [[nodiscard]] Observations rows(std::optional<bool> has_dates = std::nullopt) const {
    Observations rows{.file = sheet_.name(), .lines = sheet_.lines(), .crs = source_.crs()};
    Places& places = rows.places;
    for (const auto& name : columns_.coordinates) places.coordinates.push_back(numbers(name));
    source_.check_coordinates(places);
    for (std::size_t i = 0; i < columns_.covariates.size(); ++i) {
      places.covariates.push_back(covariate(i, rows));
    }
    if (!columns_.time.empty()) places.time = time_from(times(), has_dates);
    if (!columns_.value.empty()) rows.value = numbers(columns_.value);
    for (const auto& name : columns_.secondary) rows.secondary.push_back(numbers(name));
    for (const auto& name : columns_.error_variances) rows.error_variances.push_back(numbers(name));
    return rows;
  }

 private:
  [[nodiscard]] Column numbers(const std::string& name, std::string_view way_out = {}) const {
    const std::size_t column = sheet_.column(name);
    return {sheet_.column_names()[column], sheet_.numbers(column, way_out)};
  }

  [[nodiscard]] Column text(std::size_t column) const {
    auto [texts, positions] = sheet_.texts(column);
    return {sheet_.column_names()[column], std::move(positions), std::move(texts)};
  }

  [[nodiscard]] Column times() const {
    const std::size_t column = sheet_.column(columns_.time);
    if (!sheet_.has_numbers(column) && sheet_.has_text(column)) {
      return {sheet_.column_names()[column], sheet_.days(column), {}, true};
    }
    return numbers(columns_.time, "; times are either all numbers or all dates");
  }

  [[nodiscard]] Column covariate(std::size_t i, const Observations& source) const {
    const std::string& name = columns_.covariates[i];
    if (source_.supplies(name, sheet_)) {
      return source_.covariate(name, source.places, columns_,
                               data_ == nullptr ? nullptr : &data_->covariates[i]);
    }
    const std::size_t column = sheet_.column(name);
    if (data_ != nullptr) {
      const Column& observed = data_->covariates[i];
      return observed.levels.empty() ? numbers(name) : factor_like(text(column), observed);
    }
    const auto is_it = [&](const std::string& factor) { return sheet_.find(factor) == column; };
    if (std::ranges::any_of(columns_.factors, is_it)) return covariate_from(text(column), true);
    if (sheet_.has_numbers(column) || !sheet_.has_text(column)) {
      return numbers(name, detail::or_as_factor(name));
    }
    Column cells = text(column);
    refuse_doubtful_level(cells);
    return covariate_from(std::move(cells), false, source);
  }

  /// Programs write these for a missing value, and people write them for that or for a level.
  void refuse_doubtful_level(const Column& cells) const {
    const auto level = std::ranges::find_if(cells.levels, [](const std::string& text) {
      return io::detail::means_missing(text) ||
             io::detail::is_one_of(io::detail::lower_case(text), {"none", "-", "?", "."});
    });
    if (level == cells.levels.end()) return;
    const auto row = std::ranges::find(cells.values, level - cells.levels.begin());
    throw InputError(
        sheet_.name(), sheet_.lines()[row - cells.values.begin()],
        fmt::format("'{0}' in the column '{1}' may be a level or a missing value; give "
                    "--factors {1} if it is a level, or else --na '{0}'",
                    *level, cells.name));
  }

  const TableSource& source_;
  const io::Sheet& sheet_;
  const ColumnRoles& columns_;
  const Places* data_;
};

RowLabels labels_in(const io::Sheet& sheet, const ColumnRoles& columns) {
  RowLabels labels{sheet.totals()};
  if (sheet.column_names().size() > columns.all().size()) labels.hashes = sheet.row_hashes();
  return labels;
}

std::string declared_unit(const io::Sheet& sheet, const std::string& column) {
  std::string unit = io::detail::lower_case(sheet.units()[sheet.column(column)]);
  std::erase_if(unit, [](char c) { return io::detail::contains("[]()", c); });
  return unit;
}

/// The symbol of a column's unit, if the file declares one of length or of angle; else empty.
std::string_view coordinate_unit(const io::Sheet& sheet, const std::string& column) {
  using io::detail::is_one_of;
  const std::string unit = declared_unit(sheet, column);
  if (unit.find("deg") != std::string::npos || unit.starts_with("°")) return "degrees";
  if (is_one_of(unit, {"m", "metre", "metres", "meter", "meters"})) return "m";
  if (is_one_of(unit, {"km", "kilometres", "kilometers"})) return "km";
  if (is_one_of(unit, {"ft", "foot", "feet"})) return "ft";
  if (is_one_of(unit, {"mi", "miles"})) return "mi";
  return unit == "cm" ? "cm" : unit == "mm" ? "mm" : "";
}

/// Does for declared units what distance_for does for names.
void check_units(const io::Sheet& sheet, const std::vector<std::string>& coordinates,
                 std::optional<Distance> chosen) {
  std::set<std::string_view> units;
  for (const std::string& name : coordinates) units.insert(coordinate_unit(sheet, name));
  units.erase("");
  if (!chosen && (units.size() > 1 || units.contains("degrees"))) {
    throw InputError(
        sheet.name(),
        fmt::format("the coordinates are in {}; {}, or give --distance euclidean to take them as "
                    "they are{}",
                    fmt::join(units, " and "),
                    units.size() > 1 ? "convert them to one unit"
                                     : "give --distance great-circle for kilometres on the globe",
                    detail::in_other_front_ends("distance")));
  }
  if (chosen != Distance::great_circle) return;
  if (declared_unit(sheet, coordinates[0]).ends_with("north") ||
      declared_unit(sheet, coordinates[1]).ends_with("east")) {
    throw InputError(sheet.name(),
                     fmt::format("by their units, the coordinates are latitude and then longitude; "
                                 "give them as {},{}",
                                 coordinates[1], coordinates[0]));
  }
}

/// A time range in days says nothing of times in another unit.
void check_time_kind(const Observations& rows, const Model& model) {
  const Column& time = rows.places.time;
  if (model.fingerprint == 0 || time.is_date == model.time_is_date) return;
  throw InputError(rows.file, fmt::format("the times in '{}' are {}, but the model's were {}",
                                          time.name, time.is_date ? "dates" : "numbers",
                                          time.is_date ? "numbers" : "dates"));
}

/// With those of the data's variables that the sheet has, and the others empty.
Observations places_in(const TableSource& source, const io::Sheet& sheet, ColumnRoles columns,
                       const Observations& data, const std::string& time) {
  if (!columns.time.empty() && sheet.find(columns.time).has_value() != time.empty()) {
    throw InputError(
        sheet.name(),
        time.empty()
            ? fmt::format("there is no column '{}'; add the time of each place, or give "
                          "one for all with --at-time",
                          columns.time)
            : fmt::format("the places have their own '{}', so leave out --at-time", columns.time));
  }
  if (!time.empty()) columns.time.clear();
  columns.error_variances.clear();
  std::vector<std::string> known = columns.variables();
  const std::vector<std::string> variables = known;
  std::erase_if(known, [&](const std::string& name) { return !sheet.find(name); });
  columns.set_variables(known);

  Observations rows =
      ColumnReader(source, sheet, columns, &data.places).rows(data.places.time.is_date);
  if (!time.empty()) rows.places = at_time(std::move(rows.places), time, data.places);
  std::vector<Column> all(data.variables());
  for (std::size_t i = 0, next = 0; i < variables.size(); ++i) {
    if (sheet.find(variables[i])) all[i] = std::move(rows.variable(next++));
  }
  rows.value = std::move(all.front());
  rows.secondary.assign(std::make_move_iterator(all.begin() + 1),
                        std::make_move_iterator(all.end()));
  return rows;
}

Screened with_warnings(Screened screened, const TableSource& source) {
  screened.warnings.insert(screened.warnings.begin(), source.warnings().begin(),
                           source.warnings().end());
  return screened;
}

using PlaceKey = std::array<double, 4>;

PlaceKey place_key(const Places& places, std::size_t row) {
  PlaceKey key{0, 0, 0, places.has_time() ? places.time.values[row] : 0};
  for (std::size_t i = 0; i < places.coordinates.size(); ++i)
    key[i] = places.coordinates[i].values[row];
  return key;
}

/// The first row's place stands for the rest.
void warn_of_unused_time(Table& table) {
  const Places& places = table.data.places;
  if (places.has_time()) return;
  std::size_t again = 1;
  while (again < places.size() && place_key(places, again) != place_key(places, 0)) ++again;
  if (again == places.size()) return;
  const io::Sheet& sheet = table.sheet;
  const std::vector<std::string> used = table.columns.all();
  for (std::size_t column = 0; column < sheet.column_names().size(); ++column) {
    const std::string& name = sheet.column_names()[column];
    const std::string first = sheet.cell(table.kept[0], column);
    if (std::ranges::count(used, name) > 0 || first == sheet.cell(table.kept[again], column))
      continue;
    if (!detail::is_named_as_time(name) && !io::detail::parse_date(first)) continue;
    return table.warnings.push_back(
        fmt::format("{}: places repeat with different values of {}, so changes in time count as "
                    "noise; to model them, name that column with --time",
                    sheet.name(), io::detail::shown(name)));
  }
}

/// The first row that has a further variable stands for the rest.
void warn_of_unused_variables(PlacesTable& table, const Observations& data, std::size_t predicted) {
  const Observations& rows = table.rows;
  for (std::size_t i = 0; i < rows.variables(); ++i) {
    if (i == predicted) continue;
    const std::vector<double>& values = rows.variable(i).values;
    const auto known =
        std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
    if (known == values.end()) continue;
    const PlaceKey place = place_key(rows.places, known - values.begin());
    const auto is_there = [&](std::size_t row) { return place_key(data.places, row) == place; };
    if (std::ranges::any_of(std::views::iota(std::size_t{0}, data.size()), is_there)) continue;
    return table.warnings.push_back(
        fmt::format("{}: the values of {} here do not enter the prediction; to cokrige with them, "
                    "add these rows to the data, "
                    "and leave the predicted variable empty there",
                    table.sheet.name(), io::detail::shown(data.variable(i).name)));
  }
}

}  // namespace

Table read_table(const std::filesystem::path& path, const Device& host,
                 const ReadTableOptions& options) {
  TableSource source(path, options, std::nullopt);
  ColumnRoles chosen = source.with_axes(options.columns);
  const io::Sheet sheet = open_sheet(source, chosen, host, options);
  if (!chosen.secondary.empty() && sheet.find(variables_as_one_name(chosen))) {
    chosen.set_variables({variables_as_one_name(chosen)});
  }
  const ColumnRoles columns = source.with_rasters(
      with_defaults(source.in_sheet(chosen, sheet), sheet), chosen.factors, sheet);
  Observations rows = ColumnReader(source, sheet, columns).rows();
  const std::optional<Distance> stated = distance_in_system(source.crs(), options.distance);
  const Distance distance = distance_for(columns.coordinates, stated);
  check_units(sheet, columns.coordinates, stated);
  const RowLabels labels = labels_in(sheet, source.in_sheet(columns, sheet));
  Table table{
      with_warnings(screen(std::move(rows), distance, options.screening, labels, host), source),
      sheet, columns, distance};
  warn_of_unused_time(table);
  return table;
}

Table read_table(const std::filesystem::path& path, const Model& model, const Device& host,
                 const ReadTableOptions& options) {
  ColumnRoles renamed = options.columns;
  if (model.secondary.empty()) renamed.set_variables({variables_as_one_name(renamed)});
  const ColumnRoles columns = columns_for(model, renamed);
  const Distance distance = distance_for(columns.coordinates, model.form.distance);
  const TableSource source(path, options, {{model.crs, distance}});
  const io::Sheet sheet = open_sheet(source, columns, host, options);
  const Observations rows = ColumnReader(source, sheet, columns).rows();
  check_units(sheet, columns.coordinates, distance);
  check_time_kind(rows, model);
  const RowLabels labels = labels_in(sheet, source.in_sheet(columns, sheet));
  return {with_warnings(screen(rows, model, options.screening, labels, host), source), sheet,
          columns, distance};
}

PlacesTable read_places(const std::filesystem::path& path, const Table& data, const Device& host,
                        const ReadTableOptions& options, std::size_t predicted) {
  ColumnRoles columns = data.columns;
  if (const auto& renamed = options.columns.coordinates; !renamed.empty()) {
    if (renamed.size() != columns.coordinates.size()) {
      throw InputError("--at-coords", fmt::format("give one name for each of the model's: {}",
                                                  fmt::join(columns.coordinates, ",")));
    }
    columns.coordinates = renamed;
  }
  distance_for(columns.coordinates, data.distance);
  const TableSource source(path, options, {{data.data.crs, data.distance}});
  const io::Sheet sheet = open_sheet(source, columns, host, options);
  Observations rows = places_in(source, sheet, columns, data.data, options.time_of_places);
  check_units(sheet, columns.coordinates, data.distance);
  for (std::size_t i = 0; i < columns.coordinates.size(); ++i) {
    const std::string_view here = coordinate_unit(sheet, columns.coordinates[i]);
    const std::string_view there = coordinate_unit(data.sheet, data.columns.coordinates[i]);
    if (here == there || here.empty() || there.empty()) continue;
    throw InputError(sheet.name(), fmt::format("'{}' is in {}, but the data's is in {}; convert it",
                                               columns.coordinates[i], here, there));
  }
  PlacesTable table{sheet,
                    screen_places(std::move(rows), data.data, options.screening, {sheet.totals()}),
                    source.warnings()};
  warn_of_unused_variables(table, data.data, predicted);
  return table;
}

std::string name_of_row(const Table& table, std::size_t row) {
  const io::Sheet& sheet = table.sheet;
  const std::vector<std::string> used = table.columns.all();
  for (const char* name : {"id", "name", "site", "station", "sample", "label"}) {
    const auto is_it = [&](const std::string& other) { return io::detail::are_alike(name, other); };
    const auto found = std::ranges::find_if(sheet.column_names(), is_it);
    if (found == sheet.column_names().end() || std::ranges::any_of(used, is_it)) continue;
    return sheet.cell(table.kept.at(row), found - sheet.column_names().begin());
  }
  const auto is_first = [&](const std::string& name) { return sheet.find(name) == 0U; };
  return std::ranges::any_of(used, is_first) ? "" : sheet.cell(table.kept.at(row), 0);
}

}  // namespace yoke::geo
