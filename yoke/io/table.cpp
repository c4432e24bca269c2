#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/streams/compression.hpp>
#include <yoke/io/strings/words.hpp>
#include <yoke/io/table.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io {
namespace {

using detail::append_number;

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// Appends cells to a row. With no separator, they are neither quoted nor escaped.
class CellWriter {
 public:
  CellWriter(std::string& out, const VertexIds& ids, char separator)
      : out_(out), ids_(ids), separator_(separator) {}

  /// Says whether it had to disarm a formula.
  bool text(std::string text) {
    if (separator_ != 0) return detail::append_text(out_, std::move(text), separator_);
    out_ += text;
    return false;
  }

  bool id(Index vertex) {
    if (ids_.are_integers()) {
      ids_.append_to(out_, vertex);
      return false;
    }
    std::string id = ids_.text(vertex);
    if (!detail::means_missing(id)) return text(std::move(id));
    out_ += '"' + id + '"';  // Without its quotes, the id NA would be no vertex.
    return false;
  }

  /// Says whether it had to disarm a formula.
  bool cell(const Column& column, std::size_t index) {
    if (const auto* vertices = std::get_if<Vertices>(&column.values)) {
      if (vertices->values[index] != none) return id(vertices->values[index]);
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
    if (depths.values[i] != none) return value(depths.values, i);
    out_ += "inf";
  }

  void value(const Vertices& /*none_here*/, std::size_t /*i*/) { out_ += "NA"; }

  std::string& out_;
  const VertexIds& ids_;
  char separator_;
};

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

Offset write_cells(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                   std::size_t rows, bool starts_with_id, const Device& host) {
  require_written_format(file.path(), OutputFormat::table);
  const char separator = detail::extension_of(file.path()) == ".csv" ? ',' : '\t';
  const std::vector<std::string> headings = headings_of(columns, rows, starts_with_id);
  std::string header;
  for (const std::string& heading : headings) {
    if (!header.empty()) header += separator;
    CellWriter(header, ids, separator).text(heading);
  }

  const detail::Blocks blocks{rows, 1 + (1 << 15) / (headings.size() + 1)};
  std::atomic<Offset> disarmed = 0;
  const auto format_block = [&](std::size_t block, std::string& out) {
    CellWriter writer(out, ids, separator);
    for (std::size_t row = blocks.begin(block); row < blocks.end(block); ++row) {
      if (starts_with_id) {
        if (writer.id(static_cast<Index>(row))) ++disarmed;
        out += separator;
      }
      for (const Column& column : columns) {
        const std::size_t width = column.width.value_or(1);
        for (std::size_t i = row * width; i < (row + 1) * width; ++i) {
          // Where every vertex has a row, its id has been counted there.
          if (writer.cell(column, i) && !starts_with_id) ++disarmed;
          out += separator;
        }
      }
      out.back() = '\n';
    }
  };
  detail::write_blocks(file, header + '\n', blocks.count(), host, format_block);
  file.commit();
  return disarmed;
}

}  // namespace

Index write_table(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host) {
  return static_cast<Index>(write_cells(file, ids, columns, ids.size(), true, host));
}

Offset write_rows(OutputFile& file, const VertexIds& ids, const std::vector<Column>& columns,
                  const Device& host) {
  return write_cells(file, ids, columns, columns.empty() ? 0 : rows_in(columns[0]), false, host);
}

}  // namespace yoke::io
