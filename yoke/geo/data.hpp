#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace yoke::geo {

/// One number for each place, in host memory. The name goes into messages and into the model.
struct Column {
  std::string name;
  std::vector<double> values;
  /// A covariate that has these is a factor, and each value is the position of its level. The first
  /// level that the observations have is the base.
  std::vector<std::string> levels;
  bool is_date = false;  ///< Whether a time was read from dates, as days since 1970-01-01.
};

/// A factor whose levels are the distinct labels in sorted order, which is that of their values if
/// all are numbers. An empty label is a missing one.
Column factor_of(std::string name, std::span<const std::string> labels);

struct Places {
  std::vector<Column> coordinates;  ///< One to three; on the sphere, longitude then latitude.
  std::vector<Column> covariates;
  Column time;  ///< Without a name, the field does not change in time.

  [[nodiscard]] bool has_time() const { return !time.name.empty() || !time.values.empty(); }
  [[nodiscard]] std::size_t size() const {
    return coordinates.empty() ? 0 : coordinates.front().values.size();
  }
};

/// A value at each of some places. All numbers must be finite: leave out the rows that lack one.
/// With several variables, a row needs only one of them, and has NaN for the others.
struct Observations {
  Places places;
  Column value;

  /// Where the rows came from, for messages. Without `lines`, rows are named by number, from 1.
  std::string file;
  std::vector<std::uint64_t> lines;
  /// Set by `screen`. Every call screens other observations itself, by the default rules.
  bool is_screened = false;

  std::vector<Column> secondary;  ///< Up to three more variables, for cokriging.
  /// None, or for each variable the known variance of each measurement's error, beside the nugget.
  /// It is on the scale of the transformed values.
  std::vector<Column> error_variances;
  std::string crs;  ///< The coordinates' reference system, as EPSG:N or WKT, if it is known.

  [[nodiscard]] std::size_t variables() const { return 1 + secondary.size(); }
  [[nodiscard]] const Column& variable(std::size_t i) const {
    return i == 0 ? value : secondary.at(i - 1);
  }
  [[nodiscard]] Column& variable(std::size_t i) { return i == 0 ? value : secondary.at(i - 1); }
  [[nodiscard]] std::size_t size() const { return value.values.size(); }
};

std::vector<std::string> names_of(const std::vector<Column>& columns);

/// Some of the rows, in the order given.
Places rows_of(const Places& places, std::span<const std::size_t> rows);
Observations rows_of(const Observations& data, std::span<const std::size_t> rows);

/// Tells one set of observations from another, by its numbers alone and in any order of the rows.
std::uint64_t fingerprint(const Observations& data);

}  // namespace yoke::geo
