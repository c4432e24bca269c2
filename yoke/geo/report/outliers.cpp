#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/report/figures.hpp>
#include <yoke/geo/report/normal.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::geo::detail::report {
namespace {

constexpr std::size_t max_outliers_listed = 15;

struct Outlier {
  double size;
  std::size_t row;
};

/// The cells that follow a row's name, place and value.
using OutlierCells = std::function<page::Page::Row(const Outlier&)>;

void list_outliers(page::Page& out, const Subject& subject, std::vector<Outlier> outliers,
                   const page::Page::Row& more_header, const OutlierCells& more_cells) {
  const Observations& data = subject.contents.data;
  const std::size_t count = outliers.size();
  std::ranges::stable_sort(outliers, std::greater(), &Outlier::size);
  outliers.resize(std::min(count, max_outliers_listed));

  page::Page::Row header{"Row"};
  for (const Column& axis : data.places.coordinates) header.push_back(axis.name);
  if (data.places.has_time()) header.push_back(data.places.time.name);
  header.push_back(subject.value().name);
  header.insert(header.end(), more_header.begin(), more_header.end());
  const RowNames names{.lines = data.lines};
  std::vector<page::Page::Row> rows;
  for (const Outlier& outlier : outliers) {
    const std::size_t row = outlier.row;
    const std::string own = subject.contents.name_of_row ? subject.contents.name_of_row(row) : "";
    page::Page::Row& cells = rows.emplace_back();
    cells.push_back(own.empty() ? names.alone(row) : fmt::format("{} ({})", own, names.alone(row)));
    for (const Column& axis : data.places.coordinates)
      cells.push_back(page::to_digits(axis.values[row], 7));
    if (data.places.has_time())
      cells.push_back(time_in_words(data.places.time, data.places.time.values[row]));
    cells.push_back(page::to_digits(subject.value().values[row]));
    std::ranges::move(more_cells(outlier), std::back_inserter(cells));
  }
  out.table(header, rows);
  if (count > rows.size())
    out.paragraph(fmt::format("These are the {} furthest out.", rows.size()));
}

void add_outliers_in_value(page::Page& out, const Subject& subject) {
  const Validation& validation = *subject.contents.validation;
  out.heading("Outliers in value");
  const double threshold = outlier_threshold(static_cast<double>(validation.scores.count));
  std::vector<Outlier> outliers;
  for (std::size_t row = 0; row < subject.errors.size(); ++row) {
    if (std::abs(subject.errors[row]) > threshold)
      outliers.push_back({std::abs(subject.errors[row]), row});
  }
  out.paragraph(fmt::format(
      "{} a standardised residual beyond ±{}, which a right model would give in only one "
      "such set out of twenty.{}",
      outliers.empty()
          ? "No row has"
          : counted(outliers.size(), "row") + (outliers.size() == 1 ? " has" : " have"),
      page::to_place(threshold, -1),
      outliers.empty() ? "" : " One wrong value can also bring its neighbours into this list."));
  if (outliers.empty()) return;
  list_outliers(out, subject, outliers, {"Predicted", "Residual"}, [&](const Outlier& outlier) {
    return page::Page::Row{page::to_digits(validation.prediction.mean[outlier.row]),
                           page::to_place(subject.errors[outlier.row], -1)};
  });
}

void add_outliers_in_place(page::Page& out, const Subject& subject) {
  out.heading("Outliers in place");
  const FarRows& far = subject.far;
  if (far.rows.empty()) {
    out.paragraph("No row lies far from the rest.");
    return;
  }
  const std::string unit = subject.is_on_sphere() ? " km" : "";
  out.paragraph(fmt::format(
      "{} far from the rest, which are within {}{} of the middle of the data. Check the "
      "coordinates. The model uses such rows, but the maps and the variograms leave them out.",
      counted(far.rows.size(), "row") + (far.rows.size() == 1 ? " lies" : " lie"),
      page::to_digits(far.reach, 3), unit));
  std::vector<Outlier> outliers(far.rows.size());
  for (std::size_t i = 0; i < far.rows.size(); ++i) outliers[i] = {far.distances[i], far.rows[i]};
  list_outliers(out, subject, outliers, {"From the middle"}, [&](const Outlier& outlier) {
    return page::Page::Row{page::to_digits(outlier.size, 3) + unit};
  });
}

}  // namespace

void add_outliers(page::Page& out, const Subject& subject) {
  const Validation* const validation = subject.contents.validation;

  if (validation != nullptr && validation->scores.count > 0) add_outliers_in_value(out, subject);
  add_outliers_in_place(out, subject);
}

}  // namespace yoke::geo::detail::report
