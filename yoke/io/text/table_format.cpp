#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/text/table_format.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io::detail {
namespace {

/// Appends cells to a row. With no separator, they are neither quoted nor escaped.
class CellWriter {
 public:
  CellWriter(std::string& out, const VertexIds& ids, char separator)
      : out_(out), ids_(ids), separator_(separator) {}

  /// Says whether it had to disarm a formula.
  bool text(std::string text) {
    if (separator_ != 0) return append_text(out_, std::move(text), separator_);
    out_ += text;
    return false;
  }

  bool id(Index vertex) {
    if (ids_.are_integers()) {
      ids_.append_to(out_, vertex);
      return false;
    }
    std::string id = ids_.text(vertex);
    if (!means_missing(id)) return text(std::move(id));
    out_ += '"' + id + '"';  // Without its quotes, the id NA would be no vertex.
    return false;
  }

  /// Says whether it had to disarm a formula.
  bool cell(const Column& column, std::size_t index) {
    if (const auto* vertices = std::get_if<Vertices>(&column.values)) {
      if (vertices->values[index] != no_value) return id(vertices->values[index]);
    }
    std::visit([&](const auto& values) { value(values, index); }, column.values);
    return false;
  }

 private:
  void value(std::span<const double> values, std::size_t i) { append_number(out_, values[i]); }
  void value(std::span<const std::int64_t> values, std::size_t i) {
    out_ += std::to_string(values[i]);
  }

  template <class Integer>
  void value(std::span<const Integer> values, std::size_t i) {
    append_number(out_, std::uint64_t{values[i]});
  }

  void value(const Depths& depths, std::size_t i) {
    if (depths.values[i] != no_value) return value(depths.values, i);
    out_ += "inf";
  }

  void value(const Vertices& /*none_here*/, std::size_t /*i*/) { out_ += "NA"; }

  std::string& out_;
  const VertexIds& ids_;
  char separator_;
};

std::vector<std::string> headings_of(const std::vector<Column>& columns, std::size_t rows,
                                     bool starts_with_id) {
  std::vector<std::string> headings(starts_with_id ? 1 : 0, "vertex");
  for (const Column& column : columns) {
    if (rows_in(column) != rows) {
      throw InputError(fmt::format("column {} has {} values for {} {}", column.name,
                                   rows_in(column), rows, starts_with_id ? "vertices" : "rows"));
    }
    if (!column.width) headings.push_back(column.name);
    for (std::size_t i = 0; i < column.width.value_or(0); ++i)
      headings.push_back(fmt::format("{}_{}", column.name, i));
  }
  return headings;
}

}  // namespace

std::size_t rows_in(const Column& column) {
  const auto length = [](const auto& values) {
    if constexpr (requires { values.size(); }) {
      return values.size();
    } else {
      return values.values.size();
    }
  };
  return std::visit(length, column.values) / std::max<std::size_t>(column.width.value_or(1), 1);
}

TableFormat::TableFormat(const std::filesystem::path& path, const std::vector<Column>& columns,
                         std::size_t rows, bool starts_with_id)
    : separator(extension_of(path) == ".csv" ? ',' : '\t') {
  require_written_format(path, OutputFormat::table);
  const std::vector<std::string> headings = headings_of(columns, rows, starts_with_id);
  const VertexIds no_ids;
  for (const std::string& heading : headings) {
    if (!header.empty()) header += separator;
    CellWriter(header, no_ids, separator).text(heading);
  }
  header += '\n';
  rows_in_block = 1 + (1 << 15) / (headings.size() + 1);
}

Offset TableFormat::append_rows(std::string& out, const VertexIds& ids,
                                const std::vector<Column>& columns, std::size_t begin,
                                std::size_t end, std::optional<Index> first_id) const {
  CellWriter writer(out, ids, separator);
  Offset disarmed = 0;
  for (std::size_t row = begin; row < end; ++row) {
    if (first_id) {
      if (writer.id(static_cast<Index>(*first_id + row))) ++disarmed;
      out += separator;
    }
    for (const Column& column : columns) {
      const std::size_t width = column.width.value_or(1);
      for (std::size_t i = row * width; i < (row + 1) * width; ++i) {
        // Where every vertex has a row, its id has been counted there.
        if (writer.cell(column, i) && !first_id) ++disarmed;
        out += separator;
      }
    }
    out.back() = '\n';
  }
  return disarmed;
}

}  // namespace yoke::io::detail
