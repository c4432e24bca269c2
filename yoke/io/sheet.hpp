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
#include <yoke/io/output_file.hpp>

namespace yoke::io {

namespace detail {
struct SheetLayout;
}

struct ReadSheetOptions {
  /// Names that the header is likely to have, by which it is told from the titles above it.
  std::vector<std::string> expected_names;
  /// What stands for a missing value, beside an empty cell, NA, NaN, N/A, #N/A, null and None.
  /// A number matches by its value, and other text in any letter case.
  std::vector<std::string> missing_markers;
  ProgressCallback progress;
};

/// A table of measurements as people save it: CSV with any separator and either decimal mark.
/// Its cells stay text until a column is asked for, so the others may hold anything. Copies are
/// cheap. Whatever could be misread throws InputError, with the file, the line and the cause.
class Sheet {
 public:
  /// The path "-" is standard input.
  Sheet(const std::filesystem::path& path, const Device& host,
        const ReadSheetOptions& options = {});

  /// What messages call the file.
  [[nodiscard]] const std::string& name() const;
  /// The line on which each row starts.
  [[nodiscard]] const std::vector<std::uint64_t>& lines() const;
  [[nodiscard]] std::size_t rows() const { return lines().size(); }
  /// What had to be guessed or skipped.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// R's row names have an empty name. Without a header, the names are "1", "2" and so on.
  [[nodiscard]] const std::vector<std::string>& column_names() const;
  /// The column with exactly this name, or else with this name in any letter case. Throws if
  /// there are two.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view wanted) const;
  /// As find(), but if there is no such column it throws, and lists those that there are.
  [[nodiscard]] std::size_t column(std::string_view wanted) const;

  /// One for each row: finite, or NaN where the value is missing.
  [[nodiscard]] std::vector<double> numbers(std::size_t column) const;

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
/// would run as a formula gets an apostrophe before it. Returns how many cells got one.
std::uint64_t write_sheet(OutputFile& file, const Sheet& sheet,
                          const std::vector<NumberColumn>& added,
                          const std::optional<Filling>& filling = {});

}  // namespace yoke::io
