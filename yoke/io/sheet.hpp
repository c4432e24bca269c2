#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/io/handling.hpp>
#include <yoke/io/output_file.hpp>

namespace yoke::io {

namespace detail {
struct SheetLayout;
}

/// The user's word on what a table of measurements leaves open. Each refusal names its option.
struct MeasurementOptions {
  /// For lines that start with `#` or `%`. By default one like `#7,1,2` is a row, and one like
  /// `# 7,1,2` is refused. `keep` reads both as rows, and `drop` reads both as comments.
  Handling comments = Handling::refuse;
  /// For lines above the header that look like the rows below it.
  Handling above_header = Handling::refuse;
  /// Where the header is one name short: whether it is the first column that has none, or the last.
  std::optional<bool> row_names;
  /// Whether the point in 1.234 marks decimals, in a file with semicolons that shows no other.
  bool decimal_point = false;
  /// Whether double quotes enclose fields, even over lines that look like rows, or are plain text.
  std::optional<bool> quotes;
};

struct ReadSheetOptions {
  /// Names that the header is likely to have, by which it is told from the titles above it.
  std::vector<std::string> expected_names;
  /// What stands for a missing value, beside an empty cell, NA, NaN, N/A, `#N/A`, null and None.
  /// A number matches by its value, and other text in any letter case.
  std::vector<std::string> missing_markers;
  ProgressCallback progress;
  /// Set this if the expected columns hold numbers. Then a row of units is recognised, and the
  /// caller decides about `Sheet::totals`. Otherwise a row that is labelled `Total` is refused.
  std::optional<MeasurementOptions> measurements;
  /// Those of the expected columns of measurements that may hold text, such as a rock's type.
  std::vector<std::string> text_names;
};

/// A column of text, with each spelling once.
struct TextColumn {
  std::vector<std::string> texts;  ///< In the order of their first rows.
  std::vector<double> positions;   ///< Of each row's text among those; NaN if it is missing.
};

/// A row with a label such as `Total` or `Mean`.
struct LabelledTotal {
  std::size_t row = 0;
  std::string label;
};

/// The rows that these labels, one for each row, show to be totals, by the rule that `Sheet` uses.
std::vector<LabelledTotal> labelled_totals(const std::vector<std::string>& labels);

/// A table of measurements as people save it: CSV with any separator and either decimal mark, or
/// Geo-EAS. Its cells stay text until a column is asked for, so the others may hold anything.
/// Copies are cheap. Whatever could be misread throws InputError, with the file, the line and the
/// cause.
class Sheet {
 public:
  /// The path "-" is standard input.
  Sheet(const std::filesystem::path& path, const Device& host,
        const ReadSheetOptions& options = {});

  /// From text in memory, which is copied. Messages call it by `name`.
  Sheet(const std::string& name, std::string_view text, const Device& host,
        const ReadSheetOptions& options);

  /// What messages call the file.
  [[nodiscard]] const std::string& name() const;
  /// The line on which each row starts.
  [[nodiscard]] const std::vector<std::uint64_t>& lines() const;
  [[nodiscard]] std::size_t rows() const { return lines().size(); }
  /// What was skipped: titles, comments and rows of units.
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  /// These are among the rows, in order.
  [[nodiscard]] const std::vector<LabelledTotal>& totals() const;

  /// R's row names have an empty name. Without a header, the names are "1", "2" and so on.
  [[nodiscard]] const std::vector<std::string>& column_names() const;
  /// One for each column; empty where the file declares none.
  [[nodiscard]] const std::vector<std::string>& units() const;
  /// The column with exactly this name, or else with this name in any letter case. Throws if
  /// there are two.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view wanted) const;
  /// As find(), but if there is no such column it throws, and lists those that there are.
  [[nodiscard]] std::size_t column(std::string_view wanted) const;

  /// Whether any cell that is not missing is a number, and whether any is not.
  [[nodiscard]] bool has_numbers(std::size_t column) const;
  [[nodiscard]] bool has_text(std::size_t column) const;

  /// One for each row: finite, or NaN where the value is missing. `way_out` ends the refusal of a
  /// cell that is text.
  [[nodiscard]] std::vector<double> numbers(std::size_t column,
                                            std::string_view way_out = {}) const;
  /// The same for dates of ISO 8601, with or without a time, as days since 1970-01-01 in UTC.
  [[nodiscard]] std::vector<double> days(std::size_t column) const;
  /// The cells without the blanks around them, in Unicode's composed form. Here `None` is no mark
  /// of a missing value, unless it was added as one.
  [[nodiscard]] TextColumn texts(std::size_t column) const;
  /// One cell, without the blanks around it.
  [[nodiscard]] std::string cell(std::size_t row, std::size_t column) const;
  /// A hash of all of each row's cells.
  [[nodiscard]] std::vector<std::uint64_t> row_hashes() const;

  /// Not part of the public interface.
  [[nodiscard]] const detail::SheetLayout& layout() const { return *layout_; }

 private:
  std::shared_ptr<const detail::SheetLayout> layout_;
};

/// One number a row. Each is written so that it reads back exactly, and NaN as `NA`.
struct NumberColumn {
  std::string name;
  std::span<const double> values;
};

/// Numbers to put in a sheet's column. Where one is NaN, the cell stays as it is.
struct Filling {
  std::size_t column = 0;
  std::span<const double> values;
};

/// Writes a header and the rows, and commits the file. Fields are separated by commas, or by tabs
/// if the file is named .tsv; a further .gz or .zst compresses it.
void write_sheet(OutputFile& file, const std::vector<NumberColumn>& columns, const Device& host);

/// The same, with every row and column of `sheet` before the `added` ones. Its cells keep their
/// text, except that a column of numbers gets decimal points, and that in CSV what a spreadsheet
/// would run as a formula gets an apostrophe before it, which Sheet takes off again. Returns how
/// many cells got one.
std::uint64_t write_sheet(OutputFile& file, const Sheet& sheet,
                          const std::vector<NumberColumn>& added,
                          const std::optional<Filling>& filling = {});

}  // namespace yoke::io
