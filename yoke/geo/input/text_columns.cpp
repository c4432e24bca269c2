#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/input/suspects.hpp>
#include <yoke/geo/text_columns.hpp>
#include <yoke/io/strings/dates.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo {
namespace {

using io::detail::shown;

[[noreturn]] void refuse_level(const Column& text, std::size_t level, const Observations& source,
                               const std::string& cause) {
  const auto first = std::ranges::find(text.values, static_cast<double>(level));
  throw InputError(
      fmt::format("{}: {} in the column {} {}",
                  detail::RowNames{source.file, source.lines}.of(first - text.values.begin()),
                  shown(text.levels[level]), shown(text.name), cause));
}

/// Gives each row the value that `by_level` has at the position of its text.
Column looked_up(Column text, Column by_level) {
  for (double& value : text.values) {
    if (!std::isnan(value)) value = by_level.values.at(static_cast<std::size_t>(value));
  }
  by_level.values = std::move(text.values);
  return by_level;
}

Column factor_from(Column text) {
  for (std::string& level : text.levels) level = io::detail::composed(level);
  Column by_level = factor_of(text.name, text.levels);
  return looked_up(std::move(text), std::move(by_level));
}

/// Each of the texts as a number, or NaN.
Column numbers_by_level(const Column& text) {
  Column numbers{text.name};
  for (const std::string& level : text.levels) {
    numbers.values.push_back(io::detail::parse_double(io::detail::trim(level)).value_or(NAN));
  }
  return numbers;
}

std::size_t first_missing(const Column& column) {
  const auto is_missing = [](double value) { return std::isnan(value); };
  return std::ranges::find_if(column.values, is_missing) - column.values.begin();
}

/// What follows a number such as "12.5 m", "$3" or "1,234.5". None for a text such as "zone 2".
std::optional<std::string_view> unit_after_number(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t first = text.find_first_of(digits);
  if (first == std::string_view::npos) return std::nullopt;
  const auto is_letter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; };
  const std::size_t end = text.find_last_of(digits) + 1;
  std::string number(text.substr(first, end - first));
  std::erase_if(number, [](char c) { return io::detail::contains(",.' \xc2\xa0\xe2\x80\xaf", c); });
  if (std::ranges::any_of(text.substr(0, first), is_letter) || !io::detail::is_number(number)) {
    return std::nullopt;
  }
  return text.substr(end);
}

/// These have no plain number, but are hardly meant as categories.
void refuse_quantities(const Column& text, const Observations& source) {
  const auto is_date = [](const std::string& level) { return io::detail::parse_date(level); };
  if (std::ranges::all_of(text.levels, [&](const auto& one) { return is_date(one).has_value(); })) {
    refuse_level(text, 0, source,
                 "is a date; give that column with --time" + detail::or_as_factor(text.name));
  }
  const std::optional<std::string_view> unit = unit_after_number(text.levels.front());
  const auto has_unit = [&](const std::string& level) { return unit_after_number(level) == unit; };
  if (!unit || !std::ranges::all_of(text.levels, has_unit)) return;
  refuse_level(text, 0, source,
               "is not a plain number; write numbers without units and without grouping thousands" +
                   detail::or_as_factor(text.name));
}

void refuse_near_twins(const Column& text, const Observations& source) {
  std::map<std::string, std::string> spellings;
  for (std::size_t i = 0; i < text.levels.size(); ++i) {
    const std::string level = io::detail::composed(text.levels[i]);
    std::string key = io::detail::lower_case(io::detail::trim(level));
    std::erase_if(key, io::detail::is_blank);
    const std::string& first = spellings.try_emplace(key, level).first->second;
    if (first == level) continue;
    refuse_level(text, i, source,
                 fmt::format("differs from {} only in case or spaces; spell them alike, or give "
                             "--factors {} if they are different levels{}",
                             shown(first), text.name, detail::in_other_front_ends("factors")));
  }
}

