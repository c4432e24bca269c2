#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/columns.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/gis/reference_system.hpp>
#include <yoke/geo/input/suspects.hpp>
#include <yoke/geo/screening.hpp>
#include <yoke/io/sheet/missing.hpp>
#include <yoke/io/strings/words.hpp>

namespace yoke::geo {
namespace {

using detail::columns_of;
using detail::in_other_front_ends;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string about(const Observations& rows, const std::string& sentence) {
  return rows.file.empty() ? sentence : rows.file + ": " + sentence;
}

/// The kinds of doubt, as bits.
enum Doubt : unsigned { extreme_values = 1, repeated_rows = 2, total_rows = 4 };

/// A column that may hold marks of missing values.
struct Searched {
  Column* column;
  io::detail::MarkerSearch search;
};

/// One pass of screening, which turns into NaN what it takes out.
class Screen {
 public:
  Screen(Observations rows, const Screening& screening)
      : rows_(std::move(rows)), screening_(screening), dropped_(rows_.places.size()) {
    for (Column* column : columns_of(rows_)) {
      for (const double marker : screening.na) blank(*column, marker);
    }
  }

  /// The kinds of which it has dropped any.
  [[nodiscard]] unsigned found() const { return found_; }

  void labelled_totals(const RowLabels& labels) {
    for (const auto& [row, label] : labels.totals) {
      if (row >= dropped_.size()) throw InputError("a label is for a row that is not there");
      labelled_.push_back(row);
      // Without a place, it is left out whatever it is.
      if (!detail::has_all_numbers(rows_.places.coordinates, row)) continue;
      total(row, fmt::format("the row {} seems to sum up others", io::detail::shown(label)));
    }
  }

  void unlabelled_totals(const Device& host) {
    if (screening_.totals == Handling::keep) return;
    for (const std::size_t row : detail::totals_in(rows_, labelled_, host)) {
      total(row, "this row holds the sums or the means of others");
    }
  }

  /// Prediction targets are judged beside the `data`, and may lie at any distance from them.
  void extremes(int threads, const Observations* data = nullptr) {
    if (screening_.extremes == Handling::keep) return;
    const std::vector<Searched> columns = columns_to_search(data);
    std::vector<std::vector<double>> markers(columns.size());
    yoke::detail::for_each_task(threads, columns.size(), [&](std::size_t i) {
      markers[i] = io::detail::likely_markers(columns[i].column->values, columns[i].search);
    });
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (const double marker : markers[i]) {
        if (screening_.extremes == Handling::refuse) refuse_extreme(*columns[i].column, marker);
        blank(*columns[i].column, marker);
        found_ |= extreme_values;
      }
    }
  }

  void repeats(Distance distance, const RowLabels& labels, const Device& host) {
    if (screening_.repeats == Handling::keep) return;
    if (!labels.hashes.empty() && labels.hashes.size() != rows_.size()) {
      throw InputError("the labels need a hash for each row, or none");
    }
    const std::vector<detail::Repeat> repeats =
        detail::repeats_in(rows_, distance, labels.hashes, host);
    if (screening_.repeats == Handling::refuse && !repeats.empty()) refuse_repeats(repeats);
    for (const detail::Repeat& repeat : repeats) drop(repeat.row, repeated_rows);
  }

  Observations all_rows() && { return std::move(rows_); }

  Screened result() && {
    Screened screened;
    screened.kept.reserve(rows_.size());
    std::vector<std::size_t> lacking;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (dropped_[row]) continue;
      (detail::is_usable(rows_, row) ? screened.kept : lacking).push_back(row);
    }
    if (screened.kept.empty()) {
      throw InputError(about(rows_, "every row lacks a number: " + gaps_in_words(lacking)));
    }
    if (!lacking.empty()) {
      screened.warnings.push_back(about(
          rows_, fmt::format("left out {} of {} for a missing number ({}); the first is on {}",
                             counted(lacking.size(), "row"), rows_.size(), gaps_in_words(lacking),
                             names().alone(lacking.front()))));
    }
    screened.data = screened.kept.size() == rows_.size() ? rows_ : rows_of(rows_, screened.kept);
    screened.data.is_screened = true;
    screened.rows = std::move(rows_);
    screened.dropped = std::move(dropped_);
    return screened;
  }

 private:
  /// Also where the marker has been through single precision, as -999.9 does not survive that.
  /// Among the levels of a factor, it is the one that is named by that number.
  static void blank(Column& column, double marker) {
    if (column.is_date) return;
    if (!column.levels.empty()) {
      const auto level = std::ranges::find(column.levels, marker, [](const std::string& name) {
        return io::detail::parse_double(name).value_or(missing);
      });
      marker = static_cast<double>(level - column.levels.begin());
    }
    const bool is_small = std::abs(marker) <= std::numeric_limits<float>::max();
    const double single = is_small ? static_cast<float>(marker) : marker;
    for (double& value : column.values) {
      if (value == marker || value == single) value = missing;
    }
  }

