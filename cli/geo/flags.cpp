#include "flags.hpp"

#include <cmath>
#include <utility>

#include <yoke/core/error.hpp>
#include <yoke/geo/parameterisation.hpp>

#include "distribution.hpp"

namespace yoke::cli {
namespace {

double parse_finite(const std::string& given, double least) {
  const double value = parse_number(given, least, INFINITY);
  if (std::isinf(value)) throw InputError("'" + given + "' is not finite");
  return value;
}

double parse_positive(const std::string& given) {
  const double value = parse_finite(given, 0);
  if (value == 0) throw InputError("it must be more than 0");
  return value;
}

Value positive_number(std::optional<double>& target) {
  return {"X", [&target](const std::string& given) { target = parse_positive(given); }};
}

/// The library checks the limits, once the family is known.
Value parameter_value(geo::SomeParameters& target, const geo::ParameterInfo& info) {
  return {"X[,...]", [info, &target](const std::string& given) {
            const std::vector<std::string> entries = split(given, ',');
            for (std::size_t i = 0; i < entries.size(); ++i) {
              if (entries[i] == "free") continue;
              target.set(geo::name_in_list(info.name, i),
                         info.least > 0 ? parse_positive(entries[i])
                                        : parse_finite(entries[i], info.least));
            }
          }};
}

Value keep_or_drop(geo::Handling& target) {
  return one_of(target, {{"keep", geo::Handling::keep}, {"drop", geo::Handling::drop}});
}

void add_gis_flags(const Command& command, geo::GisOptions& gis) {
  const Value raster{
      "NAME=FILE",
      [&gis](const std::string& given) {
        const std::size_t mark = given.find('=');
        if (mark == 0 || mark >= given.size() - 1)
          throw InputError("give a covariate's name and its file, as in height=dem.tif");
        gis.rasters.push_back({given.substr(0, mark), given.substr(mark + 1)});
      },
      true};
  command.repeatable_option("--raster", raster,
                            "A covariate from a GeoTIFF or NetCDF file; may be repeated");
  command.option("--crs", text(gis.crs, "EPSG:N"),
                 "The reference system of the coordinates, or of a map");
}

void add_doubt_flags(const Command& command, geo::ReadTableOptions& table) {
  command.option("--extremes", keep_or_drop(table.screening.extremes),
                 "Values such as -9999 that lie far from the rest");
  command.option("--repeats", keep_or_drop(table.screening.repeats),
                 "Rows with the place and the value of an earlier row");
  command.option("--totals", keep_or_drop(table.screening.totals),
                 "Rows that hold the sums or the means of others");
  command.option("--comments", keep_or_drop(table.layout.comments),
                 "Lines that start with # or %, but have the fields of a row");
  command.option("--above-header", keep_or_drop(table.layout.above_header),
                 "Lines above the header that look like rows");
  command.option("--row-names", one_of(table.layout.row_names, {{"yes", true}, {"no", false}}),
                 "Whether a header that is one name short lacks the first, or else the last");
  command.option("--quotes", one_of(table.layout.quotes, {{"yes", true}, {"no", false}}),
                 "Whether double quotes enclose fields, or else are plain characters");
  command.option("--decimal", one_of(table.layout.decimal_point, {{"point", true}}),
                 "Among semicolons, the point in 1.234 marks decimals and not thousands");
}

}  // namespace

std::vector<std::filesystem::path> DataFlags::inputs(
    std::vector<std::filesystem::path> others) const {
  others.push_back(file);
  for (const geo::CovariateRaster& raster : table.gis.rasters) others.push_back(raster.file);
  return others;
}

void ModelFlags::require() const {
  if (file.empty()) throw InputError("give --model FILE, as `yoke geo fit -o FILE` writes it");
}

geo::Anisotropy CovarianceFlags::resolved_anisotropy() const {
  return geo::anisotropy_for(anisotropy.value_or(geo::Anisotropy::none), parameters);
}

void ExecutionFlags::check() const {
  if (accuracy && execution.precision != geo::Precision::mixed) {
    throw InputError("--accuracy", "it is the aim of --precision mixed; give that too");
  }
  if (!plan.empty() &&
      (execution.tile != 0 || execution.distribution != geo::Distribution::planned)) {
    throw InputError("--plan", "a plan has its own tile and distribution; give neither flag");
  }
}

Value names(std::vector<std::string>& target, std::string shape) {
  return {std::move(shape), [&target](const std::string& given) {
            target = split(given, ',');
            for (const std::string& name : target) {
              if (name.empty()) throw InputError("'" + given + "' has an empty name");
            }
          }};
}

Value numbers(std::vector<double>& target, std::string shape, double least) {
  return {std::move(shape), [least, &target](const std::string& given) {
            for (const std::string& entry : split(given, ',')) {
              target.push_back(parse_finite(entry, least));
            }
          }};
}

void add_data_flags(const Command& command, DataFlags& flags) {
  command.argument(text(flags.file, "DATA"),
                   "A table with a row for each observation: CSV, TSV, Geo-EAS, .gpkg or .shp");
  add_table_flags(command, flags.table);
}

void add_table_flags(const Command& command, geo::ReadTableOptions& table) {
  geo::ColumnRoles& columns = table.columns;
  const Value markers{"VALUE", [&table](const std::string& given) {
                        for (const std::string& marker : split(given, ',')) {
                          table.missing_markers.push_back(marker);
                        }
                      }};
  const Value variables{"A[,B,...]", [&columns](const std::string& given) {
                          std::vector<std::string> list;
                          names(list, "").store(given);
                          columns.set_variables(list);
                        }};
  command.option("--coords", names(columns.coordinates, "X[,Y[,Z]]"),
                 "The columns of the coordinates; longitude comes before latitude");
  command.option("--value", variables, "The column of what was observed, or up to four to cokrige");
  command.option("--time", text(columns.time, "NAME"),
                 "A column of numbers, or of ISO dates, which count in days");
  command.option("--covariates", names(columns.covariates, "A,B,..."),
                 "Columns in which the mean is linear; one of text is a factor");
  command.option("--factors", names(columns.factors, "A,B,..."),
                 "Covariates that are factors whatever they hold, such as codes");
  command.option("--error-variance", names(columns.error_variances, "A[,B,...]"),
                 "For each variable, the column of its measurements' known variances");
  command.repeatable_option("--na", markers,
                            "A further mark of a missing value, such as -9999; may be repeated");
  add_gis_flags(command, table.gis);
  add_doubt_flags(command.section("What is refused until you decide"), table);
}

void add_model_flags(const Command& command, ModelFlags& flags) {
  command.option("--model", text(flags.file, "FILE"), "What `yoke geo fit -o` wrote");
  command.option("--variable", text(flags.variable, "NAME"),
                 "Which of the model's variables to predict; by default, the first");
}

void add_form_flags(const Command& command, geo::Form& form, geo::ReadTableOptions& table) {
  using enum geo::Trend;
  using enum geo::Distance;
  using geo::Transform;
  command.option(
      "--trend",
      one_of(
          form.trend,
          {{"constant", constant}, {"linear", linear}, {"cartesian", cartesian}, {"none", none}}),
      "The mean, beside the covariates; by default, constant");
  command.option("--distance",
                 one_of(table.distance, {{"euclidean", euclidean}, {"great-circle", great_circle}}),
                 "By default, the first; the second is the chord in km, from degrees");
  command.option(
      "--transform",
      one_of(form.transform,
             {{"log", Transform::log}, {"box-cox", Transform::box_cox}, {"none", Transform::none}}),
      "What makes the values Gaussian; predictions come back on the data's scale");
}

void add_covariance_flags(const Command& command, CovarianceFlags& flags) {
  using enum geo::Anisotropy;
  command.option(
      "--covariance",
      {"FAMILY", [&flags](const std::string& name) { flags.covariance = geo::Covariance(name); }},
      "One that `yoke geo --help` lists, or a sum A+B; by default, matern");
  command.option(
      "--anisotropy",
      one_of(flags.anisotropy, {{"geometric", geometric}, {"axes", axes}, {"none", none}}),
      "A range along an azimuth, one for each coordinate, or one for all");
  for (const geo::ParameterInfo& info : geo::Parameterisation::all_kinds()) {
    std::string flag = "--" + info.name;
    std::ranges::replace(flag, '_', '-');
    command.option(flag, parameter_value(flags.parameters, info), std::string(info.description));
  }
}

void add_report_flag(const Command& command, std::filesystem::path& page) {
  command.option("--report", text(page, "FILE.html"),
                 "A page with a cross-validation, outliers, maps and variograms");
}

void add_tile_flag(const Command& command, std::size_t& tile) {
  constexpr std::uint64_t largest_tile = 1 << 14;
  command.option("--tile", whole_number(tile, 1, largest_tile),
                 "The side of a tile; by default, chosen from the size and the processors");
}

void add_execution_flags(const Command& command, ExecutionFlags& flags) {
  using geo::GenerateOn;
  using geo::Method;
  using geo::Precision;
  geo::Execution& execution = flags.execution;
  const Command section = command.section("Computing");
  section.option(
      "--method",
      one_of(execution.method,
             {{"auto", Method::automatic}, {"exact", Method::exact}, {"vecchia", Method::vecchia}}),
      "By default, exact if the matrix fits in memory, and otherwise Vecchia's");
  section.option("--neighbors",
                 whole_number(execution.neighbors, 1, geo::max_neighbors).shown_as("M"),
                 "Use Vecchia's approximation, with so many neighbours for each point");
  section.option(
      "--precision",
      one_of(execution.precision, {{"double", Precision::full}, {"mixed", Precision::mixed}}),
      "Mixed gives each tile the least precision that keeps to --accuracy");
  section.option("--accuracy", positive_number(flags.accuracy),
                 "The error in the log-likelihood to stay under; by default, 0.1");
  add_tile_flag(section, execution.tile);
  section.flag("--synchronous", execution.synchronous,
               "Wait for each phase to end before the next, for comparison");
  section.option(
      "--generate-on",
      one_of(execution.generate_on, {{"any", GenerateOn::any}, {"cpu", GenerateOn::cpu}}),
      "Which processors may work out the covariances");
  section.option("--distribution", distribution_value(execution.distribution),
                 "How tiles are distributed to MPI ranks; by default, planned from their speeds");
  section.option("--plan", text(flags.plan, "FILE"),
                 "Distribute them as `yoke geo plan -o FILE` did");
  section.option("--trace", text(flags.trace, "FILE.json"),
                 "Every task of the last evaluation, for Perfetto");
}

}  // namespace yoke::cli
