#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/io/sheet.hpp>

namespace yoke::geo {

using io::Handling;

/// What to do with numbers that may not be observations. By default each kind is refused.
struct Screening {
  /// Numbers that stand for a missing one.
  std::vector<double> na;
  /// Values such as -9999 or 1e30, far from the rest of their column. `drop` takes them for
  /// missing.
  Handling extremes = Handling::refuse;
  /// Rows with all the numbers of an earlier row. Other values or times at the same place are
  /// always kept.
  Handling repeats = Handling::refuse;
  /// Rows that hold the sums or the means of others.
  Handling totals = Handling::refuse;
};

/// What a table's other columns tell about its rows.
struct RowLabels {
  std::vector<io::LabelledTotal> totals;
  /// Empty, or a hash of each whole row, which tells a replicate from a copy.
  std::vector<std::uint64_t> hashes;
};

struct Screened {
  /// Every row, with NaN for each number that is missing, and for all those of a dropped row.
  Observations rows;
  std::vector<bool> dropped;
  /// Those that can be fitted, and their positions among all.
  Observations data;
  std::vector<std::size_t> kept;
  /// What the user should be told, a sentence each.
  std::vector<std::string> warnings;
};

/// Separates the rows that can be fitted from those that lack a number, which is NaN, or that are
/// to be dropped. One of several variables is enough for a row. Throws InputError, with the row and
/// the option that settles it, for whatever `screening` refuses, for coordinates that are named as
/// degrees if no distance is chosen, and if no row is left.
///
/// ```cpp
/// const auto data = geo::screen(rows, geo::Distance::euclidean, {.na = {-9999}}).data;
/// const geo::Model model = geo::fit(data, device).model;
/// ```
Screened screen(Observations rows, std::optional<Distance> distance,
                const Screening& screening = {}, const RowLabels& labels = {},
                const Device& host = Device::cpu());

/// The same for data to predict from. If keeping or dropping what would be refused gives the very
/// data that the model was fitted to, that is done. Otherwise there is a warning that they differ.
Screened screen(const Observations& rows, const Model& model, const Screening& screening = {},
                const RowLabels& labels = {}, const Device& host = Device::cpu());

/// For rows at which to predict from `data`, whose variables may be empty. Returns them with NaN as
/// in `Screened::rows`. They may repeat, and only their labels can show them to be totals.
Observations screen_places(Observations rows, const Observations& data,
                           const Screening& screening = {}, const RowLabels& labels = {});

/// The places at which to fill in missing values.
struct Gaps {
  /// One for each row. The first coordinate is NaN where there is nothing to fill in, so that
  /// `predict` skips that row.
  Places places;
  std::size_t count = 0;  ///< Of the rows that lack the variable and were not dropped.
};

Gaps find_gaps(const Screened& screened, std::size_t variable = 0);

}  // namespace yoke::geo