  /// The numbers that stand for levels and for dates say nothing of how those were written.
  std::vector<Searched> columns_to_search(const Observations* data) {
    std::vector<Searched> columns;
    const auto add = [&](Column& column, const Column& known, bool any_digits) {
      if (column.values.empty() || !column.levels.empty() || !known.levels.empty()) return;
      if (column.is_date) return;
      columns.push_back({&column, {.any_digits = any_digits}});
      if (data != nullptr) columns.back().search = {.known = known.values};
    };
    const Observations& beside = data != nullptr ? *data : rows_;
    Places& places = rows_.places;
    for (std::size_t i = 0; i < places.coordinates.size(); ++i) {
      add(places.coordinates[i], beside.places.coordinates[i], false);
    }
    for (std::size_t i = 0; i < places.covariates.size(); ++i) {
      add(places.covariates[i], beside.places.covariates[i], true);
    }
    add(places.time, beside.places.time, false);
    for (std::size_t i = 0; i < std::min(rows_.variables(), beside.variables()); ++i) {
      add(rows_.variable(i), beside.variable(i), true);
    }
    for (Column& column : rows_.error_variances) add(column, {}, false);
    return columns;
  }

  /// It copies the lines, so it is made only for a message.
  [[nodiscard]] detail::RowNames names() const { return {rows_.file, rows_.lines}; }

  void drop(std::size_t row, Doubt kind) {
    dropped_[row] = true;
    found_ |= kind;
    for (Column* column : columns_of(rows_)) column->values[row] = missing;
  }

  void total(std::size_t row, const std::string& cause) {
    if (screening_.totals == Handling::drop) drop(row, total_rows);
    if (screening_.totals != Handling::refuse) return;
    throw InputError(fmt::format(
        "{}: {}; give --totals drop to leave such rows out, or --totals keep if they are data{}",
        names().of(row), cause, in_other_front_ends("totals")));
  }

  [[noreturn]] void refuse_extreme(const Column& column, double marker) const {
    const std::vector<double>& values = column.values;
    throw InputError(fmt::format(
        "{0}: {1} is {2} in {3}, far from its other values; if that means missing, give --na {2}, "
        "or if it is data, --extremes keep{4}",
        names().of(std::ranges::find(values, marker) - values.begin()),
        io::detail::shown(column.name), marker, counted(std::ranges::count(values, marker), "row"),
        in_other_front_ends("na, extremes")));
  }

  [[noreturn]] void refuse_repeats(const std::vector<detail::Repeat>& found) const {
    constexpr std::size_t max_named = 5;
    const detail::RowNames rows = names();
    std::vector<std::string> pairs;
    for (const auto& [row, original] : std::span(found).first(std::min(found.size(), max_named))) {
      pairs.push_back(rows.alone(row) + " repeats " + rows.alone(original));
    }
    throw InputError(about(
        rows_, fmt::format("{}{}, in both place and value; give --repeats drop to count each once, "
                           "or --repeats keep if they are separate measurements{}",
                           fmt::join(pairs, ", "),
                           found.size() > max_named
                               ? fmt::format(" and {} more repeat others", found.size() - max_named)
                               : "",
                           in_other_front_ends("repeats"))));
  }

  /// Such as "'zinc' in 3, 'x' in 1".
  [[nodiscard]] std::string gaps_in_words(const std::vector<std::size_t>& lacking) const {
    std::vector<std::string> gaps;
    for (const Column* column : columns_of(rows_)) {
      const auto is_gap = [&](std::size_t row) { return std::isnan(column->values[row]); };
      if (const auto count = std::ranges::count_if(lacking, is_gap)) {
        gaps.push_back(fmt::format("'{}' in {}", column->name, count));
      }
    }
    return fmt::format("{}", fmt::join(gaps, ", "));
  }

  Observations rows_;
  const Screening& screening_;
  std::vector<bool> dropped_;
  std::vector<std::size_t> labelled_;
  unsigned found_ = 0;
};

/// Places may leave their variables empty.
void check_lengths(const Observations& rows, Distance distance, bool needs_values) {
  const auto check = [&](const Column& column) {
    const std::size_t count = column.values.size();
    if (count == rows.places.size() || (count == 0 && !needs_values)) return;
    throw InputError(fmt::format("there are {} values for {} places", count, rows.places.size()));
  };
  check(rows.value);
  std::ranges::for_each(rows.secondary, check);
  std::ranges::for_each(rows.error_variances, check);
  detail::check_shape(rows.places, distance);
  if (rows.error_variances.empty() || rows.error_variances.size() == rows.variables()) return;
  throw InputError(fmt::format("give an error variance for each variable: there are {}, not {}",
                               rows.variables(), rows.error_variances.size()));
}