/// Of a number such as 20240131.
std::optional<double> days_of_digits(double number) {
  if (!(number >= 1800'01'01 && number <= 2199'12'31) || number != std::floor(number)) {
    return std::nullopt;
  }
  const auto digits = static_cast<int>(number);
  return io::detail::days_of_date(digits / 10000, digits / 100 % 100, digits % 100);
}

Column times_by_level(const Column& text, const Observations& source) {
  Column times = numbers_by_level(text);
  if (first_missing(times) == text.levels.size()) return times;
  times.is_date = true;
  for (std::size_t i = 0; i < text.levels.size(); ++i) {
    const std::optional<double> days = io::detail::parse_date(io::detail::trim(text.levels[i]));
    if (!days) {
      refuse_level(text, i, source, fmt::format("is no ISO date; {}", io::detail::advice_on_date));
    }
    times.values[i] = *days;
  }
  return times;
}

}  // namespace

std::string detail::or_as_factor(const std::string& column) {
  return fmt::format(", or if it holds categories, give --factors {}{}", column,
                     in_other_front_ends("factors"));
}

Column covariate_from(Column text, bool is_factor, const Observations& source) {
  if (is_factor || text.levels.empty()) return factor_from(std::move(text));
  Column numbers = numbers_by_level(text);
  const std::size_t word = first_missing(numbers);
  if (word == text.levels.size()) return looked_up(std::move(text), std::move(numbers));
  if (std::ranges::any_of(numbers.values, [](double value) { return !std::isnan(value); })) {
    refuse_level(text, word, source,
                 "is not a number, as others there are; leave out or mend such rows" +
                     detail::or_as_factor(text.name));
  }
  refuse_quantities(text, source);
  refuse_near_twins(text, source);
  return factor_from(std::move(text));
}

Column factor_like(Column text, const Column& observed) {
  const std::set<std::string> known(observed.levels.begin(), observed.levels.end());
  Column by_level{text.name};
  std::map<std::string, double> positions;
  for (const std::string& spelling : text.levels) {
    std::string level = io::detail::composed(spelling);
    if (!known.contains(level) && !level.empty()) level = factor_of("", {&level, 1}).levels.front();
    const auto [entry, is_new] =
        positions.try_emplace(level, static_cast<double>(positions.size()));
    if (is_new) by_level.levels.push_back(level);
    by_level.values.push_back(entry->second);
  }
  return looked_up(std::move(text), std::move(by_level));
}

Column time_from(Column column, std::optional<bool> is_date, const Observations& source) {
  if (!column.levels.empty()) {
    Column by_level = times_by_level(column, source);
    column = looked_up(std::move(column), std::move(by_level));
  }
  if (column.is_date || !is_date.value_or(true)) return column;
  const auto may_be_date = [](double time) { return std::isnan(time) || days_of_digits(time); };
  if (!std::ranges::all_of(column.values, may_be_date)) return column;
  for (double& time : column.values) time = days_of_digits(time).value_or(NAN);
  column.is_date = true;
  return column;
}

Places at_time(Places places, std::string_view time, const Places& data) {
  if (!data.has_time()) {
    if (time.empty()) return places;
    throw InputError("--at-time", "the model has no time");
  }
  const Column text{data.time.name, {0}, {std::string(time)}};
  const bool is_readable =
      io::detail::parse_date(time) || std::isfinite(io::detail::parse_double(time).value_or(NAN));
  if (is_readable) places.time = time_from(text, data.time.is_date);
  if (!is_readable || places.time.is_date != data.time.is_date) {
    throw InputError("--at-time", fmt::format("give the places' {} as {}", shown(data.time.name),
                                              data.time.is_date ? "an ISO date, such as 2024-01-31"
                                                                : "a number"));
  }
  places.time.values.assign(places.size(), double{places.time.values.front()});
  return places;
}

}  // namespace yoke::geo
