#pragma once

#include <span>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/report.hpp>
#include <yoke/geo/report/rows.hpp>
#include <yoke/io/page/page.hpp>

/// The parts of a report.
namespace yoke::geo::detail::report {

namespace page = io::detail::page;

/// A report's contents, with what several of its parts take from them.
struct Subject {
  explicit Subject(const ReportContents& given);

  [[nodiscard]] const Column& value() const { return contents.data.variable(contents.variable); }
  [[nodiscard]] bool is_on_sphere() const {
    return contents.model.form.distance == Distance::great_circle;
  }
  /// The entries of `by_row` for the rows that are shown.
  [[nodiscard]] std::vector<double> of_shown(std::span<const double> by_row) const;

  const ReportContents& contents;
  FarRows far;
  /// The rows in the figures: all but the far ones, or a sample of very many.
  std::vector<std::size_t> rows;
  Places places;  ///< Of those, without covariates.
  /// The validation's standardised error of every row; empty if there is none.
  std::vector<double> errors;
};

void add_model(page::Page& out, const ReportContents& contents);
void add_validation(page::Page& out, const Subject& subject);
void add_scores(page::Page& out, const Scores& scores);
void add_outliers(page::Page& out, const Subject& subject);

/// The data, the prediction and its uncertainty, for two or three coordinates.
void add_maps(page::Page& out, const Subject& subject);
page::Figure map_of_errors(const Subject& subject);
/// The same along one coordinate.
void add_profile(page::Page& out, const Subject& subject);

void add_variograms(page::Page& out, const Subject& subject, const Device& host);

/// The iterations, the workers' occupation and the memory, over time.
void add_trace(page::Page& out, const Trace& trace);

/// Of the rows that are shown: a number for each against one of their columns, which may be a time.
page::Chart scatter_along(const Column& along, std::span<const double> values,
                          const std::string& name);

/// As in "1 place" and "42,740 places".
std::string counted(std::size_t count, const std::string& noun);
/// As in "x, y and z".
std::string listed(const std::vector<std::string>& names);
/// A number, or a date.
std::string time_in_words(const Column& times, double time);
std::string uncertainty_caption(const ReportContents& contents);
/// The one time of all the predicted places, if they have one.
std::optional<double> time_of_prediction(const ReportContents& contents);

}  // namespace yoke::geo::detail::report