Screen screen_numbers(Observations rows, Distance distance, const Screening& screening,
                      const RowLabels& labels, const Device& host) {
  check_lengths(rows, distance, true);
  if (rows.size() == 0) throw InputError(about(rows, "there are no observations"));
  Screen screen(std::move(rows), screening);
  screen.labelled_totals(labels);
  screen.unlabelled_totals(host);
  screen.extremes(host.threads());
  screen.repeats(distance, labels, host);
  return screen;
}

/// With each kind that would be refused dropped, if it is among `dropped`, and otherwise kept.
Screening settled(Screening screening, unsigned dropped) {
  for (const auto& [kind, handling] :
       {std::pair(extreme_values, &screening.extremes),
        std::pair(repeated_rows, &screening.repeats), std::pair(total_rows, &screening.totals)}) {
    if (*handling != Handling::refuse) continue;
    *handling = (dropped & kind) != 0 ? Handling::drop : Handling::keep;
  }
  return screening;
}

/// A model does not say what its fit kept and dropped, but its fingerprint tells.
std::optional<Screened> as_fitted(const Observations& rows, const Model& model,
                                  const Screening& screening, const RowLabels& labels,
                                  const Device& host) {
  const unsigned open = (screening.extremes == Handling::refuse ? extreme_values : 0U) |
                        (screening.repeats == Handling::refuse ? repeated_rows : 0U) |
                        (screening.totals == Handling::refuse ? total_rows : 0U);
  std::vector<std::pair<unsigned, unsigned>> trials;  // What each would drop, and what it found.
  // A total that was taken for an extreme value gives the same data, but would be filled in as a
  // gap. So after keeping everything, the trials start with dropping everything.
  for (const unsigned kinds : {0U, 7U, 6U, 5U, 4U, 3U, 2U, 1U}) {
    const unsigned dropped = kinds & open;
    // To keep a kind of which there was none changes nothing.
    const auto is_same = [=](const auto& trial) {
      return (dropped & ~trial.first) == 0 && (trial.second & ~dropped) == 0;
    };
    if (std::ranges::any_of(trials, is_same)) continue;
    const Screening trial = settled(screening, dropped);
    Screen screen = screen_numbers(rows, model.form.distance, trial, labels, host);
    trials.emplace_back(dropped, screen.found() & open);
    Screened screened = std::move(screen).result();
    if (fingerprint(screened.data) == model.fingerprint) return screened;
    // With several variables, a row can lose one and stay.
    const std::size_t most = screened.data.size() + (rows.variables() > 1 ? 1 : 0);
    if (kinds == 0 && most <= model.points) break;
  }
  return std::nullopt;
}

}  // namespace

Screened screen(Observations rows, std::optional<Distance> distance, const Screening& screening,
                const RowLabels& labels, const Device& host) {
  const Distance chosen = distance_for(names_of(rows.places.coordinates), distance);
  return screen_numbers(std::move(rows), chosen, screening, labels, host).result();
}

Screened screen(const Observations& rows, const Model& model, const Screening& screening,
                const RowLabels& labels, const Device& host) {
  detail::gis::require_system_of(model, rows);
  // A model that was written by hand was fitted to no data.
  const bool was_fitted = model.fingerprint != 0;
  if (auto same = was_fitted ? as_fitted(rows, model, screening, labels, host) : std::nullopt) {
    return std::move(*same);
  }
  Screened screened = screen(rows, model.form.distance, screening, labels, host);
  if (!was_fitted) return screened;
  const std::size_t points = screened.data.size();
  screened.warnings.push_back(about(
      rows,
      fmt::format("the model was fitted to other data ({}){}",
                  points == model.points
                      ? "some numbers differ"
                      : fmt::format("{} here, {} there", counted(points, "point"), model.points),
                  points > model.points ? "; if the fit had --na, give it here too" : "")));
  return screened;
}

Observations screen_places(Observations rows, const Observations& data, const Screening& screening,
                           const RowLabels& labels) {
  detail::check_alike(data.places, rows.places);
  check_lengths(rows, Distance::euclidean, false);
  Screen screen(std::move(rows), screening);
  screen.labelled_totals(labels);
  screen.extremes(1, &data);
  return std::move(screen).all_rows();
}

void detail::require_screened(const Observations& data, Distance distance, const Device& host) {
  if (data.is_screened) return;
  // Euclidean distance is also the default, so it does not show that degrees were meant as planar.
  screen(data, distance == Distance::euclidean ? std::nullopt : std::optional(distance), {}, {},
         host);
}

Gaps find_gaps(const Screened& screened, std::size_t variable) {
  const Observations& rows = screened.rows;
  if (variable >= rows.variables()) {
    throw InputError(fmt::format("there are only {}", counted(rows.variables(), "variable")));
  }
  Gaps gaps{.places = rows.places};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::isnan(rows.variable(variable).values[i]) && !screened.dropped[i]) {
      ++gaps.count;
    } else {
      gaps.places.coordinates.front().values[i] = NAN;
    }
  }
  return gaps;
}

}  // namespace yoke::geo
