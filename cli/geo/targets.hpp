#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/geo/grid.hpp>
#include <yoke/geo/predict.hpp>
#include <yoke/io/output_file.hpp>
#include <yoke/io/sheet.hpp>

#include "../common/job.hpp"
#include "flags.hpp"

namespace yoke::cli {

/// Where to predict or to draw.
struct PlaceFlags {
  std::filesystem::path at;
  std::vector<std::string> at_coordinates;
  std::string time;
  geo::GridShape grid;
  bool fill = false;

  /// Throws InputError for flags that do not go together.
  void check() const;
};

void add_place_flags(const Command& command, PlaceFlags& flags);

/// Where to predict, and the table that the predictions are to be added to.
struct Targets {
  /// One for each row of the output. A coordinate is NaN where there is nothing to predict.
  geo::Places places;
  /// How many of them the user wants a prediction for.
  std::size_t wanted = 0;
  std::optional<io::Sheet> sheet;  ///< None for a grid.
  /// What was observed at the places, to score against; empty if the sheet has no such column.
  std::vector<double> held_out;
  std::optional<std::size_t> column_to_fill;
};

/// A table of places, a grid, or those of the data's own rows that lack `variable`.
Targets choose_targets(const PlaceFlags& flags, const DataFlags& data, const geo::Table& table,
                       const geo::Model& model, std::size_t variable, Job& job);

/// Tells the user and the report how many of the targets have a result in `values`. Returns those.
std::vector<double> count_results(const Targets& targets, std::vector<double> values,
                                  const std::vector<std::string>& warnings, Report& report);

/// The mean and the variance, with the interval if there is a transform.
std::vector<io::NumberColumn> columns_of(const geo::Prediction& prediction);

/// Writes the targets' table with `results` added. The first of them fills any gaps.
void write_results(io::OutputFile& file, const Targets& targets,
                   std::vector<io::NumberColumn> results, const Device& host);

}  // namespace yoke::cli
