#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <unordered_map>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/geo/data.hpp>

namespace yoke::geo {
namespace {

std::optional<double> number_in(const std::string& label) {
  double number = 0;
  const char* const end = label.data() + label.size();
  const auto [stop, error] = std::from_chars(label.data(), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(number)) return std::nullopt;
  return number + 0.0;
}

Column rows_of(const Column& column, std::span<const std::size_t> rows) {
  Column part{column.name, {}, column.levels, column.is_date};
  if (column.values.empty()) return part;
  part.values.reserve(rows.size());
  for (const std::size_t row : rows) part.values.push_back(column.values.at(row));
  return part;
}

std::vector<Column> rows_of(const std::vector<Column>& columns, std::span<const std::size_t> rows) {
  std::vector<Column> parts;
  parts.reserve(columns.size());
  for (const Column& column : columns) parts.push_back(rows_of(column, rows));
  return parts;
}

std::uint64_t hash_of(const std::string& level) {
  std::uint64_t hash = 0;
  for (const char byte : level) hash = yoke::detail::mix(hash, static_cast<std::uint8_t>(byte));
  return hash;
}

}  // namespace

Column factor_of(std::string name, std::span<const std::string> labels) {
  std::unordered_map<std::string, double> codes;
  for (const std::string& label : labels) codes.try_emplace(label);
  codes.erase("");
  const bool are_numbers = std::ranges::all_of(
      codes, [](const auto& code) { return number_in(code.first).has_value(); });
  // The codes 1 and 1.0 are one level.
  std::map<std::pair<double, std::string>, std::vector<double*>> sorted;
  for (auto& [label, code] : codes) {
    const double number = are_numbers ? *number_in(label) : 0;
    sorted[{number, are_numbers ? fmt::format("{}", number) : label}].push_back(&code);
  }
  Column factor{.name = std::move(name)};
  for (const auto& [level, spellings] : sorted) {
    for (double* code : spellings) *code = static_cast<double>(factor.levels.size());
    factor.levels.push_back(level.second);
  }
  codes[""] = NAN;
  factor.values.reserve(labels.size());
  for (const std::string& label : labels) factor.values.push_back(codes[label]);
  return factor;
}

std::vector<std::string> names_of(const std::vector<Column>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

Places rows_of(const Places& places, std::span<const std::size_t> rows) {
  return {rows_of(places.coordinates, rows), rows_of(places.covariates, rows),
          rows_of(places.time, rows)};
}

Observations rows_of(const Observations& data, std::span<const std::size_t> rows) {
  Observations part{.places = rows_of(data.places, rows),
                    .value = rows_of(data.value, rows),
                    .file = data.file,
                    .is_screened = data.is_screened,
                    .secondary = rows_of(data.secondary, rows),
                    .error_variances = rows_of(data.error_variances, rows),
                    .crs = data.crs};
  if (data.lines.size() != data.size()) return part;
  for (const std::size_t row : rows) part.lines.push_back(data.lines[row]);
  return part;
}

std::uint64_t fingerprint(const Observations& data) {
  std::vector<std::uint64_t> rows(data.size());
  const auto absorb = [&rows](const Column& column) {
    // A factor counts by its levels' names, as their positions depend on rows that were left out.
    std::vector<std::uint64_t> levels(column.levels.size());
    std::ranges::transform(column.levels, levels.begin(), hash_of);
    for (std::size_t row = 0; row < std::min(rows.size(), column.values.size()); ++row) {
      const double number = column.values[row] + 0.0;  // -0 becomes 0.
      std::uint64_t bits = std::isnan(number) ? 1 : std::bit_cast<std::uint64_t>(number);
      if (number >= 0 && number < static_cast<double>(levels.size())) {
        bits = levels[static_cast<std::size_t>(number)];
      }
      rows[row] = yoke::detail::mix(rows[row] ^ bits, 0);
    }
  };
  std::ranges::for_each(data.places.coordinates, absorb);
  std::ranges::for_each(data.places.covariates, absorb);
  absorb(data.value);
  absorb(data.places.time);
  std::ranges::for_each(data.secondary, absorb);
  std::ranges::for_each(data.error_variances, absorb);

  std::uint64_t sum = 0;
  for (const std::uint64_t row : rows) sum += row;
  return sum;
}

}  // namespace yoke::geo
